#include "processing/analysis/fleet/missing_hosts.h"

#include <inttypes.h>

#include "processing/aggregate/host_info.h"
#include "processing/base/sort.h"
#include "processing/derive/arguments.h"

enum { MAX_RANGES = 12 };

static int compare_ranks(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

/* PyTorch's files state their rank and the size of the job, which shows the ranks that have no file. Returns whether
 * any file states them. */
static bool add_absent_ranks(struct pool *pool, const struct fleet *fleet, missing_host_list *list)
{
    VEC(int64_t) ranks = {0};
    int64_t size = 0, absent = 0, next = 0, ranges = 0;
    VEC_EACH (host, fleet->hosts)
        if (host->collectives->rank >= 0 && host->collectives->rank < host->collectives->world_size) {
            VEC_PUSH(pool, ranks, host->collectives->rank);
            size = MAX(size, host->collectives->world_size);
        }
    const struct session *session = fleet->selection->session;
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++) {
        double rank = member->is_auxiliary ? argument_size(property_get(&member_info(member)->properties, "rank")) : -1;
        if (rank >= 0 && rank < (double)size)
            VEC_PUSH(pool, ranks, (int64_t)rank);
    }
    VEC_SORT(ranks, compare_ranks);
    VEC_PUSH(pool, ranks, size);
    struct buffer text = {.pool = pool};
    VEC_EACH (rank, ranks) {
        if (*rank > next && ++ranges <= MAX_RANGES) {
            buffer_add_format(&text, "%s%" PRId64, text.size ? ", " : "", next);
            if (*rank - 1 > next)
                buffer_add_format(&text, "–%" PRId64, *rank - 1);
        }
        absent += MAX(*rank - next, 0);
        next = *rank + 1;
    }
    const char *name = text_format(pool, "%s %s%s", absent > 1 ? "ranks" : "rank", buffer_text(&text),
                                   ranges > MAX_RANGES ? ", …" : "");
    if (absent)
        VEC_PUSH(
            pool, *list,
            (struct missing_host){
                name, name, "absent",
                text_format(pool, "No readable file holds %" PRId64 " of the job's %" PRId64 " ranks.", absent, size)});
    return size > 0;
}

/* XLA's files state only the size of each group, which shows how many devices are missing but not which. */
static void add_absent_devices(struct pool *pool, const struct fleet *fleet, missing_host_list *list)
{
    size_t largest = 0, present = 0;
    VEC_EACH (host, fleet->hosts) {
        VEC_EACH (collective, host->collectives->calls.collectives)
            largest = MAX(largest, collective->group_size);
        VEC_EACH (device, host->collectives->devices)
            present += device->leads;
    }
    if (largest <= present)
        return;
    const char *name = text_format(pool, "%zu device%s", largest - present, largest - present > 1 ? "s" : "");
    VEC_PUSH(pool, *list,
             (struct missing_host){name, name, "absent",
                                   text_format(pool, "A collective spans %zu devices, and the readable files hold %zu.",
                                               largest, present)});
}

missing_host_list list_missing_hosts(struct pool *pool, const struct fleet *fleet)
{
    missing_host_list list = {0};
    const struct session *session = fleet->selection->session;
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++)
        if (!member->host && !member->collectives)
            VEC_PUSH(
                pool, list,
                (struct missing_host){member->name, member->name, "failed", member->failure ? member->failure : ""});
    VEC_EACH (host, fleet->hosts)
        if (host->collectives->is_partial)
            VEC_PUSH(pool, list,
                     (struct missing_host){host->member->name, host->label, "partial",
                                           "Part of its file could not be read. The rest counts."});
        else if (host->collectives->devices.count == 0 && fleet->device_count)
            VEC_PUSH(
                pool, list,
                (struct missing_host){host->member->name, host->label, "empty", "Its file holds no ops or kernels."});
    if (!session->is_mixed && !add_absent_ranks(pool, fleet, &list))
        add_absent_devices(pool, fleet, &list);
    return list;
}
