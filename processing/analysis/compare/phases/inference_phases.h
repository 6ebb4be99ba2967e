/* inference_phases.h - the prefills and decodes of inference, found by the names of programs or annotations. */
#pragma once

#include "processing/analysis/compare/step_series.h"
#include "processing/model/run_settings.h"
#include "processing/model/selection.h"

/* Searches one host after another (aggregate/host_visit.h), and keeps nothing that points into a host. */
struct phase_finder;

/* `settings` give the words to look for, and the warm-up. */
struct phase_finder *phase_finder_new(struct pool *scratch, const struct run_settings *settings);

/* Searches the selection's one host, which must be loaded. */
void phase_finder_add_host(struct phase_finder *finder, struct pool *scratch, const struct selection *one);

/* Fills and summarises both series, which must be zeroed. A series stays empty if its phase was not found. */
void phase_finder_finish(const struct phase_finder *finder, struct pool *pool, struct step_series *prefill,
                         struct step_series *decode, text_list *notes);
