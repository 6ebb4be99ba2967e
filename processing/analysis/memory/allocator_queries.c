#include "processing/analysis/memory/allocator_queries.h"

#include <math.h>

#include "processing/analysis/timeline/ids.h"
#include "processing/derive/steps.h"
#include "processing/model/cursor.h"

static bool outranks(const struct allocator_use *a, const struct allocator_use *b)
{
    if (!a->allocator->device != !b->allocator->device)
        return a->allocator->device;
    return counter_point_at(a->allocator->track, a->peak).value > counter_point_at(b->allocator->track, b->peak).value;
}

const struct allocator_use *allocators_find_main(struct pool *pool, allocator_uses uses, const char *wanted)
{
    const struct allocator_use *found = NULL;
    VEC_EACH (use, uses)
        if ((!wanted || text_is(wanted, use->allocator->name) || text_is(wanted, allocator_id(pool, use))) &&
            (!found || outranks(use, found)))
            found = use;
    return found;
}

bool session_has_allocator(struct pool *pool, const struct session *session, const char *wanted)
{
    SESSION_EACH_HOST (member, session)
        VEC_EACH (allocator, *host_allocators(member->host))
            if (!wanted || text_is(wanted, allocator->name) ||
                text_is(wanted, track_id(pool, member, allocator->track)))
                return true;
    return false;
}

wide_t allocator_event_time(const struct allocator_use *use, size_t index)
{
    return (wide_t)counter_point_at(use->allocator->track, index).time_ps + use->member->offset_ps;
}

size_t allocator_count_before(const struct allocator_use *use, int64_t time_ps)
{
    const struct track *track = use->allocator->track;
    return track_count_before(track, time_ps - use->member->offset_ps);
}

size_t allocator_event_at(const struct allocator_use *use, int64_t time_ps)
{
    return MAX(allocator_count_before(use, time_ps + 1), 1) - 1;
}

index_vec allocator_failures_in_window(struct pool *pool, const struct allocator_use *use)
{
    index_vec failures = {0};
    VEC_EACH (index, *allocator_failures(use->allocator)) {
        int64_t time_ps = counter_point_at(use->allocator->track, *index).time_ps;
        if (interval_touches(use->window, time_ps, time_ps))
            VEC_PUSH(pool, failures, *index);
    }
    return failures;
}

const char *allocator_event_name(struct origin_finder *finder, size_t index)
{
    const struct allocator *allocator = finder->allocator;
    bool is_free = track_memory_event(allocator->track, index)->action == MEMORY_FREE;
    size_t allocation = is_free ? allocator_partners(allocator)[index] : index;
    return allocation == NO_PARTNER ? "" : allocation_origin(finder, allocation).name;
}

text_list allocator_notes(struct pool *pool, const struct allocator_use *use)
{
    text_list notes = {0};
    if (use->allocator->is_relative)
        VEC_PUSH(pool, notes,
                 "This capture records only changes, so what was allocated before it is unknown and the lowest point "
                 "is taken as 0. Newer versions of PyTorch record the totals.");
    else if (use->allocator->omits_earlier)
        VEC_PUSH(pool, notes,
                 "On the CPU, PyTorch counts only what it allocates while recording. Weights and optimizer state from "
                 "before are missing, so the true peak is higher by their size.");
    if (track_memory_event(use->allocator->track, use->peak)->address == NO_ADDRESS)
        VEC_PUSH(pool, notes,
                 "It records no addresses, so a free is taken to end the latest allocation of the same size.");
    return notes;
}

struct memory_growth allocator_named_steps(struct pool *pool, const struct allocator_use *use)
{
    if (!use)
        return (struct memory_growth){.bytes = NAN, .bytes_per_step = NAN, .steps_left = NAN};
    struct memory_growth growth = memory_growth_measure(pool, use);
    VEC_EACH (step, growth.steps)
        step->name = step_mark_name(pool, host_step_marks(use->allocator->host), step->mark);
    return growth;
}
