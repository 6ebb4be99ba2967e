/* layout.h - a stopped capture's records, sorted into planes and lines. */
#pragma once

#include "trace/capture.h"

struct places {
    uint32_t *items;
    size_t count, capacity;
};

enum line_kind { LINE_THREAD, LINE_TRACK, LINE_PROPERTIES };

struct line {
    uint32_t device; /* 0 for the host */
    enum line_kind kind;
    uint32_t key;          /* the place of a thread's record, or a track's name */
    struct places records; /* events by their start, and the longer first */
    struct line *next_in_bucket;
};

/* Lines by device, with the host's first, and then in the order that they were first seen. Every device that has
 * lost events has a line, if only one of no properties. */
struct layout {
    struct line **lines;
    size_t count, capacity;
    bool has_unnamed; /* something is called NAME_TOO_MANY */
};

/* Fails only for lack of memory. Free the layout either way. */
bool ridgeline_lay_out(const ridgeline_trace_capture *capture, struct layout *layout);
void ridgeline_layout_free(struct layout *layout);
