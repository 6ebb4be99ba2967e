/* reduce.h - a question about many hosts: each is mapped to an aggregate, and the aggregates are merged in the hosts'
 * order.
 *
 * An aggregate is plain data about one host, in that host's time, and depends on no other host. It is computed from the
 * loaded host or read from its summary, and the code that merges cannot tell which. That code may not follow
 * `member->host`, which is NULL for a host that is not loaded; member_info() serves instead. */
#pragma once

#include "processing/aggregate/host_info.h"
#include "processing/base/codec.h"
#include "processing/model/selection.h"

struct aggregator;

struct host_aggregate_type {
    const char *name;
    size_t size;
    /* Fills a zeroed aggregate, which lives in `work->pool`. */
    void (*map)(struct aggregator *aggregator, void *aggregate);
    /* The aggregate may point to the devices of `info`. */
    void (*code)(struct codec *codec, const struct host_info *info, void *aggregate);
    bool is_cached;
};

enum { MAX_AGGREGATES = 32 };

/* One loaded host, and the aggregates made of it so far. One thread at a time. */
struct aggregator {
    struct pool *pool;
    const struct session_host *member;
    struct selection selection; /* of this host alone */
    bool uses_cache;            /* the scope is the whole host */
    size_t count;
    struct {
        const struct host_aggregate_type *type;
        void *value;
    } aggregates[MAX_AGGREGATES];
};

struct aggregator *aggregator_new(struct pool *pool, const struct selection *selection,
                                  const struct session_host *member);
struct aggregator *aggregator_for_whole_host(struct pool *pool, const struct host *host);
/* It is mapped on first use. */
const void *aggregator_get(struct aggregator *aggregator, const struct host_aggregate_type *type);
/* NULL unless it has been mapped. */
const void *aggregator_peek(const struct aggregator *aggregator, const struct host_aggregate_type *type);

/* One request's way to the aggregates of a scope's hosts. One thread at a time. */
struct reduction {
    struct pool *pool;
    const struct selection *selection;
    struct aggregate_source *sources; /* by place in the scope */
    bool has_one_question;            /* so a host that must be loaded is mapped to only that aggregate */
};

struct reduction *reduction_new(struct pool *pool, const struct selection *selection);

/* Returns whether it keeps a pointer into the aggregate. If not, one that was read is freed. */
typedef bool reduce_fn(void *context, size_t place, const void *aggregate);

/* Calls `add` on this thread for each host, with its place in the scope. Only a few aggregates are read at a time. */
void reduce_hosts(struct reduction *reduction, const struct host_aggregate_type *type, reduce_fn *add, void *context);

/* Maps kept aggregates side by side, ahead of their use, since one alone may not fill the cores. */
void reduction_prepare(const struct reduction *reduction, const struct host_aggregate_type *const *types, size_t count);

/* That of one host. It lasts as long as the reduction. */
const void *reduction_aggregate(struct reduction *reduction, size_t place, const struct host_aggregate_type *type);

static inline const struct session_host *reduction_member(const struct reduction *reduction, size_t place)
{
    return reduction->selection->hosts.items[place];
}

static inline void code_time(struct codec *codec, int64_t *time_ps)
{
    code_integer(codec, time_ps, -3 * TIME_LIMIT_PS, 3 * TIME_LIMIT_PS);
}

static inline void code_interval(struct codec *codec, struct interval *window)
{
    code_time(codec, &window->start_ps);
    code_time(codec, &window->end_ps);
}

static inline void code_tally(struct codec *codec, int64_t *count)
{
    code_integer(codec, count, 0, (int64_t)1 << 40);
}

/* A count of bytes, operations or runs, or NaN. The limit keeps every product and sum of them finite. */
static inline void code_amount(struct codec *codec, double *amount)
{
    code_double(codec, amount);
    codec_require(codec->out || !(*amount < 0 || *amount > 1e40));
}
