#include "processing/model/track_builder.h"

void sketch_grow(struct sketch *sketch)
{
    struct pool *pool = sketch->pool;
    size_t capacity = sketch->capacity + sketch->capacity / 2 + 16;
    if (sketch->capacity == 0)
        sketch->durations = narrow_new(pool, 0);
    sketch->starts = pool_resize(pool, sketch->starts, capacity, sizeof *sketch->starts);
    sketch->durations.cells = pool_resize(pool, sketch->durations.cells, capacity, sizeof *sketch->durations.cells);
    sketch->labels = pool_resize(pool, sketch->labels, capacity, sizeof *sketch->labels);
    sketch->capacity = capacity;
}

struct track *sketch_finish(struct sketch *sketch, struct label_table *labels, const struct process *process,
                            const char *name, enum role role)
{
    if (sketch->count == 0)
        return NULL;
    struct track *track = NEW(sketch->pool, struct track);
    track->name = name;
    track->process = (struct process *)process;
    track->label_table = labels;
    track->role = role;
    track->derived = true;
    track->count = sketch->count;
    track->starts = sketch->starts;
    track->durations = sketch->durations;
    track->labels = sketch->labels;
    track->pool = sketch->pool;
    track_sort(track);
    return track;
}

const struct label *sketch_label(struct label_table *labels, struct str name, enum kind kind, enum activity activity)
{
    return label_intern(labels, &(struct label_draft){.name = name, .kind = kind, .activity = activity});
}
