#include "processing/analysis/ceilings/roof.h"

#include "processing/semantics/data_type.h"

/* An op whose ideal time is shorter cannot fill the device: a launch, with filling and draining, takes about this long.
 */
#define SMALL_PS 2e6
/* The largest cache in front of any listed device's memory: that of the MI300X. */
#define CACHE_BYTES (256.0 * 1024 * 1024)
/* No listed device does more 16-bit FLOPs than this in the time that it moves a byte. */
#define MAX_RIDGE 700
/* A ceiling that is an upper bound is at most this many times too high. The H20 has a seventh of its architecture's
 * matrix rate, and the smallest partition of a GPU an eighth of its bandwidth. */
#define MAX_OVERRATING 8

static double ceiling_of(const struct ceilings *ceilings, enum ceiling_kind kind)
{
    return ceilings->used[kind].value;
}

/* Outside matrix products, a GPU does arithmetic at its FP32 rate whatever the type. */
static enum ceiling_kind arithmetic_ceiling(const struct ceilings *ceilings, const struct cost *cost)
{
    enum ceiling_kind own = data_type_ceiling(data_type_from_name(cost->data_type));
    if (cost->at_main_rate)
        return ceilings_compute_kind(ceilings, CEILING_NONE);
    if (cost->matrix_flops > 0)
        return own == CEILING_NONE && !ceilings->is_tpu ? CEILING_NONE : ceilings_compute_kind(ceilings, own);
    enum ceiling_kind vector = ceilings_compute_kind(ceilings, own == CEILING_FP64 ? own : CEILING_FP32);
    return isnan(ceiling_of(ceilings, vector)) ? ceilings_compute_kind(ceilings, CEILING_NONE) : vector;
}

static double time_ps_at_rate(double amount, double rate)
{
    return amount == 0 ? 0 : 1e12 * amount / rate;
}

enum ceiling_kind roof_arithmetic_kind(const struct ceilings *ceilings, const struct cost *cost, double time_ps)
{
    enum ceiling_kind kind = arithmetic_ceiling(ceilings, cost);
    /* Not every kernel that rounds FP32 to TF32 says so in its name, but only such a kernel can beat the FP32 ceiling.
     */
    bool rounds = kind == CEILING_FP32 && cost->matrix_flops > 0 &&
                  time_ps_at_rate(cost->flops, ceiling_of(ceilings, kind)) > time_ps &&
                  ceiling_of(ceilings, CEILING_TF32) > ceiling_of(ceilings, kind);
    return rounds ? CEILING_TF32 : kind;
}

/* A copy between two GPUs has no group, and stays inside a node. */
struct ceiling roof_link_ceiling(const struct ceilings *ceilings, const struct cost *cost)
{
    return ceilings_link(ceilings,
                         cost->group_size > 0 ? ceilings_reach_of_group(ceilings, cost->group_size) : REACH_ONE_NODE);
}

/* On-chip memories read and write at the same time, so their two rates add. fmax() skips a memory without a ceiling. */
static double memory_time_ps(const struct ceilings *ceilings, const struct cost *cost)
{
    double main_ps = time_ps_at_rate(cost->level_bytes[LEVEL_MAIN], ceiling_of(ceilings, CEILING_HBM));
    double vmem_ps = time_ps_at_rate(cost->level_bytes[LEVEL_VMEM], ceiling_of(ceilings, CEILING_VMEM_READ) +
                                                                        ceiling_of(ceilings, CEILING_VMEM_WRITE));
    double cmem_ps = time_ps_at_rate(cost->level_bytes[LEVEL_CMEM], ceiling_of(ceilings, CEILING_CMEM_READ) +
                                                                        ceiling_of(ceilings, CEILING_CMEM_WRITE));
    return isnan(main_ps) ? NAN : fmax(main_ps, fmax(vmem_ps, cmem_ps));
}

/* Marks a limit whose ideal time could be longer because a ceiling is only an upper bound. If the real ceiling could
 * also change what bounds the op, the bound becomes unknown. */
static void allow_for_lower_ceilings(const struct ceilings *ceilings, const struct cost *cost, double compute_ps,
                                     double memory_ps, struct roof_limit *limit)
{
    bool doubts_compute = limit->kind != CEILING_NONE && ceilings->used[limit->kind].is_upper_bound;
    double most_compute_ps = compute_ps * (doubts_compute && cost->matrix_flops > 0 ? MAX_OVERRATING : 1);
    double most_memory_ps = memory_ps * (ceilings->used[CEILING_HBM].is_upper_bound ? MAX_OVERRATING : 1);
    double most_ps = fmax(most_compute_ps, most_memory_ps);
    if (most_ps > limit->ideal_ps || (doubts_compute && limit->bound == BOUND_COMPUTE))
        limit->upper_bounds |= UPPER_BOUND_CEILING;
    if (limit->bound == BOUND_SMALL    ? most_ps >= SMALL_PS
        : limit->bound == BOUND_MEMORY ? most_compute_ps > limit->ideal_ps
                                       : most_memory_ps > limit->ideal_ps)
        limit->bound = BOUND_UNKNOWN;
    /* An op on one of several CPU devices may have had only a part of the processor. */
    if (ceilings->sharers > 1)
        limit->upper_bounds |= UPPER_BOUND_CEILING;
}

