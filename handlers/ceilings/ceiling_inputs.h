/* ceiling_inputs.h - the parameters that change ceilings, and the `ceilings` object of an answer. */
#pragma once

#include "handlers/request.h"
#include "processing/analysis/ceilings/ceilings.h"

/* For the row of every route that calls request_ceiling_inputs(). */
#define CEILING_PARAMETERS " chip peak roof"

/* The command line's flags, the request's parameters over them, and the reports. It reads files, so call it once. */
const struct ceiling_inputs *request_ceiling_inputs(const struct request *request);

/* Each fails with ERR_BAD_REQUEST, naming `where`. Peaks are written "bf16:900T,hbm:3.1e12". */
void parse_peaks(struct pool *pool, struct ceiling_inputs *inputs, const char *text, const char *where);
void parse_chip(struct pool *pool, struct ceiling_inputs *inputs, const char *text, const char *where);

/* Writes the member `ceilings`. `flops_per_s` is for the dense type `main`, or with CEILING_NONE for the device's own.
 */
void write_ceilings(struct buffer *out, const struct ceilings *ceilings, enum ceiling_kind main);
