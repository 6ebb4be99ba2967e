#include "processing/analysis/time/cause_rank.h"

#include "processing/semantics/host/python_frames.h"

bool label_waits_for_thread(const struct label *label)
{
    return label->kind == KIND_PYTHON && frame_waits_for_thread(label->name);
}

enum cause_rank cause_rank_of(const struct label *label)
{
    if (label->kind == KIND_STEP)
        return RANK_NONE;
    if (label->activity == ACTIVITY_INPUT || label->activity == ACTIVITY_COMPILE ||
        label->activity == ACTIVITY_PROFILER)
        return label->kind == KIND_PYTHON ? RANK_ACTIVITY_FRAME : RANK_ACTIVITY;
    if (label_waits_for_thread(label) || (label->kind == KIND_PYTHON && !frame_names_code(label->name)))
        return RANK_VAGUE;
    return RANK_ORDINARY;
}
