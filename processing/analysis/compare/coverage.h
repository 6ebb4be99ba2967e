/* coverage.h - how much of a job a session's files hold. What they lack may be the slow part, so each gap is named. */
#pragma once

#include "processing/analysis/time/time_breakdown.h"

struct coverage {
    text_list
        damage; /* a sentence for each file that is unreadable, empty, cut or damaged, and for files of separate runs */
    text_list lost_events; /* a sentence for each file that is whole, but whose collector dropped events */
    text_list host_names;
    size_t device_count;       /* of the devices that recorded work */
    size_t working_host_count; /* of the hosts that have such a device */
    const char *idle_host;     /* the file of the first host that has none, or NULL */
    int64_t world_size;        /* the job's number of ranks; 0 if no file states it, or if one host was chosen */
    int64_t absent_count;      /* of the ranks that no file holds */
    const char *absent_ranks;  /* such as "rank 3" or "ranks 1, 4–7"; "" for none */
    bool waits_for_all_ranks;  /* each host joins a collective of the whole job in every step, so none outruns a rank */
    uint64_t ranks_hash;       /* of the ranks that are present */
};

/* The result lives in `pool`. `lost_files` has a sentence for each file that the scan could not take for a profile.
 * Without `has_all_hosts`, the user chose a host, and the other hosts are not missed. */
struct coverage coverage_measure(struct pool *pool, const struct selection *selection,
                                 const struct time_breakdown *breakdown, text_list lost_files, bool has_all_hosts);

/* Says which ranks are absent. There must be some. */
const char *coverage_absent_sentence(struct pool *pool, const struct coverage *coverage);

/* Returns a sentence on the hosts or devices that `own` lacks and `other` has, or NULL if it lacks none. `other_role`
 * names the other run in the sentence. */
const char *coverage_shortfall(struct pool *pool, const struct coverage *own, const struct coverage *other,
                               const char *other_role);
