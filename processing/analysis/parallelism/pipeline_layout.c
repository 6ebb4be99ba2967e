#include "processing/analysis/parallelism/pipeline_layout.h"

#include "processing/aggregate/host_info.h"
#include "processing/base/sort.h"
#include "processing/semantics/ops/process_groups.h"

/* A device that sends or receives. */
struct pipeline_candidate {
    struct pipeline_place place;
    int64_t order;                  /* its rank or, failing that, the number of its host */
    const struct collective *named; /* a transfer that lists its group's ranks; a described one if there is any */
    size_t transfer_count;
    wide_t transfer_ps, exposed_ps;
    uint64_t pipeline_key;  /* equal for the stages of one pipeline; 0 if the place is unknown */
    VEC(uint32_t) partners; /* like `peers`: one for each of its transfers that ends together with another */
    uint32_t peers[2];      /* 1 + the positions of its neighbours among the candidates, or 0 */
};

typedef VEC(struct pipeline_candidate) pipeline_candidates;

bool collective_may_link_stages(const struct collective *collective)
{
    return collective_is_between_peers(collective->type) && !*collective->program_id &&
           !(collective->flags & COLLECTIVE_CROSS_SLICE) &&
           process_group_purpose(collective->axis) != GROUP_PURPOSE_OTHER;
}

static void add_host_candidates(struct pool *pool, const struct fleet_host *host, pipeline_candidates *candidates)
{
    const struct collective_calls *calls = &host->collectives->calls;
    bool *links = NEW_ARRAY(pool, bool, calls->collectives.count), has_links = false;
    for (size_t i = 0; i < calls->collectives.count; i++)
        has_links |= links[i] = collective_may_link_stages(&calls->collectives.items[i]);
    for (size_t call = 0; has_links && call < calls->count;) {
        struct pipeline_candidate own = {
            .place = {.host = host, .device = calls->device_numbers[call], .first_call = call},
            .order = host->collectives->rank >= 0 ? host->collectives->rank : (int64_t)host->member->number};
        for (; call < calls->count && calls->device_numbers[call] == own.place.device; call++) {
            if (!links[calls->collective_numbers[call]])
                continue;
            const struct collective *collective = call_collective(host, call);
            own.named = *collective->ranks && (!own.named || !*own.named->axis) ? collective : own.named;
            own.transfer_count++;
            own.transfer_ps += calls->durations_ps[call];
            own.exposed_ps += calls->exposed_ps[call];
        }
        own.place.end_call = call;
        if (own.transfer_count)
            VEC_PUSH(pool, *candidates, own);
    }
    pool_release(pool, links);
}

static int compare_candidates(const void *a, const void *b)
{
    const struct pipeline_candidate *x = a, *y = b;
    if (x->order != y->order)
        return COMPARE(x->order, y->order);
    return x->place.host != y->place.host ? COMPARE(x->place.host, y->place.host)
                                          : COMPARE(x->place.device, y->place.device);
}

static bool place_in_group(struct pipeline_candidate *candidate, rank_list ranks)
{
    for (size_t i = 0; ranks.count > 1 && i < ranks.count; i++)
        if (ranks.items[i] == candidate->place.host->collectives->rank) {
            candidate->place.stage = (uint32_t)i;
            candidate->place.stage_count = (uint32_t)ranks.count;
            candidate->pipeline_key = hash_bytes(ranks.items, ranks.count * sizeof *ranks.items, 0) | 1;
            return true;
        }
    return false;
}

static bool place_by_description(struct pool *pool, struct pipeline_candidate *candidate)
{
    const struct collective *named = candidate->named;
    VEC_EACH (property, member_info(candidate->place.host->member)->properties)
        if (place_in_group(candidate, property_pipeline_ranks(pool, property->key, property->value)))
            return true;
    return named && process_group_purpose(named->axis) == GROUP_PURPOSE_PIPELINE &&
           place_in_group(candidate, process_group_ranks(pool, named->ranks, named->group_size));
}

