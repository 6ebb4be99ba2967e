#include "processing/analysis/compare/gate.h"

#include "processing/analysis/compare/difference.h"

enum gate gate_of(const struct run_difference *difference, double limit)
{
    /* If all steps are alike, the interval has no width to absorb a rounding error. */
    limit += 1e-12;
    return difference->wall.share_low > limit     ? GATE_FAILED
           : difference->wall.share_high <= limit ? GATE_PASSED
                                                  : GATE_UNDECIDED;
}

const char *gate_name(enum gate gate)
{
    return gate == GATE_FAILED ? "failed" : gate == GATE_PASSED ? "passed" : "undecided";
}

const char *gate_sentence(struct pool *pool, const struct run_difference *difference, double limit)
{
    enum gate gate = gate_of(difference, limit);
    if (gate == GATE_UNDECIDED && isnan(difference->wall.share_low))
        return text_format(pool, "The %g%% gate is undecided: it takes two or more steps in each run.", 100 * limit);
    return text_format(pool, "The %g%% gate %s: the change is %s.%s", 100 * limit,
                       gate == GATE_UNDECIDED ? "is undecided" : gate_name(gate),
                       share_interval_text(pool, difference->wall),
                       gate == GATE_UNDECIDED ? " More steps would narrow that." : "");
}
