#include "processing/analysis/scaling/job_identity.h"

#include "processing/semantics/ops/stable_names.h"

/* The compiler fuses the ops of one job a little differently for each shape, so runs need not share all of their ops.
 */
#define LEAST_SHARED_TIME 0.7
#define LEAST_SHARED_OPS 0.5

struct job_identity job_identity_of(struct pool *pool, const char *workload, const char *hardware, site_totals totals)
{
    struct job_identity identity = {.workload = workload, .hardware = hardware};
    struct pool *scratch = pool_new(pool);
    double all_ps = 0;
    VEC_EACH (total, totals) {
        const struct op_site *site = total->site;
        double time_ps = (double)total->activity_ps[ACTIVITY_COMPUTE];
        if (time_ps <= 0)
            continue;
        /* A compiled product may bear the name of a neighbour that was folded into it, such as a transpose. */
        const char *name = site->origin == SITE_HLO && site->cost->matrix_flops > 0
                               ? ""
                               : name_without_number(scratch, *site->framework_op ? site->framework_op : site->name);
        /* An operator has a scope only if stacks were recorded, which does not make it another job. */
        uint64_t key = hash_text(name, site->origin == SITE_HLO ? hash_text(site->scope, 0) : 0);
        size_t number = map_number(pool, &identity.op_numbers, key);
        if (number == identity.ops.count)
            VEC_PUSH(pool, identity.ops, (struct job_op){.key = key});
        identity.ops.items[number].share += time_ps;
        all_ps += time_ps;
    }
    VEC_EACH (op, identity.ops)
        op->share /= all_ps;
    pool_free(scratch);
    return identity;
}

/* Whether `other` has most of the ops of `own`, by their time and by their number. */
static bool has_most_ops(const struct job_identity *own, const struct job_identity *other)
{
    double share = 0, count = 0;
    VEC_EACH (op, own->ops)
        if (map_get(&other->op_numbers, op->key)) {
            share += op->share;
            count++;
        }
    return !own->ops.count || (share >= LEAST_SHARED_TIME && count >= LEAST_SHARED_OPS * (double)own->ops.count);
}

const char *job_identity_mismatch(struct pool *pool, const struct job_identity *own, const struct job_identity *other)
{
    bool state_workloads = *own->workload && *other->workload;
    if (state_workloads && !text_is(own->workload, other->workload))
        return text_format(pool, "It is of another workload, %s.", text_shorten(pool, other->workload, 80));
    if (*own->hardware && *other->hardware && !text_is(own->hardware, other->hardware))
        return text_format(pool, "It ran on other hardware, %s.", text_shorten(pool, other->hardware, 80));
    if (!state_workloads && !(has_most_ops(own, other) && has_most_ops(other, own)))
        return "It runs other ops, so it seems to be another job.";
    return NULL;
}
