/* ceiling_output.h - writes a device's ceilings, and how ops compare with them, as members of the open object. */
#pragma once

#include "processing/analysis/roofline/run_rating.h"
#include "processing/base/json_writer.h"

/* Writes `ceilings`. Its `flops_per_s` is for the data type `main`, or for the device's main type with CEILING_NONE. */
void write_ceilings(struct buffer *out, const struct ceilings *ceilings, enum ceiling_kind main);

/* Writes `ideal_ns`, `lost_ns`, `roof_share`, `bound` and `above_roof`. */
void write_roof_metrics(struct buffer *out, const struct rating *rating);

/* Writes `flops_source`, `bytes_source`, `data_type` and `basis`. */
void write_cost_sources(struct buffer *out, const struct cost *cost);

/* Writes `utilization` and `coverage`. */
void write_run_rating(struct buffer *out, const struct run_rating *run);