/* The limit on one run of an op that does not communicate. */
static struct roof_limit local_limit(const struct ceilings *ceilings, const struct cost *cost, double time_ps)
{
    struct roof_limit limit = ROOF_LIMIT_NONE;
    limit.kind = roof_arithmetic_kind(ceilings, cost, time_ps);
    double compute_ps =
        time_ps_at_rate(cost->flops, limit.kind == CEILING_NONE ? NAN : ceiling_of(ceilings, limit.kind));
    double memory_ps = memory_time_ps(ceilings, cost);
    /* A matrix product needs a known arithmetic ceiling, and any other op needs a known memory ceiling. */
    if (isnan(cost->matrix_flops > 0 ? compute_ps : memory_ps))
        return limit;
    /* An estimate of arithmetic alone cannot rate a product that memory may well limit. */
    if (isnan(memory_ps) && limit.kind != CEILING_NONE && ceilings->used[limit.kind].origin == ORIGIN_ESTIMATE &&
        cost->flops < MAX_RIDGE * cost->bytes)
        return limit;
    limit.ideal_ps = fmax(compute_ps, memory_ps);
    /* An op that stays in a memory without a ceiling has no ideal time, rather than a tiny one. */
    if (cost->level_bytes[LEVEL_VMEM] + cost->level_bytes[LEVEL_CMEM] > cost->level_bytes[LEVEL_MAIN] &&
        isnan(ceiling_of(ceilings, CEILING_VMEM_READ)) && !(cost->matrix_flops > 0))
        return (struct roof_limit){NAN, BOUND_UNKNOWN, EXCESS_NONE, limit.kind, 0};
    limit.bound = limit.ideal_ps < SMALL_PS && cost->phase == ASYNC_WHOLE ? BOUND_SMALL
                  : compute_ps > 0 && limit.ideal_ps == compute_ps        ? BOUND_COMPUTE
                                                                          : BOUND_MEMORY;
    allow_for_lower_ceilings(ceilings, cost, compute_ps, memory_ps, &limit);
    if (limit.ideal_ps == memory_ps && !ceilings->is_tpu && cost->bytes <= CACHE_BYTES)
        limit.excess = EXCESS_CACHE;
    else if (limit.ideal_ps == compute_ps && cost->convolves)
        limit.excess = EXCESS_ALGORITHM;
    return limit;
}

struct roof_limit roof_limit_of(const struct ceilings *ceilings, const struct cost *cost, enum activity activity,
                                double runs, double time_ps)
{
    struct roof_limit limit = ROOF_LIMIT_NONE;
    if (!(runs > 0 && time_ps > 0) || activity == ACTIVITY_CONTROL || cost->phase == ASYNC_START)
        return limit;
    if (activity == ACTIVITY_COMMUNICATION || cost->link_bytes > 0) {
        limit.bound = BOUND_COMMUNICATION;
        struct ceiling link = roof_link_ceiling(ceilings, cost);
        limit.ideal_ps = cost->link_bytes > 0 ? time_ps_at_rate(cost->link_bytes, link.value) : NAN;
        limit.upper_bounds = link.is_upper_bound && !isnan(limit.ideal_ps) ? UPPER_BOUND_CEILING : 0;
    } else if (cost->crosses_host) {
        limit.bound = BOUND_HOST;
        limit.ideal_ps =
            time_ps_at_rate(cost->level_bytes[LEVEL_HOST], fmax(ceiling_of(ceilings, CEILING_HOST_TO_DEVICE),
                                                                ceiling_of(ceilings, CEILING_DEVICE_TO_HOST)));
    } else if (cost_is_known(cost)) {
        limit = local_limit(ceilings, cost, time_ps / runs);
    }
    limit.ideal_ps *= runs;
    limit.upper_bounds |= cost->is_upper_bound ? UPPER_BOUND_COST : 0;
    if (!(limit.ideal_ps > time_ps)) {
        limit.excess = EXCESS_NONE;
    } else if (cost->phase == ASYNC_DONE) {
        limit.excess = EXCESS_OVERLAP;
        limit.ideal_ps = NAN;
    } else if (!limit.excess) {
        limit.excess = EXCESS_CEILING;
    }
    return limit;
}

