/* served_phases.h - the prefills, decodes and token rates of a run whose engine marks its iterations. They take the
 * place of what inference_phases.h finds by name, and of the settings that count tokens. */
#pragma once

#include "processing/analysis/compare/step_series.h"
#include "processing/analysis/serving/iteration_rows.h"
#include "processing/model/run_settings.h"

/* Returns the phase whose steps stand for the run, since a mean over several phases would only reflect their mix. That
 * is `preferred` if the run has it, and else decode, mixed or prefill. Returns SERVING_ALL if the run's steps are not
 * iterations of known phases. */
enum serving_phase served_main_phase(const struct iteration_table *iterations, enum serving_phase preferred);

/* Narrows the selection of `iterations` to `phase`, unless that would leave out none of them. */
struct selection served_selection(struct selection selection, const struct iteration_table *iterations,
                                  enum serving_phase phase);

/* Of all replicas together; NaN where the capture does not tell. */
struct served_tokens {
    double per_s;                 /* the decode tokens over all the time, or the prefill tokens if that is selected */
    double in_prefill, in_decode; /* the means of the two series */
};

/* Replaces each of the two series, unless no engine is recognised or the settings name that phase. */
struct served_tokens served_phases_measure(struct pool *pool, const struct iteration_table *iterations,
                                           enum serving_phase selected, const struct run_settings *settings,
                                           struct step_series *prefill, struct step_series *decode);
