/* host_plugin.h - someone else's PJRT plug-in. Failures are told by ridgeline_trace_error().
 * A library is never unloaded, because its threads may still run. */
#pragma once

#include "trace/pjrt_abi.h"
#include "trace/proto.h"

struct plugin {
    void *library;
    const struct pjrt_api *api;
    const struct pjrt_profiler_api *profiler_api;
    bool has_profiler;
    struct pjrt_profiler *profiler;
    uint8_t *own_buffer;
};

/* A path with no slash is a file in the working directory. */
void *plugin_open_library(const char *path);

/* Finds the profiler extension and checks its structs. Of the plug-in's functions it calls only GetPjrtApi. */
bool plugin_load(struct plugin *plugin, const char *path);

/* Initialises the plug-in, and makes and starts a profiler. */
bool plugin_start(struct plugin *plugin);
bool plugin_stop(struct plugin *plugin);

/* The bytes are good until plugin_finish(). */
bool plugin_collect(struct plugin *plugin, struct input *bytes);
bool plugin_finish(struct plugin *plugin);
