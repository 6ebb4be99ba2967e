/* track_builder.h - a computed track in the making. Spans are opened in time order and lengthened as their work is
 * seen. */
#pragma once

#include "processing/model/host.h"

/* Set `pool` and zero the rest. */
struct sketch {
    struct pool *pool;
    size_t count, capacity;
    int64_t *starts;
    struct narrow durations;
    uint32_t *labels;
};

void sketch_grow(struct sketch *sketch);

/* Returns the span's number. */
static inline size_t sketch_open(struct sketch *sketch, const struct label *label, int64_t start_ps, int64_t end_ps)
{
    if (UNLIKELY(sketch->count == sketch->capacity))
        sketch_grow(sketch);
    sketch->starts[sketch->count] = start_ps;
    narrow_set(&sketch->durations, sketch->count, end_ps - start_ps);
    sketch->labels[sketch->count] = label->id;
    return sketch->count++;
}

static inline void sketch_extend(struct sketch *sketch, size_t span, int64_t end_ps)
{
    if (end_ps - sketch->starts[span] > narrow_get(&sketch->durations, span))
        narrow_replace(&sketch->durations, span, end_ps - sketch->starts[span]);
}

/* A sorted, derived track; NULL if there are no spans. No thread may be adding to `labels`. */
struct track *sketch_finish(struct sketch *sketch, struct label_table *labels, const struct process *process,
                            const char *name, enum role role);

const struct label *sketch_label(struct label_table *labels, struct str name, enum kind kind, enum activity activity);
