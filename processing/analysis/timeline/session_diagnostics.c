#include "processing/analysis/timeline/session_diagnostics.h"

#include "processing/aggregate/host_info.h"

static struct session_diagnostic file_diagnostic(struct pool *pool, const struct session_host *member,
                                                 enum diagnostic_code code, const char *detail)
{
    struct diagnostics *one = NEW(pool, struct diagnostics);
    diagnose_detail(one, code, str_of(detail));
    return (struct session_diagnostic){diagnostic_name(code), diagnostic_message(pool, one, code), member->name, NULL,
                                       member->number};
}

diagnostic_list list_diagnostics(struct pool *pool, const struct session *session)
{
    diagnostic_list list = {0};
    if (session->is_mixed)
        VEC_PUSH(pool, list, file_diagnostic(pool, session->hosts, DIAG_SEPARATE_RUNS, ""));
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++) {
        if (member->note)
            VEC_PUSH(pool, list, file_diagnostic(pool, member, DIAG_FILE_SKIPPED, member->note));
        if (!member_is_readable(member)) {
            VEC_PUSH(pool, list,
                     file_diagnostic(pool, member, DIAG_FILE_SKIPPED, member->failure ? member->failure : ""));
            continue;
        }
        if (member->unaligned)
            VEC_PUSH(pool, list, file_diagnostic(pool, member, DIAG_CLOCKS_UNALIGNED, ""));
        const struct diagnostics *all = member_info(member)->diagnostics;
        for (unsigned code = 0; code < DIAG_COUNT; code++)
            if (all->by_code[code].count)
                VEC_PUSH(pool, list,
                         (struct session_diagnostic){diagnostic_name(code), diagnostic_message(pool, all, code),
                                                     member->name, &all->by_code[code], member->number});
    }
    return list;
}

bool session_is_partial(const struct session *session)
{
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++)
        if (member_is_readable(member) && diagnostics_show_loss(member_info(member)->diagnostics))
            return true;
    return false;
}
