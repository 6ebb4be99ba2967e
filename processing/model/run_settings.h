/* run_settings.h - facts about a run that its profile cannot know, and how the run's steps are to be counted.
 * They come from request parameters, or from files that read/settings/ parses. */
#pragma once

#include "processing/model/host.h"

#define RUN_SETTINGS_FILE "ridgeline.ini"

/* The keys of the settings, separated by spaces, for help texts and lists of parameters. */
#define RUN_SETTING_NAMES                                                                                              \
    "workload hardware label prefill decode compiler_commit driver instance_type warmup target_steps tokens_per_step " \
    "samples_per_step prefill_tokens decode_tokens price_per_hour watts"

enum run_text {
    RUN_WORKLOAD,
    RUN_HARDWARE,
    RUN_LABEL,
    RUN_PREFILL,
    RUN_DECODE,
    RUN_COMPILER_COMMIT,
    RUN_DRIVER,
    RUN_INSTANCE_TYPE,
    RUN_TEXT_COUNT
};

enum run_number {
    RUN_WARMUP,
    RUN_TARGET_STEPS,
    RUN_TOKENS_PER_STEP,
    RUN_SAMPLES_PER_STEP,
    RUN_PREFILL_TOKENS,
    RUN_DECODE_TOKENS,
    RUN_PRICE_PER_HOUR,
    RUN_WATTS,
    RUN_NUMBER_COUNT
};

struct run_settings {
    const char *texts[RUN_TEXT_COUNT]; /* "" where not given */
    double numbers[RUN_NUMBER_COUNT];  /* NaN where not given */
    property_list extras;              /* given as env.NAME */
    struct markers markers;            /* only from files: a request's markers are parameters of its session */
};

struct run_settings run_settings_none(void);
