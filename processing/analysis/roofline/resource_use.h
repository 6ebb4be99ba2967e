/* resource_use.h - how long some ops keep one resource busy, such as the matrix units or the memory's bandwidth.
 *
 * An op needs the resource for its work divided by the ceiling, but cannot have used it for longer than the op ran. An
 * op that is faster did less than its cost says: a cache served its bytes, or Winograd's method saved FLOPs. Such an op
 * counts as using all of the resource, which is an upper bound, and so no share passes 1. */
#pragma once

#include <math.h>

#include "processing/analysis/ceilings/ceiling_set.h"

/* A zeroed struct is empty. */
struct resource_use {
    double work, upper_bound_work; /* FLOPs or bytes: all, and those of ops whose cost is an upper bound */
    double seconds;
    double capped_seconds;        /* the part of `seconds` in ops that were faster than the ceiling */
    double upper_ceiling_seconds; /* the part of `seconds` that rests on a ceiling that is an upper bound */
    bool lacks_ceiling;           /* some work had no ceiling, and is not in `seconds` */
};

/* Adds work that was done within `available_s`, and returns the seconds for which the work kept the resource busy. */
HOT_INLINE double resource_use_add(struct resource_use *use, double work, bool is_upper_bound,
                                   const struct ceiling *ceiling, double available_s)
{
    if (!(work > 0))
        return 0;
    use->work += work;
    use->upper_bound_work += is_upper_bound ? work : 0;
    double seconds = work / ceiling->value;
    if (isnan(seconds)) {
        use->lacks_ceiling = true;
        return 0;
    }
    if (seconds > available_s) {
        seconds = available_s;
        use->capped_seconds += seconds;
    }
    use->seconds += seconds;
    use->upper_ceiling_seconds += ceiling->is_upper_bound ? seconds : 0;
    return seconds;
}

/* The names of a reply's fields that are only bounds. A field in both lists may be off in either direction. */
struct bounded_fields {
    text_list at_most, at_least;
};

/* Lists the resource's rate and its share of the ceiling, as far as they are bounds. `known_share` is the share of the
 * time in ops whose use of the resource is known. A name is NULL if the field is null. */
void resource_use_list_bounds(struct pool *pool, const struct resource_use *use, double known_share,
                              const char *rate_name, const char *share_name, struct bounded_fields *fields);
