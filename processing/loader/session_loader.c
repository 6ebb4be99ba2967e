#include "processing/loader/session_loader.h"

#include "handlers/select.h"
#include "processing/aggregate/host_info.h"
#include "processing/analysis/fleet/clocks.h"
#include "processing/base/deadline.h"
#include "processing/loader/summary_cache.h"
#include "processing/loader/summary_contents.h"

static const char *describe_failure(struct pool *pool, const struct session_version *session_version,
                                    const char *first_cause)
{
    const char *first = text_format(pool, "%s: %s", session_version->files[0].path, first_cause);
    if (session_version->file_count == 1)
        return first;
    return text_format(pool, "none of the %zu files can be loaded. %s", session_version->file_count, first);
}

struct load_status loading_status(struct pool *pool, const struct session_version *session_version)
{
    struct load_status summaries = roster_status(session_version);
    if (summaries.state == LOAD_LOADING)
        return summaries;
    size_t counts[LOAD_FAILED + 1] = {0};
    double done_bytes = 0, all_bytes = 0;
    const char *first_cause = NULL;
    for (size_t i = 0; i < session_version->file_count; i++) {
        const struct host_file *file = &session_version->files[i];
        struct load_status status = host_cache_status(pool, file->real_path, file->stamp);
        double weight = (double)MAX(file->size_bytes, 1);
        counts[status.state]++;
        done_bytes += weight * status.progress;
        all_bytes += weight;
        first_cause = i == 0 ? status.failure : first_cause;
    }
    if (counts[LOAD_FAILED] == session_version->file_count)
        return (struct load_status){LOAD_FAILED, 1, describe_failure(pool, session_version, first_cause)};
    if (summaries.state == LOAD_READY && !counts[LOAD_LOADING])
        return summaries;
    enum load_state state = counts[LOAD_LOADING] ? LOAD_LOADING : counts[LOAD_UNLOADED] ? LOAD_UNLOADED : LOAD_READY;
    return (struct load_status){state, done_bytes / all_bytes, NULL};
}

struct failure {
    enum error_code code;
    const char *cause;
};

struct loading {
    struct pool *pool;
    const struct session_version *session_version;
    struct session_host *members;
    struct host_cache_entry **entries;
    struct failure *failures;
    VEC(size_t) missing; /* the members that are not loaded yet */
};

static void note_failure(struct loading *loading, size_t i, enum error_code code, const char *cause)
{
    loading->failures[i] = (struct failure){code, text_copy(loading->pool, str_of(cause))};
    loading->members[i].failure = text_format(loading->pool, "%s: %s.", loading->members[i].file_name, cause);
}

static void load_member(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct loading *loading = context;
    size_t i = loading->missing.items[index];
    struct error err;
    struct host_cache_group group = {loading->entries, loading->session_version->file_count};
    loading->members[i].host =
        host_cache_load_among(loading->entries[i], group, loading->session_version->files[i].mark,
                              &loading->session_version->companions, &err);
    if (loading->members[i].host)
        return;
    if (err.code == ERR_NO_MEMORY || err.code == ERR_CHANGED || loading->members[i].stored_info)
        fail(err.code, "%s: %s", loading->session_version->files[i].path, err.message);
    note_failure(loading, i, err.code, err.message);
}

/* All are held before any is loaded, so that loading one cannot evict another. */
static void hold_members(struct loading *loading, const bool *is_needed, bool is_versioned)
{
    const struct session_version *session_version = loading->session_version;
    for (size_t i = 0; i < session_version->file_count; i++) {
        const struct host_file *file = &session_version->files[i];
        if (!is_needed[i] || loading->members[i].failure)
            continue;
        struct host_cache_entry *entry = host_cache_hold_resident(loading->pool, file->real_path, file->stamp);
        bool was_in_memory = file->stamp && !file->mark.stamp;
        if (entry ? host_cache_is_overwritten(entry)
                  : (is_versioned || was_in_memory) && !session_version_file_is_current(session_version, file))
            session_version_fail_as_changed(session_version);
        loading->entries[i] = entry ? entry : host_cache_hold(loading->pool, file->real_path, file->stamp);
        loading->members[i].host = host_cache_peek(loading->entries[i]);
        if (!loading->members[i].host)
            VEC_PUSH(loading->pool, loading->missing, i);
    }
}

/* A fleet is too many hosts, or too large ones, to keep in memory for every question. */
static bool is_fleet(const struct session_version *session_version, const struct options *options)
{
    double bytes = 0;
    for (size_t i = 0; i < session_version->file_count; i++)
        bytes += (double)session_version->files[i].size_bytes;
    return session_version->file_count >= FEWEST_HOSTS_OF_A_FLEET ||
           (session_version->file_count > 1 && bytes > (double)options->memory_limit_bytes / 2);
}

/* Says by number which hosts to load, and returns whether summaries stand in for the others. A small session has
 * summaries only if the user has asked for them. */
