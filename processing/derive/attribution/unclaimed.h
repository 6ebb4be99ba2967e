/* unclaimed.h - the sites of work on streams that no op claims. Such work keeps its own name, and its owner is the
 * annotation, Python function or op that covers it. */
#pragma once

#include "processing/derive/attribution/builder.h"

/* What a pass over one stream has seen so far. It starts zeroed. */
struct stream_history {
    span_index annotations;        /* those that the device recorded on the stream */
    const struct op_site *longest; /* of the work with a recorded launch that ends last, or NULL */
    int64_t longest_end_ps;
};

void stream_history_add_annotation(struct attribution_builder *builder, struct stream_history *history,
                                   struct event event);

static inline void stream_history_add_launched(struct stream_history *history, struct event event,
                                               const struct op_site *site)
{
    if (!history->longest || event.end_ps > history->longest_end_ps) {
        history->longest = site;
        history->longest_end_ps = event.end_ps;
    }
}

/* Whether a graph replays the work. `launch` may be NULL. */
bool work_is_from_graph(const struct label *label, const struct launch *launch);

/* `launch` is NULL if the capture does not hold the work's launch. */
const struct op_site *unclaimed_site(struct attribution_builder *builder, const struct stream_history *history,
                                     struct event event, const struct launch *launch);