void rating_add(struct rating *rating, const struct cost *cost, struct roof_limit limit, double runs, double time_ps)
{
    rating->bound_ps[limit.bound] += time_ps;
    rating->upper_bounds |= limit.upper_bounds | (cost->is_upper_bound ? UPPER_BOUND_COST : 0);
    if (!(runs > 0 && time_ps > 0) || cost->phase == ASYNC_START)
        return;
    add_known(&rating->flops, runs * cost->flops);
    add_known(&rating->matrix_flops, runs * cost->matrix_flops);
    add_known(&rating->bytes, runs * cost->bytes);
    add_known(&rating->link_bytes, runs * cost->link_bytes);
    for (int level = 0; level < MEMORY_LEVELS; level++)
        add_known(&rating->level_bytes[level], runs * cost->level_bytes[level]);
    rating->excess = MAX(rating->excess, limit.excess);
    if (limit.excess == EXCESS_OVERLAP)
        add_known(&rating->lost_ps, 0);
    /* The wait for a transfer gives a rate only if the wait lasted at least the transfer's ideal time. */
    bool is_timed = cost->phase != ASYNC_DONE || !isnan(limit.ideal_ps);
    if (is_timed && !isnan(cost->flops)) {
        rating->flops_ps += time_ps;
        rating->timed_flops += runs * cost->flops;
    }
    if (is_timed && !isnan(cost->bytes)) {
        rating->bytes_ps += time_ps;
        rating->timed_bytes += runs * cost->bytes;
        rating->timed_main_bytes += runs * cost->level_bytes[LEVEL_MAIN];
    }
    if (isnan(limit.ideal_ps))
        return;
    rating->rated_ps += time_ps;
    add_known(&rating->ideal_ps, limit.ideal_ps);
    add_known(&rating->lost_ps, fmax(0, time_ps - limit.ideal_ps));
}

static wide_t round_time(double ps)
{
    return ps < 1e30 ? (wide_t)round(ps) : TIME_UNKNOWN;
}

static double ratio(double amount, double of)
{
    return of > 0 ? amount / of : NAN;
}

enum bound rating_bound(const struct rating *rating)
{
    enum bound most = BOUND_COMPUTE;
    for (enum bound each = BOUND_COMPUTE; each < BOUND_COUNT; each++)
        most = rating->bound_ps[each] > rating->bound_ps[most] ? each : most;
    return rating->bound_ps[most] > rating->bound_ps[BOUND_UNKNOWN] / 2 ? most : BOUND_UNKNOWN;
}

struct roof_metrics rating_metrics(const struct rating *rating)
{
    static const char *const excesses[] = {NULL, "overlap", "cache", "algorithm", "ceiling"};
    double share = ratio(rating->ideal_ps, rating->rated_ps);
    bool is_above = share > 1 || (rating->excess == EXCESS_OVERLAP && rating->rated_ps == 0);
    return (struct roof_metrics){round_time(rating->ideal_ps),
                                 round_time(rating->lost_ps),
                                 share,
                                 ratio(rating->flops, rating->level_bytes[LEVEL_MAIN]),
                                 ratio(1e12 * rating->timed_flops, rating->flops_ps),
                                 ratio(1e12 * rating->timed_bytes, rating->bytes_ps),
                                 ratio(1e12 * rating->timed_main_bytes, rating->bytes_ps),
                                 bound_name(rating_bound(rating)),
                                 is_above ? excesses[rating->excess] : NULL,
                                 upper_bounds_name(rating->upper_bounds)};
}

static const struct {
    const char *name, *phrase, *remedy;
} bounds[BOUND_COUNT] = {
    [BOUND_COMPUTE] = {"compute", "compute-bound",
                       "Use a narrower data type if the device is faster at it, or do less arithmetic."},
    [BOUND_MEMORY] = {"memory", "memory-bound",
                      "Move fewer bytes: fuse neighbouring ops, store narrower types, avoid layout changes, or raise "
                      "the batch size so that each weight is used more often."},
    [BOUND_COMMUNICATION] = {"communication", "communication-bound",
                             "Overlap it with compute, shard so that less is sent, merge small messages, and look for "
                             "a device that arrives late."},
    [BOUND_HOST] = {"host_transfer", "host-transfer-bound",
                    "Keep the data on the device, or copy it ahead of time, beside the compute."},
    [BOUND_SMALL] = {"too_small", "too small to fill the device",
                     "Give each op more work: raise the batch size, or fuse small ops with a compiler."},
};

const char *upper_bounds_name(unsigned upper_bounds)
{
    static const char *const names[] = {NULL, "cost", "ceiling", "both"};
    return names[upper_bounds];
}

const char *bound_name(enum bound bound)
{
    return bounds[bound].name;
}

const char *bound_phrase(enum bound bound)
{
    return bounds[bound].phrase;
}

const char *bound_remedy(enum bound bound)
{
    return bounds[bound].remedy;
}
