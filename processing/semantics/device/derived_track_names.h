/* derived_track_names.h - the names of the tracks that group a device's work, and of the events on its track of
 * program runs. */
#pragma once

#include "processing/base/text.h"

/* What the spans of a track group the work by. */
enum op_track { OP_TRACK_SCOPE, OP_TRACK_FRAMEWORK_OP, OP_TRACK_SOURCE, OP_TRACK_OP, OP_TRACK_COUNT };

#define PROGRAM_RUNS_TRACK_NAME "XLA Modules"

struct program_run_name {
    struct str module, program_id; /* the id is empty if the name has none */
};

const char *op_track_name(enum op_track kind);

/* The name of a further stream's own track. `kind` is any but OP_TRACK_OP. */
const char *stream_op_track_name(struct pool *pool, enum op_track kind, const char *stream_name);

/* Whether a track in a file is of this kind, under any of the names that collectors use. */
bool op_track_has_name(enum op_track kind, const char *name);

/* Splits a name such as "jit_f(123)". The parts point into `name`. */
struct program_run_name program_run_name_split(const char *name);
