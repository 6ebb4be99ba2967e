#include "processing/store/host_provider.h"

#include "processing/base/budget.h"
#include "processing/base/deadline.h"
#include "processing/store/host_cache.h"

struct open_loan {
    struct host_provider *provider;
    struct host_cache_entry *entry;
    struct open_loan *before, *after;
};

struct host_provider {
    struct pool *pool; /* the parent of the loans' pools */
    struct host_provider_options options;
    pthread_mutex_t lock; /* guards the two members below */
    struct open_loan *open_loans;
    bool was_overwritten;
};

struct host_provider *host_provider_new(struct pool *pool, struct host_provider_options options)
{
    /* The loans' pool is newer than the provider, so it is freed first. */
    struct host_provider *provider = NEW_ARRAY(pool, struct host_provider, 1);
    *provider = (struct host_provider){.pool = pool_new(pool), .options = options, .lock = PTHREAD_MUTEX_INITIALIZER};
    return provider;
}

const struct host_file *host_provider_file(const struct host_provider *provider, size_t number)
{
    return &provider->options.files[number];
}

bool host_retention_has_room(void)
{
    return budget_used_bytes() < budget_limit_bytes() / 2;
}

struct host_release {
    const struct host_file *file; /* NULL unless the loan loaded the host */
    enum host_retention retention;
};

static void drop_unless_retained(void *object)
{
    const struct host_release *release = object;
    bool is_retained =
        release->retention == RETAIN_ALWAYS || (release->retention == RETAIN_IF_ROOM && host_retention_has_room());
    if (release->file && !is_retained)
        host_cache_drop(release->file);
}

static void close_loan(void *object)
{
    const struct open_loan *loan = object;
    struct host_provider *provider = loan->provider;
    bool is_overwritten = host_cache_is_overwritten(loan->entry);
    pthread_mutex_lock(&provider->lock);
    provider->was_overwritten |= is_overwritten;
    *(loan->before ? &loan->before->after : &provider->open_loans) = loan->after;
    if (loan->after)
        loan->after->before = loan->before;
    pthread_mutex_unlock(&provider->lock);
}

static void open_loan(struct host_provider *provider, struct pool *pool, struct host_cache_entry *entry)
{
    struct open_loan *loan = pool_defer(pool, sizeof *loan, close_loan);
    pthread_mutex_lock(&provider->lock);
    *loan = (struct open_loan){provider, entry, NULL, provider->open_loans};
    if (loan->after)
        loan->after->before = loan;
    provider->open_loans = loan;
    pthread_mutex_unlock(&provider->lock);
}

struct loan_task {
    struct host_provider *provider;
    const struct host_file *file;
    enum host_retention retention;
    struct host_loan loan;
    void (*visit)(void *context, struct pool *scratch, const struct host *);
    void *context;
};

static void load_for_loan(void *context)
{
    struct loan_task *task = context;
    const struct host_file *file = task->file;
    struct pool *pool = task->loan.pool = pool_new(task->provider->pool);
    /* Clean-ups run newest first: the file is checked, then the entry is released, and then it is dropped. */
    struct host_release *release = pool_defer(pool, sizeof *release, drop_unless_retained);
    struct host_cache_entry *entry = host_cache_hold(pool, file);
    open_loan(task->provider, pool, entry);

    bool was_loaded = host_cache_peek(entry);
    if (was_loaded && host_cache_is_overwritten(entry))
        fail(ERR_CHANGED, "it changed while it was in use");
    if (host_file_is_only_in_memory(file) && !host_cache_hold_resident(pool, file))
        fail(ERR_CHANGED, "it was deleted, and is no longer in memory");
    struct error err;
    task->loan.host =
        host_cache_load(entry, (struct host_cache_group){&entry, 1}, file, task->provider->options.will_be_drawn, &err);
    if (!task->loan.host)
        fail_with(&err);
    task->loan.entry = entry;
    *release = (struct host_release){was_loaded ? NULL : file, task->retention};
}

struct host_loan host_provider_lend(struct host_provider *provider, size_t number, enum host_retention retention)
{
    struct loan_task task = {.provider = provider,
                             .file = host_provider_file(provider, number),
                             .retention = MAX(retention, provider->options.retention)};
    struct error err;
    deadline_check();
    /* The host cache remembers a failed load, so the request's time limit must not be what makes this one fail. */
    struct deadline paused = deadline_pause();
    bool is_loaded = guard_run(load_for_loan, &task, &err);
    deadline_resume(paused);
    if (is_loaded)
        return task.loan;
    pool_free(task.loan.pool);
    if (provider->options.names_file)
        fail(err.code, "%s: %s", task.file->path, err.message);
    fail_with(&err);
}

static void run_visit(void *context)
{
    const struct loan_task *task = context;
    task->visit(task->context, task->loan.pool, task->loan.host);
}

void host_provider_visit(struct host_provider *provider, size_t number,
                         void (*visit)(void *context, struct pool *scratch, const struct host *), void *context)
{
    struct loan_task task = {
        .loan = host_provider_lend(provider, number, RETAIN_NEVER), .visit = visit, .context = context};
    struct error err;
    bool is_done = guard_run(run_visit, &task, &err);
    pool_free(task.loan.pool);
    if (!is_done)
        fail_with(&err);
}

bool host_provider_was_overwritten(struct host_provider *provider)
{
    pthread_mutex_lock(&provider->lock);
    for (const struct open_loan *loan = provider->open_loans; loan; loan = loan->after)
        provider->was_overwritten |= host_cache_is_overwritten(loan->entry);
    bool was_overwritten = provider->was_overwritten;
    pthread_mutex_unlock(&provider->lock);
    return was_overwritten;
}
