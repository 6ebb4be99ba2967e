/* inference_phases.h - the prefills and decodes of inference, found by the names of programs or annotations. */
#pragma once

#include "processing/analysis/compare/step_series.h"
#include "processing/model/run_settings.h"
#include "processing/model/selection.h"

/* Fills and summarises both series, which must be zeroed. A series stays empty if its phase is not found. `settings`
 * give the words to look for, and the warm-up. */
void measure_inference_phases(struct pool *pool, struct pool *scratch, const struct selection *selection,
                              const struct run_settings *settings, struct step_series *prefill,
                              struct step_series *decode, text_list *notes);
