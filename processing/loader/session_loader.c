#include "processing/loader/session_loader.h"

#include "processing/aggregate/host_info.h"
#include "processing/analysis/fleet/clocks.h"
#include "processing/io/path.h"
#include "processing/loader/run_membership.h"
#include "processing/loader/summary_cache.h"
#include "processing/loader/summary_contents.h"
#include "processing/read/file_names.h"
#include "processing/store/damage_history.h"
#include "processing/store/host_provider.h"

static const char *describe_failure(struct pool *pool, const struct session_version *version, const char *first_cause)
{
    const char *first = text_format(pool, "%s: %s", version->files[0].path, first_cause);
    if (version->file_count == 1)
        return first;
    return text_format(pool, "none of the %zu files can be loaded. %s", version->file_count, first);
}

struct load_status session_load_status(struct pool *pool, const struct session_version *version)
{
    struct load_status summaries = summary_cache_status(pool, version);
    if (summaries.state == LOAD_LOADING)
        return summaries;
    size_t counts[LOAD_FAILED + 1] = {0};
    double done_bytes = 0, all_bytes = 0;
    const char *first_cause = NULL;
    for (size_t i = 0; i < version->file_count; i++) {
        struct load_status status = host_cache_status(pool, &version->files[i]);
        double weight = (double)MAX(version->files[i].size_bytes, 1);
        counts[status.state]++;
        done_bytes += weight * status.progress;
        all_bytes += weight;
        first_cause = i == 0 ? status.failure : first_cause;
    }
    if (counts[LOAD_FAILED] == version->file_count)
        return (struct load_status){LOAD_FAILED, 1, describe_failure(pool, version, first_cause)};
    if (summaries.state == LOAD_READY && !counts[LOAD_LOADING])
        return summaries;
    enum load_state state = counts[LOAD_LOADING] ? LOAD_LOADING : counts[LOAD_UNLOADED] ? LOAD_UNLOADED : LOAD_READY;
    return (struct load_status){state, done_bytes / all_bytes, NULL};
}

static bool is_fleet(const struct session_version *version, size_t memory_limit_bytes)
{
    double bytes = 0;
    for (size_t i = 0; i < version->file_count; i++)
        bytes += (double)version->files[i].size_bytes;
    return version->file_count >= FLEET_MIN_HOSTS ||
           (version->file_count > 1 && bytes > (double)memory_limit_bytes / 2);
}

static bool should_use_summaries(struct pool *pool, const struct load_request *request)
{
    const struct session_version *version = request->version;
    const struct loader_options *options = request->options;
    if (options->never_summarizes || version->programs.has_no_capture)
        return false;
    if (request->has_lacked_memory || is_fleet(version, options->memory_limit_bytes))
        return true;
    if (request->access == ACCESS_VISITS && !request->names_some_hosts)
        return false;
    /* A small session uses summaries only if they hold the whole answer, and only if the user has asked for them, which
     * an earlier `ridgeline index` does too. */
    return request->access != ACCESS_AGGREGATES &&
           (request->summaries_only || options->always_summarizes || summary_store_has(pool, &version->files[0]));
}

bool session_load_can_shrink(struct pool *pool, const struct load_request *request)
{
    struct load_request smaller = *request;
    smaller.has_lacked_memory = true;
    return request->version->file_count > 1 && !should_use_summaries(pool, request) &&
           should_use_summaries(pool, &smaller);
}

struct host_failure {
    enum error_code code;
    const char *cause;
};

/* The arrays are by host number. */
struct session_builder {
    struct pool *pool;
    const struct session_version *version;
    struct session_host *members;
    struct host_cache_entry **entries;
    struct host_failure *failures;
    VEC(size_t) to_load; /* the numbers of the hosts that are needed and are not in memory */
    bool will_be_drawn;
};

static void note_failure(struct session_builder *builder, size_t number, enum error_code code, const char *cause)
{
    builder->failures[number] = (struct host_failure){code, text_copy(builder->pool, str_of(cause))};
    builder->members[number].failure = text_format(builder->pool, "%s: %s.", builder->members[number].file_name, cause);
}

