/* ceiling_inputs.h - gathers what the user says about a device's ceilings: flags, parameters and benchmark reports. */
#pragma once

#include "handlers/request.h"
#include "processing/analysis/ceilings/ceilings.h"

/* The request's parameters override the command line's flags. This reads files, so call it once in a request. A view
 * that calls it must list CEILINGS_GROUP among its parameters. */
const struct ceiling_inputs *request_ceiling_inputs(const struct request *request);

/* Each fails with ERR_BAD_REQUEST, naming `where`. Peaks are written like "bf16:900T,hbm:3.1e12". */
void parse_peaks(struct pool *pool, struct ceiling_inputs *inputs, const char *text, const char *where);
void parse_chip(struct pool *pool, struct ceiling_inputs *inputs, const char *text, const char *where);
