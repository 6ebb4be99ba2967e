/* aggregator.h - computes aggregates: small, plain answers about one host, which can be merged across many.
 *
 * An aggregate is in its host's own time, and depends on no other host and on no setting of the request but its
 * selection. It is therefore safe to cache with the host and to store in the host's summary (summary.h). reduce.h
 * merges the aggregates of a session. */
#pragma once

#include "processing/aggregate/host_info.h"
#include "processing/base/codec.h"
#include "processing/model/selection.h"

struct aggregator;

struct host_aggregate_type {
    const char *name; /* unique; it identifies the aggregate's section in a summary */
    size_t size;
    /* Fills a zeroed aggregate from the loaded host. Whatever it allocates goes in `aggregator->pool`. */
    void (*map)(struct aggregator *aggregator, void *aggregate);
    /* Writes the aggregate to a summary or reads it back. The aggregate may point to the devices of `info`. */
    void (*code)(struct codec *codec, const struct host_info *info, void *aggregate);
    /* Whether the aggregate of a whole host stays in memory with that host, so that pages share it. Set this if `map`
     * takes a pass over the events, its result is small beside them, and it leaves little else in the pool. */
    bool is_cached;
};

enum { MAX_AGGREGATES = 32 };

/* One loaded host, and the aggregates that have been computed from it so far. Only one thread at a time may use it. */
struct aggregator {
    struct pool *pool;
    const struct session_host *member;
    struct selection selection; /* narrowed to this host */
    bool uses_cache;            /* the selection is the whole host, so cached aggregates apply */
    size_t count;
    struct {
        const struct host_aggregate_type *type;
        void *value;
    } aggregates[MAX_AGGREGATES];
};

struct aggregator *aggregator_new(struct pool *pool, const struct selection *selection,
                                  const struct session_host *member);

/* An aggregator for a host that belongs to no session. Its member has no name and no clock offset. */
struct aggregator *aggregator_for_whole_host(struct pool *pool, const struct host *host);

/* Returns the aggregate, and computes it on first use. One aggregate's `map` may ask for another. */
const void *aggregator_get(struct aggregator *aggregator, const struct host_aggregate_type *type);

/* Returns the aggregate only if this aggregator has already computed it, and otherwise NULL. */
const void *aggregator_peek(const struct aggregator *aggregator, const struct host_aggregate_type *type);

/* Returns the cached aggregate of a whole host, and computes it on first use. Returns NULL unless the type `is_cached`.
 * Any thread may call this. */
const void *aggregate_cache_get(const struct host *host, const struct host_aggregate_type *type);

/* The functions below code the kinds of number that many aggregates hold, with ranges that keep merging them safe. */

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
