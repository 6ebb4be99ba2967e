/* host_space.h - turns the XSpace that a plug-in has collected into a file, as XLA would. Times are made relative to
 * the start of the capture, because picoseconds since 1970 overflow in XProf. Everything else is copied byte for
 * byte. */
#pragma once

#include "trace/proto.h"

struct collected_space {
    struct proto_input bytes;
    int64_t epoch_start_ns, epoch_stop_ns;
    size_t plane_count, event_count;
    bool has_origin; /* the plug-in has already made its times relative */
};

/* Counts the planes and events. Fails unless the bytes are a well-formed XSpace. */
bool collected_check(struct collected_space *space);

/* Writes the XSpace. This is a put_fn whose context is a struct collected_space that has passed collected_check(). */
void collected_put(struct proto_output *out, const void *context);
