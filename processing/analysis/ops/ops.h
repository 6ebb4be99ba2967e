/* ops.h - time by op, category, program, scope or source line. Each host is summed alone, then merged. */
#pragma once

#include "processing/analysis/ops/site_totals.h"

enum op_group { GROUP_OP, GROUP_CATEGORY, GROUP_MODULE, GROUP_SCOPE, GROUP_SOURCE };

/* Texts are "" where unknown or where the row's ops differ. */
struct op_row {
    const char *name, *program_id, *module, *category, *scope, *source;
    enum activity activity;
    int64_t count;
    wide_t total_ps, self_ps, mean_ps, p50_ps, p99_ps, rematerialized_ps;
    double share, flops, matrix_flops, bytes; /* of all runs, even those that did no work on a device */
    const char *flops_source, *bytes_source;  /* of the costliest op that has them, or NULL */
    struct rating rating;
    struct grade grade;
    const struct site_total *best_known; /* the costliest with a known cost, or else `costliest` */
    const struct site_total *costliest;
};

struct op_table {
    VEC(struct op_row) rows; /* by self time, greatest first */
    wide_t self_ps;
};

struct op_table ops_group(struct pool *pool, site_totals totals, enum op_group group);

/* Sets the mean and the percentiles from the durations of the row's runs, which it reorders. */
void op_row_set_durations(struct op_row *row, int64_t *durations_ps, size_t count);

/* Equal for the sites of one row of GROUP_OP. */
static inline uint64_t op_key(const char *name, const char *program_id)
{
    return hash_text(name, hash_text(program_id, 0));
}

/* Sentences on the time that could not be credited to an op. */
void ops_add_notes(struct pool *pool, site_totals totals, text_list *notes);

/* "jit_f(123)", or a name for ops outside any program. */
const char *site_program_name(struct pool *pool, const struct op_site *site);

/* An op's name for a sentence. A compiler's name says little, so what the framework calls it and its source line
 * follow: "fusion.3 (dot_general, model.py:12)". */
const char *op_row_title(struct pool *pool, const struct op_row *op);