/* A group of two may be one link of a longer pipeline, so such groups are left to the pairs. */
static bool place_by_group(struct pool *pool, struct pipeline_candidate *candidate)
{
    const struct collective *named = candidate->named;
    return named && named->group_size > 2 && named->group_size < candidate->place.host->collectives->world_size &&
           place_in_group(candidate, process_group_ranks(pool, named->ranks, named->group_size));
}

/* A send or a receive, in the session's time. */
struct transfer_end {
    int64_t start_ps, end_ps;
    uint32_t candidate;
};

static int compare_transfer_ends(const void *a, const void *b)
{
    const struct transfer_end *x = a, *y = b;
    return x->end_ps != y->end_ps ? COMPARE(x->end_ps, y->end_ps) : COMPARE(x->candidate, y->candidate);
}

/* Whether the transfers at `first` and after it end nearer to each other than to any other, while one waits for the
 * other. Ranks that share a stage through tensor parallelism end together too, but they also start together. */
static bool ends_as_pair(const struct transfer_end *ends, size_t count, size_t first)
{
    const struct transfer_end *a = &ends[first], *b = a + 1;
    wide_t gap_ps = (wide_t)b->end_ps - a->end_ps,
           lead_ps = (wide_t)MAX(a->start_ps, b->start_ps) - MIN(a->start_ps, b->start_ps);
    return a->candidate != b->candidate && b->start_ps <= a->end_ps && lead_ps > 2 * gap_ps &&
           lead_ps * 10 > (wide_t)b->end_ps - MIN(a->start_ps, b->start_ps) &&
           (first == 0 || (wide_t)a->end_ps - a[-1].end_ps > gap_ps) &&
           (first + 2 == count || (wide_t)b[1].end_ps - b->end_ps > gap_ps);
}

/* The instances of the fleet are no help here: without a group, they join all transfers that end at about one time. */
static void count_pairs(struct pool *pool, pipeline_candidates candidates)
{
    VEC(struct transfer_end) ends = {0};
    for (uint32_t i = 0; i < candidates.count; i++) {
        const struct pipeline_place *place = &candidates.items[i].place;
        for (size_t call = place->first_call; call < place->end_call; call++) {
            int64_t start_ps = call_start_ps(place->host, call);
            if (collective_is_between_peers(call_collective(place->host, call)->type))
                VEC_PUSH(
                    pool, ends,
                    (struct transfer_end){start_ps, start_ps + place->host->collectives->calls.durations_ps[call], i});
        }
    }
    VEC_SORT(ends, compare_transfer_ends);
    for (size_t i = 0; i + 1 < ends.count; i++) {
        if (!ends_as_pair(ends.items, ends.count, i))
            continue;
        for (size_t side = 0; side < 2; side++)
            VEC_PUSH(pool, candidates.items[ends.items[i + side].candidate].partners,
                     ends.items[i + 1 - side].candidate + 1);
    }
}

/* Sets a candidate's peers to its partners in a sixth of its pairs, since other transfers end together now and then by
 * chance. Returns false if there are more than two. */
static bool find_peers(struct pool *pool, struct pipeline_candidate *own)
{
    struct map counts = {0};
    size_t peer_count = 0;
    VEC_EACH (partner, own->partners) {
        if (map_claim(pool, &counts, *partner)->value++ != own->partners.count / 6)
            continue;
        if (peer_count == COUNT_OF(own->peers))
            return false;
        own->peers[peer_count++] = *partner;
    }
    pool_release(pool, counts.slots);
    return true;
}

static bool are_mutual_peers(pipeline_candidates candidates, uint32_t own, uint32_t peer)
{
    return peer && (candidates.items[peer - 1].peers[0] == own || candidates.items[peer - 1].peers[1] == own);
}

/* Places the chain of which the candidate at `first` has the lowest rank. Returns false unless the ranks ascend along
 * it. The last stage may lead back to the first, as in an interleaved schedule. */