/* Returns whether some of the summaries are previews. */
static bool take_summaries(struct session_builder *builder, const struct load_request *request)
{
    struct summaries_request wanted = {.version = builder->version,
                                       .accepts_previews = request->accepts_previews,
                                       .retains_hosts = request->options->expects_more_requests,
                                       .logs_progress = request->options->logs_progress};
    const struct session_summaries *summaries = request->summaries_only
                                                    ? session_summaries_new(builder->pool, builder->version)
                                                    : summary_cache_get(builder->pool, wanted);
    for (size_t i = 0; i < builder->version->file_count; i++) {
        struct session_host *member = &builder->members[i];
        const struct session_host *known = &summaries->members[i];
        member->extent = known->extent;
        member->collectives = known->collectives;
        member->summary = known->summary;
        member->stored_info = known->stored_info;
        member->clock = known->clock;
        if (!known->stored_info)
            note_failure(builder, i, summaries->hosts[i].error_code, summaries->hosts[i].error_message);
    }
    return summaries->has_previews;
}

static void hold_host(struct session_builder *builder, size_t number, bool is_pinned)
{
    const struct host_file *file = &builder->version->files[number];
    struct host_cache_entry *entry = host_cache_hold_resident(builder->pool, file);
    bool has_changed = entry ? host_cache_is_overwritten(entry)
                             : (is_pinned || host_file_is_only_in_memory(file)) && !host_file_is_current(file);
    if (has_changed)
        session_version_fail_as_changed(builder->version);
    builder->entries[number] = entry ? entry : host_cache_hold(builder->pool, file);
    builder->members[number].host = host_cache_peek(builder->entries[number]);
    if (!builder->members[number].host)
        VEC_PUSH(builder->pool, builder->to_load, number);
}

static void load_host_task(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct session_builder *builder = context;
    size_t number = builder->to_load.items[index];
    const struct host_file *file = &builder->version->files[number];
    struct host_cache_group group = {builder->entries, builder->version->file_count};
    struct error err;
    builder->members[number].host =
        host_cache_load(builder->entries[number], group, file, builder->will_be_drawn, &err);
    if (builder->members[number].host)
        return;
    /* A damaged file leaves the other hosts usable. Any other failure would make the answer silently incomplete. */
    if (err.code == ERR_NO_MEMORY || err.code == ERR_CHANGED || builder->members[number].stored_info)
        fail(err.code, "%s: %s", file->path, err.message);
    note_failure(builder, number, err.code, err.message);
}

static struct session *session_new(struct pool *pool, const struct load_request *request)
{
    const struct session_version *version = request->version;
    bool retains = request->options->expects_more_requests && !request->summaries_only;
    struct host_provider_options provider = {.files = version->files,
                                             .retention = retains ? RETAIN_IF_ROOM : RETAIN_NEVER,
                                             .names_file = true,
                                             .will_be_drawn = request->draws_timeline};
    struct session *session = NEW(pool, struct session);
    *session =
        (struct session){.id = version->session_id,
                         .name = version->session_name,
                         .version = version->tag,
                         .hosts = NEW_ARRAY(pool, struct session_host, version->file_count + version->lost_files.count),
                         .host_count = version->file_count,
                         .summary_contents = summary_contents};
    /* The provider is newer than the members, so its loans end before the members are freed. */
    session->host_provider = host_provider_new(pool, provider);
    for (size_t i = 0; i < version->file_count; i++) {
        const struct host_file *file = &version->files[i];
        session->hosts[i] = (struct session_host){.name = file->host_name,
                                                  .id = file->host_id,
                                                  .file_name = file->file_name,
                                                  .note = file->note,
                                                  .capture = file->capture};
    }
    return session;
}

