#include "processing/analysis/memory/allocator_queries.h"

#include <math.h>

#include "processing/aggregate/host_visit.h"
#include "processing/analysis/timeline/ids.h"
#include "processing/derive/steps.h"
#include "processing/model/cursor.h"

void allocator_ranking_add(struct allocator_ranking *ranking, const struct allocator_use *use)
{
    bool is_on_device = use->allocator->device;
    double peak_bytes = counter_point_at(use->allocator->track, use->peak).value;
    bool is_better =
        !ranking->member || (is_on_device != ranking->is_on_device ? is_on_device : peak_bytes > ranking->peak_bytes);
    const char *id = is_better ? allocator_id(ranking->pool, use) : NULL, *wanted = ranking->wanted;
    if (is_better && (!wanted || text_is(wanted, use->allocator->name) || text_is(wanted, id)))
        *ranking = (struct allocator_ranking){ranking->pool, wanted, use->member, id, is_on_device, peak_bytes};
}

static bool host_has_allocators(const struct host_info *info)
{
    return info->has_allocators;
}

static void *list_uses(void *context, struct pool *scratch, const struct selection *one)
{
    (void)context;
    allocator_uses *uses = NEW(scratch, allocator_uses);
    *uses = allocators_in_selection(scratch, one);
    return uses;
}

void allocators_visit(struct pool *pool, const struct selection *selection,
                      void (*add)(void *context, struct pool *scratch, const struct selection *one, void *uses),
                      void *context)
{
    hosts_visit(pool, selection,
                &(struct host_visitor){.map = list_uses, .add = add, .context = context, .wants = host_has_allocators});
}

static void rank_uses(void *ranking, struct pool *scratch, const struct selection *one, void *uses)
{
    (void)scratch;
    (void)one;
    VEC_EACH (use, *(allocator_uses *)uses)
        allocator_ranking_add(ranking, use);
}

/* An id begins with its host's, so it spares the visits to all other hosts. */
static struct selection narrow_to_owner(struct pool *pool, const struct selection *selection, const char *wanted)
{
    VEC_EACH (member, selection->hosts)
        if (wanted && text_starts(wanted, (*member)->id) && wanted[strlen((*member)->id)] == '-')
            return selection_of_member(pool, selection, *member);
    return *selection;
}

const struct allocator_use *allocator_find_main(struct pool *pool, const struct selection *selection,
                                                const char *wanted)
{
    struct selection candidates = narrow_to_owner(pool, selection, wanted);
    struct allocator_ranking ranking = {.pool = pool, .wanted = wanted};
    allocators_visit(pool, &candidates, rank_uses, &ranking);
    if (!ranking.member)
        return NULL;
    member_hold(selection->session, ranking.member);
    struct selection one = selection_of_member(pool, selection, ranking.member);
    allocator_uses uses = allocators_in_selection(pool, &one);
    VEC_EACH (use, uses)
        if (text_is(allocator_id(pool, use), ranking.id))
            return use;
    return NULL;
}

struct allocator_search {
    const char *wanted;
    bool is_found;
};

static void search_host(void *context, struct pool *scratch, const struct selection *one, void *part)
{
    (void)part;
    struct allocator_search *search = context;
    const struct session_host *member = visited_member(one);
    VEC_EACH (allocator, *host_allocators(member->host))
        search->is_found |= text_is(search->wanted, allocator->name) ||
                            text_is(search->wanted, track_id(scratch, member, allocator->track));
}

bool session_has_allocator(struct pool *pool, const struct session *session, const char *wanted)
{
    struct selection owners = {.session = session};
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++)
        if (member_is_readable(member) && member_info(member)->has_allocators)
            VEC_PUSH(pool, owners.hosts, member);
    if (!wanted)
        return owners.hosts.count > 0;
    owners = narrow_to_owner(pool, &owners, wanted);
    struct allocator_search search = {wanted, false};
    hosts_visit(pool, &owners,
                &(struct host_visitor){.add = search_host, .context = &search, .is_done = &search.is_found});
    return search.is_found;
}

wide_t allocator_event_time(const struct allocator_use *use, size_t index)
{
    return member_session_ps(use->member, counter_point_at(use->allocator->track, index).time_ps);
}

size_t allocator_count_before(const struct allocator_use *use, int64_t time_ps)
{
    const struct track *track = use->allocator->track;
    return track_count_before(track, member_host_ps(use->member, time_ps));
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
    if (!is_free)
        return allocation_origin(finder, index).name;
    size_t allocation = allocator_partners(allocator)[index];
    return allocation == NO_PARTNER ? "" : allocation_name_at(finder, allocation, index);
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
                 "It records no addresses, so it does not tell which of several blocks of one size a free ends. The "
                 "blocks that remain show only the op, scope and source that all of those blocks share.");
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