static bool place_chain(pipeline_candidates candidates, uint32_t first)
{
    uint32_t count = 0;
    for (uint32_t own = first + 1, next; own; own = next) {
        struct pipeline_candidate *candidate = &candidates.items[own - 1];
        if (candidate->pipeline_key)
            return false;
        candidate->pipeline_key = first + 1;
        candidate->place.stage = count++;
        next = 0;
        for (const uint32_t *peer = candidate->peers; peer < candidate->peers + COUNT_OF(candidate->peers); peer++)
            if (*peer > own && are_mutual_peers(candidates, own, *peer) && (!next || *peer < next))
                next = *peer;
    }
    candidates.items[first].place.stage_count = count;
    return count > 1;
}

static bool place_by_pairs(struct pool *pool, pipeline_candidates candidates)
{
    count_pairs(pool, candidates);
    VEC_EACH (candidate, candidates)
        if (!find_peers(pool, candidate))
            return false;
    for (uint32_t i = 0; i < candidates.count; i++) {
        struct pipeline_candidate *own = &candidates.items[i];
        if (!own->pipeline_key && !place_chain(candidates, i))
            return false;
        own->place.stage_count = candidates.items[own->pipeline_key - 1].place.stage_count;
        if (own->place.stage_count != candidates.items[0].place.stage_count)
            return false;
    }
    return true;
}

static bool looks_like_pipeline(pipeline_candidates candidates)
{
    bool is_exposed = false, is_uniform = candidates.count > 2;
    VEC_EACH (candidate, candidates) {
        is_exposed |= candidate->exposed_ps * 2 > candidate->transfer_ps;
        is_uniform &=
            candidate->place.stage_count > 2 && candidate->transfer_count == candidates.items[0].transfer_count;
    }
    return is_exposed && !is_uniform;
}

/* Returns whether the places that were set are those of pipelines. */
static bool place_candidates(struct pool *pool, pipeline_candidates candidates, bool *is_inferred)
{
    bool is_placed = false;
    VEC_EACH (candidate, candidates)
        is_placed |= place_by_description(pool, candidate);
    if (is_placed)
        return true;
    VEC_EACH (candidate, candidates)
        is_placed |= place_by_group(pool, candidate);
    *is_inferred = !is_placed;
    return (is_placed || place_by_pairs(pool, candidates)) && looks_like_pipeline(candidates);
}

struct pipeline_layout pipeline_layout_find(struct pool *pool, const struct fleet *fleet)
{
    struct pool *scratch = pool_new(pool);
    pipeline_candidates candidates = {0};
    VEC_EACH (host, fleet->hosts)
        add_host_candidates(scratch, host, &candidates);
    VEC_SORT(candidates, compare_candidates);
    struct pipeline_layout layout = {.has_transfers = candidates.count > 0};
    if (candidates.count && place_candidates(scratch, candidates, &layout.is_inferred)) {
        struct map pipelines = {0};
        layout.worker_numbers = NEW_ARRAY(pool, uint32_t, fleet->device_count);
        VEC_EACH (candidate, candidates) {
            if (!candidate->pipeline_key)
                continue;
            candidate->place.pipeline = (uint32_t)map_number(scratch, &pipelines, candidate->pipeline_key);
            VEC_PUSH(pool, layout.workers, candidate->place);
            layout.worker_numbers[candidate->place.host->first_device + candidate->place.device] =
                (uint32_t)layout.workers.count;
            layout.stage_count = MAX(layout.stage_count, candidate->place.stage_count);
        }
        layout.pipeline_count = (uint32_t)pipelines.count;
    }
    pool_free(scratch);
    return layout;
}

const struct pipeline_place *pipeline_worker_of(const struct pipeline_layout *layout, const struct fleet *fleet,
                                                struct collective_participant call)
{
    const struct fleet_host *host = &fleet->hosts.items[call.host];
    uint32_t number = layout->worker_numbers[host->first_device + host->collectives->calls.device_numbers[call.call]];
    return number ? &layout->workers.items[number - 1] : NULL;
}
