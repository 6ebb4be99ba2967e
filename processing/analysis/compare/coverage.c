#include "processing/analysis/compare/coverage.h"

#include <inttypes.h>

#include "processing/analysis/fleet/host_collectives.h"
#include "processing/base/sort.h"
#include "processing/derive/arguments.h"

enum { LISTED_RANGES = 12, LISTED_HOSTS = 5 };

static void check_file(struct pool *pool, struct coverage *coverage, const struct session_host *member)
{
    const struct diagnostics *diagnostics = member_info(member)->diagnostics;
    const struct diagnostic *by_code = diagnostics->by_code;
    if (diagnostics_show_loss(diagnostics))
        VEC_PUSH(
            pool, coverage->damage,
            text_format(pool, "%s is %s.", member->file_name, by_code[DIAG_CUT_SHORT].count ? "cut short" : "damaged"));
    else if (by_code[DIAG_DROPPED_EVENTS].count || by_code[DIAG_EVENT_CAP].count)
        VEC_PUSH(
            pool, coverage->lost_events,
            text_format(pool, "Events are missing from %s, because the collector dropped them.", member->file_name));
}

static int compare_ranks(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void find_absent_ranks(struct pool *pool, struct coverage *coverage, const struct selection *selection)
{
    VEC(int64_t) ranks = {0};
    const struct session *session = selection->session;
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++) {
        if (!member_is_readable(member))
            continue;
        const property_list *properties = &member_info(member)->properties;
        double rank = argument_size(property_get(properties, "rank"));
        double size = argument_size(property_get(properties, "world_size"));
        if (rank < size && size <= INT32_MAX) {
            VEC_PUSH(pool, ranks, (int64_t)rank);
            coverage->world_size = MAX(coverage->world_size, (int64_t)size);
        }
    }
    VEC_SORT(ranks, compare_ranks);
    VEC_PUSH(pool, ranks, coverage->world_size);
    struct buffer text = {.pool = pool};
    int64_t next = 0, ranges = 0;
    VEC_EACH (rank, ranks) {
        if (*rank > next && ++ranges <= LISTED_RANGES) {
            buffer_add_format(&text, "%s%" PRId64, text.size ? ", " : "", next);
            if (*rank - 1 > next)
                buffer_add_format(&text, "–%" PRId64, *rank - 1);
        }
        coverage->absent_count += MAX(*rank - next, 0);
        coverage->ranks_hash = hash_pair(coverage->ranks_hash, (uint64_t)*rank);
        next = *rank + 1;
    }
    if (coverage->absent_count)
        coverage->absent_ranks = text_format(pool, "%s %s%s", coverage->absent_count > 1 ? "ranks" : "rank",
                                             buffer_text(&text), ranges > LISTED_RANGES ? ", …" : "");
}

/* Whether each of the host's steps holds a collective that no rank can finish before all ranks have joined it. */
static bool waits_for_all_ranks(const struct session_host *member)
{
    const struct host_collectives *host = member_collectives(member);
    const struct collective_calls *calls = &host->calls;
    size_t step = 0;
    for (size_t i = 0; i < calls->count && step < host->steps.count; i++) {
        const struct collective *collective = &calls->collectives.items[calls->collective_numbers[i]];
        bool spans_job = collective->group_size ? collective->group_size == host->world_size : !host->has_subgroups;
        step += spans_job && collective_ends_together(collective->type) &&
                interval_touches(host->steps.items[step].window, calls->starts_ps[i],
                                 calls->starts_ps[i] + calls->durations_ps[i]);
    }
    return step > 0 && step == host->steps.count;
}

struct coverage coverage_measure(struct pool *pool, const struct selection *selection,
                                 const struct time_breakdown *breakdown, text_list lost_files, bool has_all_hosts)
{
    struct coverage coverage = {.absent_ranks = ""};
    const struct session *session = selection->session;
    if (has_all_hosts) {
        VEC_EACH (sentence, lost_files)
            VEC_PUSH(pool, coverage.damage, text_copy(pool, str_of(*sentence)));
        for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count;
             member++)
            if (member->is_auxiliary && member_is_readable(member))
                check_file(pool, &coverage, member);
            else if (member->failure && !member->is_lost)
                VEC_PUSH(pool, coverage.damage,
                         text_format(pool, "%s cannot be read (%s).", member->file_name, member->failure));
        find_absent_ranks(pool, &coverage, selection);
    }
    if (session->is_mixed && selection->hosts.count > 1)
        VEC_PUSH(pool, coverage.damage, "Its files were not all recorded together, so they are not one run.");
    coverage.waits_for_all_ranks = coverage.absent_count > 0;
    VEC_EACH (member, selection->hosts) {
        check_file(pool, &coverage, *member);
        coverage.waits_for_all_ranks = coverage.waits_for_all_ranks && waits_for_all_ranks(*member);
        VEC_PUSH(pool, coverage.host_names, text_copy(pool, str_of((*member)->name)));
    }
    VEC_EACH (host, breakdown->hosts) {
        if (host->lacks_device)
            continue;
        bool is_working = host->device_count > 0 && !host->lacks_device_work;
        coverage.working_host_count += is_working;
        for (size_t i = 0; is_working && i < host->device_count; i++)
            coverage.device_count += device_sets_pace(&host->devices[i]);
        if (!is_working && !coverage.idle_host)
            coverage.idle_host = text_copy(pool, str_of(host->member->file_name));
    }
    return coverage;
}

const char *coverage_absent_sentence(struct pool *pool, const struct coverage *coverage)
{
    return text_format(pool, "No readable file holds %s of the job's %" PRId64 " ranks.", coverage->absent_ranks,
                       coverage->world_size);
}

/* Returns ": it lacks a, b", or "" if the runs name their hosts differently, so that the names tell nothing. */
static const char *lacking_hosts(struct pool *pool, const struct coverage *own, const struct coverage *other)
{
    struct map present = {0};
    VEC_EACH (name, own->host_names)
        map_claim(pool, &present, hash_text(*name, 0))->value = 1;
    struct buffer text = {.pool = pool};
    size_t count = 0;
    VEC_EACH (name, other->host_names)
        if (!map_get(&present, hash_text(*name, 0)) && ++count <= LISTED_HOSTS)
            buffer_add_format(&text, "%s%s", count > 1 ? ", " : ": it lacks ", *name);
    buffer_add_text(&text, count > LISTED_HOSTS ? " and more" : "");
    return count == other->host_names.count - own->host_names.count ? buffer_text(&text) : "";
}

const char *coverage_shortfall(struct pool *pool, const struct coverage *own, const struct coverage *other,
                               const char *other_role)
{
    size_t host_count = own->host_names.count;
    if (host_count < other->host_names.count)
        return text_format(pool, "It has %zu host%s, and %s has %zu%s.", host_count, host_count == 1 ? "" : "s",
                           other_role, other->host_names.count, lacking_hosts(pool, own, other));
    if (own->idle_host && own->working_host_count < other->working_host_count)
        return text_format(pool, "%s holds no work on a device, unlike %s.", own->idle_host, other_role);
    if (own->device_count < other->device_count)
        return text_format(pool, "It has work on %zu device%s, and %s on %zu.", own->device_count,
                           own->device_count == 1 ? "" : "s", other_role, other->device_count);
    return NULL;
}
