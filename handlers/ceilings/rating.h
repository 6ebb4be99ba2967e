/* rating.h - costs and ratings, as several answers give them. Each writes members of the open object. */
#pragma once

#include "handlers/ceilings/ceiling_inputs.h"
#include "processing/analysis/roofline/roofline.h"

/* The columns of a row that has a member `grade`. */
#define GRADE_COLUMNS(row)                                                                                             \
    {"ideal_ns", CELL_TIME, offsetof(row, grade.ideal_ps)}, {"lost_ns", CELL_TIME, offsetof(row, grade.lost_ps)},      \
        {"roof_share", CELL_NUMBER, offsetof(row, grade.roof_share)},                                                  \
        {"bound", CELL_TEXT, offsetof(row, grade.bound)},                                                              \
    {                                                                                                                  \
        "above_roof", CELL_TEXT, offsetof(row, grade.above_roof)                                                       \
    }

void write_grade(struct buffer *out, const struct rating *rating);

/* `flops_source`, `bytes_source`, `data_type` and `basis`. */
void write_cost_sources(struct buffer *out, const struct cost *cost);

/* `utilization` and `coverage`. */
void write_run_rating(struct buffer *out, const struct run_rating *run);