/* The lost hosts come last, so that the other hosts' numbers stay those of the version's files. */
static void add_lost_hosts(struct pool *pool, struct session *session, const struct session_version *version)
{
    VEC_EACH (lost, version->lost_files) {
        const char *file_name = text_clean(pool, str_of(path_name(lost->path)));
        session->hosts[session->host_count] =
            (struct session_host){.name = text_copy(pool, name_stem(file_name)),
                                  .id = "",
                                  .file_name = file_name,
                                  .failure = text_format(pool, "%s: %s", file_name, lost->reason),
                                  .is_lost = true,
                                  .number = (uint32_t)session->host_count};
        session->host_count++;
    }
}

static void record_damage(const struct session_builder *builder, size_t number)
{
    const struct session_host *member = &builder->members[number];
    const struct host_file *file = &builder->version->files[number];
    enum error_code code = builder->failures[number].code;
    const struct diagnostics *found = member->host          ? &member->host->diagnostics
                                      : member->stored_info ? member->stored_info->diagnostics
                                                            : NULL;
    if (found && diagnostics_show_loss(found))
        damage_history_note(file->real_path, file->version.stamp,
                            found->by_code[DIAG_CUT_SHORT].count ? DAMAGE_CUT_SHORT : DAMAGE_CORRUPT);
    else if (member->failure && (code == ERR_CORRUPT || code == ERR_NOT_A_PROFILE))
        damage_history_note(file->real_path, file->version.stamp, DAMAGE_CORRUPT);
}

struct loaded_session session_load(struct pool *pool, const struct load_request *request)
{
    const struct session_version *version = request->version;
    struct session *session = session_new(pool, request);
    size_t count = version->file_count;
    struct session_builder builder = {
        .pool = pool,
        .version = version,
        .members = session->hosts,
        .entries = NEW_ARRAY(pool, struct host_cache_entry *, count),
        .failures = NEW_ARRAY(pool, struct host_failure, count),
        .will_be_drawn = request->draws_timeline,
    };
    bool uses_summaries = should_use_summaries(pool, request);
    bool has_previews = uses_summaries && take_summaries(&builder, request);
    /* All hosts are held before any is loaded, so that loading one cannot evict another. */
    for (size_t i = 0; i < count; i++)
        if (!session->hosts[i].failure && (!uses_summaries || (request->held_hosts && request->held_hosts[i])))
            hold_host(&builder, i, request->is_pinned);
    if (builder.to_load.count)
        parallel_for(builder.to_load.count, load_host_task, &builder);

    bool has_readable_host = false, has_io_error = false;
    for (size_t i = 0; i < count; i++) {
        has_readable_host |= member_is_readable(&session->hosts[i]);
        has_io_error |= builder.failures[i].code == ERR_IO;
        record_damage(&builder, i);
    }
    if (!has_readable_host)
        fail(builder.failures[0].code, "%s", describe_failure(pool, version, builder.failures[0].cause));
    session->is_summarized = uses_summaries;
    if (!uses_summaries && count > 1) {
        session_align(session);
        /* Clocks that were estimated without one of the hosts are not cached, since that host may be back next time. */
        (has_io_error || request->summaries_only ? session_estimate_clocks : summary_cache_set_clocks)(pool, session);
    }
    session->keeps_file_clocks = request->keeps_file_clocks;
    session_align(session);
    session_find_membership(pool, session);
    if (session->is_mixed) {
        /* Collectives of separate runs may look alike, but say nothing about the clocks. */
        for (size_t i = 0; i < count; i++)
            session->hosts[i].clock = (struct clock_estimate){0};
        session_align(session);
    }
    add_lost_hosts(pool, session, version);
    return (struct loaded_session){session, {builder.entries, count}, has_previews, has_io_error};
}

bool session_was_overwritten(const struct loaded_session *loaded)
{
    for (size_t i = 0; i < loaded->held.count; i++)
        if (loaded->held.entries[i] && host_cache_is_overwritten(loaded->held.entries[i]))
            return true;
    return loaded->session && host_provider_was_overwritten(loaded->session->host_provider);
}
