#include "processing/analysis/serving/iteration_rows.h"

#include "processing/analysis/serving/serving_signs.h"
#include "processing/analysis/timeline/ids.h"
#include "processing/base/sort.h"
#include "processing/semantics/serving/iteration_names.h"

#define NO_SHIFT INT64_MIN

struct replica {
    int64_t named_number; /* its data-parallel rank, or -1 */
    size_t count;         /* of its first loop's iterations, which the other loops are matched with */
    uint64_t *keys;
    int64_t *starts_ps;   /* in the session's time */
    struct map positions; /* of the merged iterations, by their place in the first loop's sequence */
};

struct merged_iteration {
    struct iteration_row row; /* its times are sums */
    double known_counts[ITERATION_TIME_COUNT];
    bool is_selected;
};

struct iteration_merger {
    struct reduction *reduction;
    struct pool *scratch;
    struct iteration_table table;
    VEC(struct replica) replicas;
    VEC(struct merged_iteration) merged;
};

/* Whether the loop repeats the replica's sequence `shift` places on, over at least half of the shorter of the two. */
static bool repeats_replica(const struct replica *replica, const struct timed_loop *loop, int64_t shift)
{
    int64_t first = MAX(0, -shift), end = MIN((int64_t)loop->all.count, (int64_t)replica->count - shift);
    for (int64_t i = first; i < end; i++)
        if (loop->all.items[i].key != replica->keys[i + shift])
            return false;
    return 2 * (end - first) >= (int64_t)MIN(loop->all.count, replica->count);
}

/* Ranks mostly record the very same iterations. Otherwise the time tells about where a loop begins, give or take the
 * error of its clock and the depth of a pipeline. */
static int64_t find_shift(const struct replica *replica, const struct session_host *member,
                          const struct timed_loop *loop)
{
    enum { MOST_PLACES_OFF = 16 };
    if (loop->all.count == replica->count && repeats_replica(replica, loop, 0))
        return 0;
    size_t middle = loop->all.count / 2;
    int64_t time_ps = member_session_ps(member, loop->all.items[middle].start_ps);
    size_t nearest = lower_bound(replica->starts_ps, replica->count, time_ps);
    if (nearest == replica->count || (nearest > 0 && (wide_t)time_ps - replica->starts_ps[nearest - 1] <
                                                         (wide_t)replica->starts_ps[nearest] - time_ps))
        nearest--;
    for (int64_t tried = 0; tried <= 2 * (int64_t)MOST_PLACES_OFF; tried++) {
        int64_t shift = (int64_t)nearest - (int64_t)middle + (tried % 2 ? -(tried + 1) / 2 : tried / 2);
        if (repeats_replica(replica, loop, shift))
            return shift;
    }
    return NO_SHIFT;
}

/* Returns the number of the loop's replica, which is new if no other has the loop's sequence. */
static size_t find_replica(struct iteration_merger *merger, const struct session_host *member,
                           const struct timed_loop *loop, int64_t *shift)
{
    int64_t named_number = file_replica_number(member->file_name ? member->file_name : "");
    for (size_t i = 0; i < merger->replicas.count; i++) {
        const struct replica *replica = &merger->replicas.items[i];
        *shift = replica->named_number == named_number ? find_shift(replica, member, loop) : NO_SHIFT;
        if (*shift != NO_SHIFT)
            return i;
    }
    struct replica replica = {.named_number = named_number,
                              .count = loop->all.count,
                              .keys = NEW_ARRAY(merger->scratch, uint64_t, loop->all.count),
                              .starts_ps = NEW_ARRAY(merger->scratch, int64_t, loop->all.count)};
    for (size_t i = 0; i < loop->all.count; i++) {
        replica.keys[i] = loop->all.items[i].key;
        replica.starts_ps[i] = member_session_ps(member, loop->all.items[i].start_ps);
    }
    VEC_PUSH(merger->scratch, merger->replicas, replica);
    *shift = 0;
    return merger->replicas.count - 1;
}

static void add_loop(struct iteration_merger *merger, const struct session_host *member, const struct timed_loop *loop)
{
    int64_t shift;
    size_t number = find_replica(merger, member, loop, &shift);
    for (size_t i = 0; i < loop->all.count; i++) {
        const struct timed_iteration *own = &loop->all.items[i];
        struct map_slot *slot =
            map_claim(merger->scratch, &merger->replicas.items[number].positions, (uint64_t)((int64_t)i + shift));
        if (!slot->value) {
            bool has_id = loop->are_steps && own->is_selected;
            VEC_PUSH(
                merger->scratch, merger->merged,
                (struct merged_iteration){.row = {.batch = own->batch,
                                                  .phase_name = serving_phase_name(own->batch.phase),
                                                  .host = member->name,
                                                  .step = has_id ? step_id(merger->reduction->pool, member, i) : NULL,
                                                  .replica = (int64_t)number,
                                                  .start_ps = member_session_ps(member, own->start_ps)},
                                          .is_selected = own->is_selected});
            slot->value = merger->merged.count;
            merger->table.has_phase[own->batch.phase] = true;
        }
        struct merged_iteration *sum = &merger->merged.items[slot->value - 1];
        sum->row.rank_count++;
        for (int time = 0; time < ITERATION_TIME_COUNT; time++)
            if (!isnan(own->times_ps[time])) {
                sum->row.times_ns[time] += own->times_ps[time] / 1e3;
                sum->known_counts[time]++;
            }
    }
}

static bool add_host(void *context, size_t place, const void *aggregate)
{
    struct iteration_merger *merger = context;
    struct iteration_table *table = &merger->table;
    VEC_EACH (loop, *(const timed_loops *)aggregate) {
        if (table->rank_count++ == 0) {
            table->engine = loop->engine ? text_copy(merger->reduction->pool, str_of(loop->engine)) : NULL;
            table->basis = text_copy(merger->reduction->pool, str_of(loop->basis));
            table->are_steps = loop->are_steps;
        }
        add_loop(merger, reduction_member(merger->reduction, place), loop);
    }
    return false;
}

static bool starts_sooner(const void *merged, uint32_t a, uint32_t b)
{
    const struct merged_iteration *all = merged;
    return all[a].row.start_ps != all[b].row.start_ps ? all[a].row.start_ps < all[b].row.start_ps : a < b;
}

struct iteration_table reduce_iterations(struct reduction *reduction)
{
    if (!selection_shows_serving(reduction->selection))
        return (struct iteration_table){0};
    struct iteration_merger merger = {.reduction = reduction, .scratch = pool_new(reduction->pool)};
    reduce_hosts(reduction, &iterations_aggregate, add_host, &merger);
    const uint32_t *order = sorted_order(merger.scratch, merger.merged.count, starts_sooner, merger.merged.items);
    for (size_t i = 0; i < merger.merged.count; i++) {
        struct merged_iteration *sum = &merger.merged.items[order[i]];
        for (int time = 0; time < ITERATION_TIME_COUNT; time++)
            sum->row.times_ns[time] = sum->known_counts[time] ? sum->row.times_ns[time] / sum->known_counts[time] : NAN;
        if (sum->is_selected)
            VEC_PUSH(reduction->pool, merger.table.rows, sum->row);
    }
    merger.table.replica_count = merger.replicas.count;
    pool_free(merger.scratch);
    return merger.table;
}
