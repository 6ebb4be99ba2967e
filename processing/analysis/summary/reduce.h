/* reduce.h - a question about many hosts: each is mapped to a digest, and the digests are merged in the hosts' order.
 *
 * A digest is plain data about one host, in that host's time, and depends on no other host. It is computed from the
 * loaded host or read from its summary, and the code that merges cannot tell which. That code may not follow
 * `member->host`, which is NULL for a host that is not loaded; member_outline() serves instead. */
#pragma once

#include "processing/analysis/scope.h"
#include "processing/base/codec.h"

struct host_work;

struct digest_type {
    const char *name;
    size_t size;
    /* Fills a zeroed digest, which lives in `work->pool`. */
    void (*map)(struct host_work *work, void *digest);
    /* The digest may point to the devices of `outline`. */
    void (*code)(struct codec *codec, const struct host *outline, void *digest);
};

enum { MOST_DIGESTS = 32 };

/* One loaded host, and the digests made of it so far. One thread at a time. */
struct host_work {
    struct pool *pool;
    const struct session_host *member;
    struct scope scope; /* of this host alone */
    bool uses_kept;     /* the scope is the whole host */
    size_t count;
    struct {
        const struct digest_type *type;
        void *value;
    } digests[MOST_DIGESTS];
};

struct host_work *work_new(struct pool *pool, const struct scope *scope, const struct session_host *member);
/* It is mapped on first use. */
const void *work_digest(struct host_work *work, const struct digest_type *type);
/* NULL unless it has been mapped. */
const void *work_peek(const struct host_work *work, const struct digest_type *type);

/* One request's way to the digests of a scope's hosts. One thread at a time. */
struct reduction {
    struct pool *pool;
    const struct scope *scope;
    struct digest_source *sources; /* by place in the scope */
    bool has_one_question;         /* so a host that must be loaded is mapped to only that digest */
};

struct reduction *reduction_new(struct pool *pool, const struct scope *scope);

/* Returns whether it keeps a pointer into the digest. If not, one that was read is freed. */
typedef bool reduce_fn(void *context, size_t place, const void *digest);

/* Calls `add` on this thread for each host, with its place in the scope. Only a few digests are read at a time. */
void reduce_hosts(struct reduction *reduction, const struct digest_type *type, reduce_fn *add, void *context);

/* Maps kept digests side by side, ahead of their use, since one alone may not fill the cores. */
void reduction_prepare(const struct reduction *reduction, const struct digest_type *const *types, size_t count);

/* That of one host. It lasts as long as the reduction. */
const void *reduction_digest(struct reduction *reduction, size_t place, const struct digest_type *type);

static inline const struct session_host *reduction_member(const struct reduction *reduction, size_t place)
{
    return reduction->scope->hosts.items[place];
}

static inline void code_time(struct codec *codec, int64_t *time_ps)
{
    code_integer(codec, time_ps, -3 * TIME_LIMIT_PS, 3 * TIME_LIMIT_PS);
}

static inline void code_window(struct codec *codec, struct window *window)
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
