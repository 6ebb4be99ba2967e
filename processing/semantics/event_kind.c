#include "processing/semantics/event_kind.h"

const char *kind_name(enum kind kind)
{
    static const char *const names[KIND_COUNT] = {"span",       "op",          "kernel",     "copy", "launch",
                                                  "operator",   "python",      "annotation", "step", "module",
                                                  "allocation", "input_stage", "dropped"};
    return names[kind];
}

const char *activity_name(enum activity activity)
{
    static const char *const names[ACTIVITY_COUNT] = {"other", "compute", "communication", "copy",   "control",
                                                      "input", "compile", "sync",          "launch", "profiler"};
    return names[activity];
}
