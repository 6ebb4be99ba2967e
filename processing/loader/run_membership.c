#include "processing/loader/run_membership.h"

#include "processing/aggregate/host_info.h"
#include "processing/analysis/fleet/host_collectives.h"
#include "processing/base/map.h"
#include "processing/base/sort.h"

#define ONE_SECOND_PS ((wide_t)1000000000000)
#define CLOCK_SKEW_PS (5 * ONE_SECOND_PS)
#define YEAR_2000_PS (946684800 * ONE_SECOND_PS)

enum { FEWEST_CALLS = 8, LEAST_SCATTER_RATIO = 4 };

static int compare_times(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static const char *member_property(const struct session_host *member, const char *key)
{
    return property_get(member->host ? &member->host->properties : &member->stored_info->properties, key);
}

static bool member_has_events(const struct session_host *member)
{
    return member_is_readable(member) && member->extent.has_events;
}

static bool has_wall_clock(const struct host_extent *extent)
{
    return extent->origin_ps + extent->dense_first_ps > YEAR_2000_PS;
}

/* The time between two recordings by their files' own clocks, which is negative if the recordings overlap. */
static wide_t time_between_ps(const struct host_extent *a, const struct host_extent *b)
{
    return MAX(a->origin_ps + a->dense_first_ps, b->origin_ps + b->dense_first_ps) -
           MIN(a->origin_ps + a->dense_last_ps, b->origin_ps + b->dense_last_ps);
}

/* Returns the sorted ends of a host's collective calls, in the session's time as the estimated clocks give it. */
static int64_t *call_ends_ps(struct pool *pool, const struct session *session, const struct session_host *member)
{
    const struct collective_calls *calls = &member_collective_times(member)->calls;
    struct session_host corrected = *member;
    corrected.offset_ps += member->clock.offset_ps - session_correction_ps(session, member);
    corrected.drift = member->clock.drift;
    int64_t *ends_ps = NEW_ARRAY(pool, int64_t, calls->count);
    for (size_t i = 0; i < calls->count; i++)
        ends_ps[i] = member_session_ps(&corrected, calls->starts_ps[i] + calls->durations_ps[i]);
    sort_items(ends_ps, calls->count, sizeof *ends_ps, compare_times);
    return ends_ps;
}

struct call_ends {
    const int64_t *times_ps;
    size_t count;
};

/* Moves the ends of `own` by `shift_ps`, and returns the interquartile range of their distances to the nearest ends of
 * `other`. Returns -1 if too few of them lie among those. */
static int64_t scatter_ps(struct pool *pool, struct call_ends own, struct call_ends other, int64_t shift_ps)
{
    VEC(int64_t) distances = {0};
    for (size_t i = 0; i < own.count; i++) {
        int64_t time_ps = own.times_ps[i] + shift_ps;
        size_t next = lower_bound(other.times_ps, other.count, time_ps);
        if (next == 0 || next == other.count)
            continue;
        int64_t after_ps = other.times_ps[next] - time_ps, before_ps = time_ps - other.times_ps[next - 1];
        VEC_PUSH(pool, distances, after_ps < before_ps ? after_ps : -before_ps);
    }
    if (distances.count < FEWEST_CALLS)
        return -1;
    return quantile(distances.items, distances.count, 0.75) - quantile(distances.items, distances.count, 0.25);
}

/* Two runs of one program have collectives that line up, because their steps are alike. Only hosts of one run also
 * share each step's irregularities, so that their collectives line up far better than they do one step apart. */
static bool share_irregularities(struct pool *pool, const struct session *session, const struct session_host *first,
                                 const struct session_host *member)
{
    const struct host_collectives *own = member_collective_times(member);
    if (own->steps.count < 2)
        return false;
    struct pool *scratch = pool_new(pool);
    int64_t *lengths_ps = NEW_ARRAY(scratch, int64_t, own->steps.count);
    for (size_t i = 0; i < own->steps.count; i++)
        lengths_ps[i] = interval_length(own->steps.items[i].window);
    struct call_ends ends = {call_ends_ps(scratch, session, member), own->calls.count};
    struct call_ends first_ends = {call_ends_ps(scratch, session, first), member_collective_times(first)->calls.count};
    int64_t aligned_ps = scatter_ps(scratch, ends, first_ends, 0);
    int64_t shifted_ps = scatter_ps(scratch, ends, first_ends, quantile(lengths_ps, own->steps.count, 0.5));
    pool_free(scratch);
    return aligned_ps >= 0 && shifted_ps / LEAST_SCATTER_RATIO > aligned_ps;
}

static bool were_recorded_together(struct pool *scratch, const struct session *session,
                                   const struct session_host *first, const struct session_host *member)
{
    bool are_ranks = *member_property(first, "rank") && *member_property(member, "rank");
    bool share_collectives = first->clock.matches && member->clock.matches;
    bool have_wall_clocks = has_wall_clock(&first->extent) && has_wall_clock(&member->extent);
    wide_t between_ps = time_between_ps(&first->extent, &member->extent);
    if (have_wall_clocks && member->unaligned)
        return share_collectives && share_irregularities(scratch, session, first, member);
    if (text_is(first->capture, member->capture))
        return are_ranks || share_collectives || !have_wall_clocks || between_ps <= CLOCK_SKEW_PS;
    if (are_ranks)
        return share_collectives || !member->unaligned;
    return share_collectives ? between_ps <= CLOCK_SKEW_PS : have_wall_clocks && between_ps < 0;
}

static bool is_one_run(struct pool *scratch, const struct session *session)
{
    const struct session_host *first = NULL, *end = session->hosts + session->host_count;
    struct map ranks = {0}, job_sizes = {0}, file_names = {0}, counts_by_capture = {0};
    for (const struct session_host *member = session->hosts; member < end; member++)
        map_claim(scratch, &counts_by_capture, hash_text(member->capture, 0))->value++;
    for (const struct session_host *member = session->hosts; member < end; member++) {
        if (!member_has_events(member))
            continue;
        const char *rank = member_property(member, "rank"), *job_size = member_property(member, "world_size");
        if (*rank && map_claim(scratch, &ranks, hash_text(rank, 0))->value++)
            return false;
        if (*job_size && map_number(scratch, &job_sizes, hash_text(job_size, 0)) > 0)
            return false;
        bool repeats_name = !*rank && map_claim(scratch, &file_names, hash_text(member->file_name, 0))->value++;
        if (repeats_name && !(member->clock.matches && has_wall_clock(&member->extent) &&
                              map_get(&counts_by_capture, hash_text(member->capture, 0)) == 1))
            return false;
        if (first && !were_recorded_together(scratch, session, first, member))
            return false;
        first = first ? first : member;
    }
    return true;
}

static const struct devices *member_devices(const struct session_host *member)
{
    return member->host ? host_devices(member->host) : member->stored_info->devices;
}

/* A host whose accelerator went unrecorded is not auxiliary, because the run's work is then missing. The same holds for
 * a rank of the job that recorded no work at all. */
static void mark_auxiliary_hosts(struct session *session)
{
    struct session_host *end = session->hosts + session->host_count;
    bool has_accelerator = false;
    for (const struct session_host *member = session->hosts; member < end && !has_accelerator; member++)
        has_accelerator = member_has_events(member) && devices_have_accelerator(member_devices(member));
    for (struct session_host *member = session->hosts; has_accelerator && member < end; member++) {
        if (!member_has_events(member))
            continue;
        const struct devices *devices = member_devices(member);
        member->is_auxiliary = !devices_have_accelerator(devices) && !devices->lacks_kernels &&
                               (devices->all.count || !*member_property(member, "rank"));
    }
}

void session_find_membership(struct pool *pool, struct session *session)
{
    if (session->host_count < 2)
        return;
    struct pool *scratch = pool_new(pool);
    session->is_mixed = !is_one_run(scratch, session);
    pool_free(scratch);
    if (!session->is_mixed)
        mark_auxiliary_hosts(session);
}
