#include "processing/model/session.h"

/* Hosts of one capture overlap, or nearly so. A file further than this from the first was recorded apart. */
#define SAME_CAPTURE_GAP_PS ((wide_t)600 * 1000000000000)

struct host_extent host_extent(const struct host *host)
{
    return (struct host_extent){host->tracks.count > 0, host->is_slice,       host->origin_ps,    host->first_ps,
                                host->last_ps,          host->dense_first_ps, host->dense_last_ps};
}

int64_t member_host_ps(const struct session_host *member, int64_t session_ps)
{
    int64_t host_ps = session_ps - member->offset_ps;
    if (member->drift == 0)
        return host_ps;
    host_ps -= drift_shift_ps(member->drift / (1 + member->drift), member->clock.pivot_ps, host_ps);
    /* Rounding leaves the result a few picoseconds off at most. */
    while (member_session_ps(member, host_ps - 1) >= session_ps)
        host_ps--;
    while (member_session_ps(member, host_ps) < session_ps)
        host_ps++;
    return host_ps;
}

int64_t session_correction_ps(const struct session *session, const struct session_host *member)
{
    struct clock_estimate clock = member->clock;
    bool is_sure = MAX(clock.offset_ps, -clock.offset_ps) > clock.uncertainty_ps;
    return is_sure && !session->keeps_file_clocks ? clock.offset_ps : 0;
}

static bool is_near(const struct host_extent *a, const struct host_extent *b)
{
    return a->origin_ps + a->dense_first_ps - SAME_CAPTURE_GAP_PS <= b->origin_ps + b->dense_last_ps &&
           b->origin_ps + b->dense_first_ps - SAME_CAPTURE_GAP_PS <= a->origin_ps + a->dense_last_ps;
}

/* Gives each host an offset to the clock of the first one that has events. */
static void align_to_first(struct session *session)
{
    const struct host_extent *first = NULL;
    for (size_t i = 0; i < session->host_count; i++) {
        struct session_host *member = &session->hosts[i];
        member->number = (uint32_t)i;
        member->offset_ps = 0;
        member->drift = session->keeps_file_clocks ? 0 : member->clock.drift;
        member->unaligned = false;
        if (member->host && member->host->tracks.count)
            member->extent = host_extent(member->host);
        const struct host_extent *host = &member->extent;
        if (!host->has_events)
            continue;
        first = first ? first : host;
        member->unaligned = !is_near(first, host);
        member->offset_ps = member->unaligned ? first->dense_first_ps - host->dense_first_ps
                                              : (int64_t)(host->origin_ps - first->origin_ps);
        member->offset_ps += session_correction_ps(session, member);
    }
}

void session_align(struct session *session)
{
    align_to_first(session);
    bool has_slice = false, has_whole = false;
    int64_t first_ps = INT64_MAX, last_ps = INT64_MIN, dense_first_ps = INT64_MAX, dense_last_ps = INT64_MIN;
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++) {
        const struct host_extent *host = &member->extent;
        if (!host->has_events)
            continue;
        has_slice |= host->is_slice;
        has_whole |= !host->is_slice;
        first_ps = MIN(first_ps, member_session_ps(member, host->first_ps));
        last_ps = MAX(last_ps, member_session_ps(member, host->last_ps));
        dense_first_ps = MIN(dense_first_ps, member_session_ps(member, host->dense_first_ps));
        dense_last_ps = MAX(dense_last_ps, member_session_ps(member, host->dense_last_ps));
    }
    if (first_ps > last_ps)
        first_ps = last_ps = dense_first_ps = dense_last_ps = 0;
    if ((wide_t)last_ps - first_ps > 3 * (wide_t)TIME_LIMIT_PS)
        fail(ERR_LIMIT, "these files span more than 40 days together. Open them one at a time");
    for (size_t i = 0; i < session->host_count; i++)
        if (session->hosts[i].extent.has_events)
            session->hosts[i].offset_ps -= first_ps;
    session->is_slice = has_slice && !has_whole;
    session->duration_ps = last_ps - first_ps;
    session->dense_start_ps = dense_first_ps - first_ps;
    session->dense_end_ps = dense_last_ps - first_ps;
}

wide_t session_clock_offset_ps(const struct session *session, const struct session_host *member)
{
    for (const struct session_host *first = session->hosts; member->unaligned && first < member; first++)
        if (first->extent.has_events)
            return (member->offset_ps - member->extent.origin_ps) - (first->offset_ps - first->extent.origin_ps) +
                   session_correction_ps(session, first);
    return session_correction_ps(session, member);
}
