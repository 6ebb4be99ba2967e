#include "processing/semantics/device/derived_track_names.h"

/* For each kind, the name of a derived track, and another name that a file may use. */
static const char *const names[OP_TRACK_COUNT][2] = {{"Framework Name Scope", "TensorFlow Name Scope"},
                                                     {"Framework Ops", "TensorFlow Ops"},
                                                     {"Source code", "Source code"},
                                                     {"XLA Ops", "Sparse Core Ops"}};

const char *op_track_name(enum op_track kind)
{
    return names[kind][0];
}

const char *stream_op_track_name(struct pool *pool, enum op_track kind, const char *stream_name)
{
    static const char *const contents[OP_TRACK_OP] = {"Scopes", "Ops", "Source"};
    return text_format(pool, "%s of %s", contents[kind], stream_name);
}

bool op_track_has_name(enum op_track kind, const char *name)
{
    return text_is(name, names[kind][0]) || text_is(name, names[kind][1]);
}

struct program_run_name program_run_name_split(const char *name)
{
    const char *open = strrchr(name, '(');
    if (!open || !is_digit(open[1]))
        return (struct program_run_name){str_of(name), str_of("")};
    return (struct program_run_name){str_between(name, open), {open + 1, strspn(open + 1, "0123456789")}};
}
