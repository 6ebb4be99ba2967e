/* host_space.h - makes a file of what a plug-in has collected, as XLA would: its times count from the start of the
 * capture, because picoseconds since 1970 overflow in XProf. All else is kept byte for byte. */
#pragma once

#include "trace/proto.h"

struct collected {
    struct input bytes;
    int64_t epoch_start_ns, epoch_stop_ns;
    size_t plane_count, event_count;
    bool has_origin; /* the plug-in has done this itself */
};

/* Counts what is there, and fails unless it is an XSpace. */
bool collected_check(struct collected *space);

/* A put_fn, for a struct collected that has been checked. */
void collected_put(struct output *out, const void *context);
