#include "processing/analysis/roofline/resource_use.h"

/* A figure counts as exact if no more than this share of it is in doubt. */
#define NEGLIGIBLE_SHARE 0.005

void resource_use_list_bounds(struct pool *pool, const struct resource_use *use, double known_share,
                              const char *rate_name, const char *share_name, struct bounded_fields *fields)
{
    bool may_be_less = use->upper_bound_work > NEGLIGIBLE_SHARE * use->work;
    bool may_be_more = known_share < 1 - NEGLIGIBLE_SHARE;
    if (rate_name && may_be_less)
        VEC_PUSH(pool, fields->at_most, rate_name);
    if (rate_name && may_be_more)
        VEC_PUSH(pool, fields->at_least, rate_name);
    if (share_name && (may_be_less || use->capped_seconds > NEGLIGIBLE_SHARE * use->seconds))
        VEC_PUSH(pool, fields->at_most, share_name);
    if (share_name &&
        (may_be_more || use->lacks_ceiling || use->upper_ceiling_seconds > NEGLIGIBLE_SHARE * use->seconds))
        VEC_PUSH(pool, fields->at_least, share_name);
}
