/* host_visit.c - visits hosts in batches.
 *
 * The hosts of a batch are loaded and mapped in parallel, and then merged and released in order. A batch takes the
 * hosts that are expected to fit in a quarter of the memory limit, judged by how much memory the earlier hosts took for
 * each byte of their files, so the first host that has to be loaded is alone. If a batch runs out of memory all the
 * same, the remaining hosts are visited one by one. The answer does not depend on the batches. */
#include "processing/aggregate/host_visit.h"

#include <math.h>

#include "processing/base/budget.h"
#include "processing/base/system.h"
#include "processing/store/host_cache.h"
#include "processing/store/host_provider.h"

enum { MOST_HOSTS_IN_BATCH = 2 * MAX_WORKERS, HOSTS_PER_CORE = 4, LIMIT_SHARES = 4 };

struct host_pass;

struct host_in_batch {
    const struct host_pass *pass;
    struct session_host *member;
    struct host_loan loan; /* zeroed for a host that was loaded before the visit */
    struct pool *scratch;
    struct selection one;
    void *part;
    bool is_mapped;
};

struct host_pass {
    struct pool *pool;
    const struct selection *selection;
    const struct host_visitor *visitor;
    size_t next_place;
    double bytes_per_file_byte; /* the most that a host has taken; 0 until one has been loaded */
    bool is_one_by_one;
    struct host_in_batch batch[MOST_HOSTS_IN_BATCH];
    size_t batch_count;
};

struct selection selection_of_member(struct pool *pool, const struct selection *selection,
                                     const struct session_host *member)
{
    struct selection one = *selection;
    one.hosts.items = NEW(pool, const struct session_host *);
    one.hosts.items[0] = member;
    one.hosts.count = one.hosts.capacity = 1;
    return one;
}

static double file_bytes(const struct host_pass *pass, const struct session_host *member)
{
    return (double)MAX(host_provider_file(pass->selection->session->host_provider, member->number)->size_bytes, 1);
}

static void plan_batch(struct host_pass *pass)
{
    size_t most = pass->is_one_by_one ? 1 : MIN(HOSTS_PER_CORE * system_core_count(), MOST_HOSTS_IN_BATCH);
    double room_bytes = (double)budget_limit_bytes() / LIMIT_SHARES;
    while (pass->batch_count < most && pass->next_place + pass->batch_count < pass->selection->hosts.count) {
        const struct session_host *member = pass->selection->hosts.items[pass->next_place + pass->batch_count];
        if (!member->host)
            room_bytes -= pass->bytes_per_file_byte ? pass->bytes_per_file_byte * file_bytes(pass, member) : INFINITY;
        if (room_bytes < 0 && pass->batch_count)
            return;
        pass->batch[pass->batch_count++] =
            (struct host_in_batch){.pass = pass, .member = (struct session_host *)member};
    }
}

static void release_host(struct host_in_batch *each)
{
    pool_free(each->scratch);
    if (each->loan.pool)
        each->member->host = NULL;
    pool_free(each->loan.pool);
    *each = (struct host_in_batch){0};
}

static void release_batch(struct host_pass *pass)
{
    while (pass->batch_count)
        release_host(&pass->batch[--pass->batch_count]);
}

static void load_and_map(void *context)
{
    struct host_in_batch *each = context;
    const struct host_pass *pass = each->pass;
    if (!each->member->host) {
        /* A request that names a few hosts is likely to be followed by more about them, as tiles are. */
        each->loan = host_provider_lend(pass->selection->session->host_provider, each->member->number,
                                        pass->selection->hosts.count < FLEET_MIN_HOSTS ? RETAIN_ALWAYS : RETAIN_NEVER);
        each->member->host = each->loan.host;
    }
    each->scratch = pool_new(pass->pool);
    each->one = selection_of_member(each->scratch, pass->selection, each->member);
    if (pass->visitor->map)
        each->part = pass->visitor->map(pass->visitor->context, each->scratch, &each->one);
    each->is_mapped = true;
}

static void map_host(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct host_pass *pass = context;
    struct error err;
    if (!guard_run(load_and_map, &pass->batch[index], &err) && (err.code != ERR_NO_MEMORY || pass->batch_count == 1))
        fail_with(&err);
}

static bool pass_is_done(const struct host_pass *pass)
{
    return pass->next_place == pass->selection->hosts.count || (pass->visitor->is_done && *pass->visitor->is_done);
}

static void add_batch(struct host_pass *pass)
{
    for (struct host_in_batch *each = pass->batch; each < pass->batch + pass->batch_count && !pass_is_done(pass);
         each++, pass->next_place++) {
        pass->visitor->add(pass->visitor->context, each->scratch, &each->one, each->part);
        if (each->loan.pool)
            pass->bytes_per_file_byte = MAX(pass->bytes_per_file_byte, (double)host_cache_peak_bytes(each->loan.entry) /
                                                                           file_bytes(pass, each->member));
        release_host(each);
    }
}

static void run_pass(void *context)
{
    struct host_pass *pass = context;
    while (!pass_is_done(pass)) {
        plan_batch(pass);
        parallel_for(pass->batch_count, map_host, pass);
        bool has_fitted = true;
        for (size_t i = 0; i < pass->batch_count; i++)
            has_fitted &= pass->batch[i].is_mapped;
        if (has_fitted)
            add_batch(pass);
        pass->is_one_by_one |= !has_fitted;
        release_batch(pass);
    }
}

void hosts_visit(struct pool *pool, const struct selection *selection, const struct host_visitor *visitor)
{
    struct selection wanted = *selection;
    memset(&wanted.hosts, 0, sizeof wanted.hosts);
    VEC_EACH (member, selection->hosts)
        if (!visitor->wants || visitor->wants(member_info(*member)))
            VEC_PUSH(pool, wanted.hosts, *member);
    struct host_pass pass = {.pool = pool, .selection = &wanted, .visitor = visitor};
    struct error err;
    bool is_done = guard_run(run_pass, &pass, &err);
    release_batch(&pass);
    pool_release(pool, wanted.hosts.items);
    if (!is_done)
        fail_with(&err);
}

const struct host *member_hold(const struct session *session, const struct session_host *member)
{
    if (!member->host)
        ((struct session_host *)member)->host =
            host_provider_lend(session->host_provider, member->number, RETAIN_ALWAYS).host;
    return member->host;
}

static void forget_host(void *object)
{
    (*(struct session_host **)object)->host = NULL;
}

struct pool *member_borrow(struct pool *pool, const struct session *session, const struct session_host *member)
{
    if (member->host)
        return pool_new(pool);
    struct host_loan loan = host_provider_lend(session->host_provider, member->number, RETAIN_NEVER);
    struct session_host **borrower = pool_defer(loan.pool, sizeof(struct session_host *), forget_host);
    *borrower = (struct session_host *)member;
    (*borrower)->host = loan.host;
    return loan.pool;
}
