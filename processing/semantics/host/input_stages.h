/* input_stages.h - what the name of a stage of an input pipeline means. */
#pragma once

#include "processing/base/text.h"
#include "processing/semantics/fact.h"

enum input_pipeline { PIPELINE_USER_CODE, PIPELINE_TF_DATA, PIPELINE_DATA_LOADER, PIPELINE_GRAIN };

enum input_pipeline input_pipeline_from_stage(struct event_texts stage);

/* The name under which a stage is listed. Grain names its events after classes, so two maps would look alike; its
 * description of the stage tells them apart. The result is one of the stage's own texts. */
const char *input_stage_name(struct event_texts stage);

const char *input_pipeline_name(enum input_pipeline pipeline);

/* Whether this is TensorFlow's op that takes the next batch. The step waits for that op on whichever thread it runs. */
bool input_stage_takes_next_batch(const char *name);

/* Whether a stage, by its input_stage_name(), spends its self time waiting for a stage on another thread. */
bool input_stage_only_waits(const char *name);

/* Whether a thread with this name belongs to tf.data, so that every op on the thread prepares input. */
bool thread_only_loads_input(const char *thread_name);
