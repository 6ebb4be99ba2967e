#include "handlers/compare/run_parameters.h"

#define SETTING(name_, type_, meaning_)                                                                                \
    {                                                                                                                  \
        .name = (name_), .type = (type_), .meaning = (meaning_), .group = "settings"                                   \
    }

const struct parameter_spec setting_parameters[RUN_TEXT_COUNT + RUN_NUMBER_COUNT] = {
    SETTING("workload", PARAMETER_TEXT, "What the run does. Runs of one workload are compared with each other."),
    SETTING("hardware", PARAMETER_TEXT, "What the run ran on, in place of the recognised chip."),
    SETTING("label", PARAMETER_TEXT, "The run's name."),
    SETTING("prefill", PARAMETER_LIST, "Other words that mark a prefill, separated by commas."),
    SETTING("decode", PARAMETER_LIST, "Other words that mark a decode, separated by commas."),
    SETTING("compiler_commit", PARAMETER_TEXT, "The compiler's version. It is compared as part of the environment."),
    SETTING("driver", PARAMETER_TEXT, "The driver's version. It is compared as part of the environment."),
    SETTING("instance_type", PARAMETER_TEXT, "The kind of machine. It is compared as part of the environment."),
    SETTING("warmup", PARAMETER_NUMBER, "How many steps to discard at the start. One step is always kept."),
    SETTING("target_steps", PARAMETER_NUMBER, "The length of the job whose time and cost are forecast."),
    SETTING("tokens_per_step", PARAMETER_NUMBER, "The tokens in one step of the whole job."),
    SETTING("samples_per_step", PARAMETER_NUMBER, "The samples in one step of the whole job."),
    SETTING("prefill_tokens", PARAMETER_NUMBER, "The tokens in one prefill, over the batch."),
    SETTING("decode_tokens", PARAMETER_NUMBER, "The tokens in one decode, over the batch."),
    SETTING("price_per_hour", PARAMETER_NUMBER, "The price of all the hardware that does the work."),
    SETTING("watts", PARAMETER_NUMBER, "The power of all that hardware, in place of a power log's."),
};

const struct parameter_spec run_format_parameter = {
    .name = "format",
    .type = PARAMETER_CHOICE,
    .meaning = "`csv` returns only the rows. `text` and `markdown` return a report for people to read.",
    .choices = CHOICES("json", "csv", "text", "markdown"),
};

/* The choices are in the order of enum item_group. */
const struct parameter_spec item_group_parameter = {
    .name = "group",
    .type = PARAMETER_CHOICE,
    .meaning = "What each row stands for. Without it, `text` and `markdown` show every group.",
    .choices = CHOICES("op", "kernel", "scope", "category"),
};

const struct parameter_spec repeats_parameter = {
    .name = "repeats",
    .type = PARAMETER_LIST,
    .meaning = "Further sessions to pool with `session`: ids or names, separated by semicolons.",
};

const struct parameter_spec pool_parameter = {
    .name = "pool",
    .type = PARAMETER_INTEGER,
    .meaning = "0 keeps repeats apart, with a row for each session.",
    .most = 1,
    .fallback = 1,
};

enum run_format request_run_format(const struct request *request)
{
    return (enum run_format)parameter_choice(request, &run_format_parameter);
}

enum item_group request_item_group(const struct request *request)
{
    return (enum item_group)parameter_choice(request, &item_group_parameter);
}