static bool choose_hosts(struct pool *pool, const struct load_order *order, const struct session *session,
                         bool *is_needed)
{
    const struct session_version *session_version = order->session_version;
    const struct options *options = order->options;
    size_t count = session_version->file_count;
    bool is_summarized = order->route->is_stored != NULL;
    bool has_summaries = !options->has_no_index && !session_version->companions.stand_alone &&
                         (is_fleet(session_version, options) ||
                          ((!is_summarized || order->route->is_stored(order->request)) &&
                           (order->summaries_only || options->index_folder || store_knows(pool, session_version, 0))));
    if (!has_summaries)
        memset(is_needed, true, count);
    else if (!is_summarized)
        memcpy(is_needed, select_needed_hosts(order->request, session), count);
    return memchr(is_needed, false, count);
}

static void take_summaries(struct loading *loading, const struct load_order *order)
{
    const struct roster *roster = order->summaries_only ? roster_new(loading->pool, loading->session_version)
                                                        : roster_hold(loading->pool, loading->session_version,
                                                                      order->options->command != COMMAND_SERVE);
    for (size_t i = 0; i < loading->session_version->file_count; i++) {
        struct session_host *member = &loading->members[i];
        const struct session_host *known = &roster->members[i];
        member->extent = known->extent;
        member->fleet_part = known->fleet_part;
        member->summary = known->summary;
        member->stored_info = known->stored_info;
        member->clock = known->clock;
        if (!known->stored_info)
            note_failure(loading, i, roster->hosts[i].code, roster->hosts[i].cause);
    }
}

struct lender {
    const struct session_version *session_version;
    atomic_bool was_overwritten;
};

struct borrowing {
    struct pool *pool;
    struct lender *lender;
    size_t number;
    const struct host *host;
};

static void borrow(void *context)
{
    struct borrowing *borrowing = context;
    borrowing->host = store_borrow(borrowing->pool, borrowing->lender->session_version, borrowing->number,
                                   &borrowing->lender->was_overwritten);
}

static const struct host *lend_host(void *lender, struct pool *pool, size_t number)
{
    struct borrowing borrowing = {.pool = pool, .lender = lender, .number = number};
    struct error err;
    struct deadline paused = deadline_pause(); /* or a good file would be remembered as bad */
    bool is_lent = guard_run(borrow, &borrowing, &err);
    deadline_resume(paused);
    if (!is_lent)
        fail(err.code, "%s: %s", borrowing.lender->session_version->files[number].path, err.message);
    return borrowing.host;
}

static struct session *new_session(struct pool *pool, const struct session_version *session_version)
{
    struct lender *lender = NEW(pool, struct lender);
    lender->session_version = session_version;
    struct session *session = NEW(pool, struct session);
    *session = (struct session){.id = session_version->id,
                                .name = session_version->name,
                                .version = session_version->version,
                                .hosts = NEW_ARRAY(pool, struct session_host, session_version->file_count),
                                .host_count = session_version->file_count,
                                .borrow_host = lend_host,
                                .lender = lender,
                                .summary_contents = summary_contents};
    for (size_t i = 0; i < session_version->file_count; i++) {
        const struct host_file *file = &session_version->files[i];
        session->hosts[i] =
            (struct session_host){.name = file->host_name, .file_name = file->file_name, .note = file->note};
    }
    return session;
}

struct loaded loading_run(struct pool *pool, const struct load_order *order)
{
    const struct session_version *session_version = order->session_version;
    struct session *session = new_session(pool, session_version);
    size_t count = session_version->file_count, failed = 0;
    struct loading loading = {
        .pool = pool,
        .session_version = session_version,
        .members = session->hosts,
        .entries = NEW_ARRAY(pool, struct host_cache_entry *, count),
        .failures = NEW_ARRAY(pool, struct failure, count),
    };
    bool keeps_file_clocks =
        request_choice(order->request, "clocks", (const char *const[]){"aligned", "file", NULL}) == 1;
    bool is_versioned = request_text(order->request, "version") != NULL, may_recover = false;
    bool *is_needed = NEW_ARRAY(pool, bool, count), has_summaries = choose_hosts(pool, order, session, is_needed);
    if (has_summaries)
        take_summaries(&loading, order);
    hold_members(&loading, is_needed, is_versioned);
    if (loading.missing.count)
        parallel_for(loading.missing.count, load_member, &loading);
    for (size_t i = 0; i < count; i++) {
        failed += !member_is_readable(&session->hosts[i]);
        may_recover |= loading.failures[i].code == ERR_IO;
    }
    if (failed == count)
        fail(loading.failures[0].code, "%s", describe_failure(pool, session_version, loading.failures[0].cause));

    session->is_summarized = has_summaries && order->route->is_stored;
    if (!has_summaries && count > 1) {
        session_align(session);
        (may_recover || order->summaries_only ? session_estimate_clocks : roster_set_clocks)(pool, session);
    }
    session->keeps_file_clocks = keeps_file_clocks;
    session_align(session);
    return (struct loaded){session, {loading.entries, count}, may_recover};
}

bool loading_was_overwritten(const struct loaded *loaded)
{
    for (size_t i = 0; i < loaded->held.count; i++)
        if (loaded->held.entries[i] && host_cache_is_overwritten(loaded->held.entries[i]))
            return true;
    return loaded->session && atomic_load(&((struct lender *)loaded->session->lender)->was_overwritten);
}
