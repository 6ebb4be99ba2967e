#include "handlers/compare/run_text.h"

#include "handlers/compare/run_parameters.h"
#include "handlers/compare/stack_text.h"
#include "handlers/sharing/redaction.h"
#include "handlers/text_output.h"
#include "handlers/text_units.h"
#include "processing/analysis/compare/efficiency.h"
#include "processing/analysis/compare/gate.h"
#include "processing/analysis/compare/run_rows.h"

enum { WIDTH = 110, LISTED_OPS = 10, LISTED_OTHERS = 5, LISTED_FACTS = 20, NAME_BYTES = 64, RUNS_ACROSS = 4 };

static struct text_writer begin_text(struct request *request)
{
    bool is_markdown = request_run_format(request) == RUN_FORMAT_MARKDOWN;
    request->content_type = is_markdown ? "text/markdown; charset=utf-8" : "text/plain; charset=utf-8";
    return (struct text_writer){.out = &request->body, .is_markdown = is_markdown, .width = WIDTH};
}

/* GitHub refuses a comment of more than 65,536 characters. A user who gives a `limit` gets all that it allows. */
static void end_text(const struct request *request, struct text_writer *writer)
{
    enum { COMMENT_BYTES = 60000 };
    text_finish(writer, parameter_is_given(request, &limit_parameter) ? SIZE_MAX : COMMENT_BYTES);
}

static const char *with_margin(struct pool *pool, struct estimate estimate)
{
    const char *mean = format_if_known(pool, format_time, estimate.mean);
    return isnan(estimate.error) ? mean
                                 : text_format(pool, "%s ± %s", mean, format_time(pool, estimate_margin(estimate)));
}

/* Runs side by side: the rows of enum run_text_row come first, and then those of `number_rows`. */

/* The values that `number_rows` points into. */
struct run_numbers {
    struct run_stats record;
    struct run_efficiency yield;
};

#define AT(member) offsetof(struct run_numbers, member)

static const struct {
    const char *title;
    value_formatter *format;
    size_t offset;
} number_rows[] = {
    {"Median step", format_time, AT(record.steps.wall.median)},
    {"Standard deviation", format_time, AT(record.steps.wall.stddev)},
    {"Spread between repeats", format_time, AT(record.steps.between_ns)},
    {"Median device time", format_time, AT(record.steps.device.median)},
    {"Its standard deviation", format_time, AT(record.steps.device.stddev)},
    {"Devices busy", format_share, AT(yield.busy_share)},
    {"Peak memory", text_size, AT(record.figures[RUN_PEAK_BYTES])},
    {"Planned peak memory", text_size, AT(record.figures[RUN_PLANNED_BYTES])},
    {"FLOP rate of a device", format_flop_rate, AT(record.figures[RUN_FLOPS_PER_S])},
    {"Share of peak FLOP rate", format_share, AT(record.figures[RUN_FLOPS_SHARE])},
    {"Rate of its matmuls", format_flop_rate, AT(record.figures[RUN_MATMUL_FLOPS_PER_S])},
    {"Memory (HBM) bandwidth", format_byte_rate, AT(record.figures[RUN_HBM_BYTES_PER_S])},
    {"Share of peak bandwidth", format_share, AT(record.figures[RUN_BANDWIDTH_SHARE])},
    {"SparseCores busy", format_share, AT(record.figures[RUN_SPARSECORE_SHARE])},
    {"Time to first token", format_time, AT(record.prefill.wall.estimate.mean)},
    {"Prefill tokens/s", format_number, AT(yield.prefill_tokens_per_s)},
    {"Time per decode", format_time, AT(record.decode.wall.estimate.mean)},
    {"Decode tokens/s", format_number, AT(yield.decode_tokens_per_s)},
    {"Tokens/s of a sequence", format_number, AT(yield.sequence_tokens_per_s)},
    {"Tokens/s", format_number, AT(yield.tokens_per_s)},
    {"Tokens/s per watt", format_number, AT(yield.tokens_per_joule)},
    {"Tokens per dollar", format_number, AT(yield.tokens_per_dollar)},
    {"Samples/s", format_number, AT(yield.samples_per_s)},
    {"Samples/s per watt", format_number, AT(yield.samples_per_joule)},
    {"Samples per dollar", format_number, AT(yield.samples_per_dollar)},
    {"Watts", format_number, AT(yield.watts)},
    {"Joules per step", format_number, AT(yield.joules_per_step)},
    {"Price per hour", format_dollars, AT(record.settings.numbers[RUN_PRICE_PER_HOUR])},
    {"Target steps", format_whole, AT(record.settings.numbers[RUN_TARGET_STEPS])},
    {"Time to target", format_time, AT(yield.target_ns)},
    {"Cost to target", format_dollars, AT(yield.target_dollars)},
};

enum run_text_row {
    ROW_WORKLOAD,
    ROW_HARDWARE,
    ROW_STEPS,
    ROW_STEP,
    ROW_DEVICE,
    ROW_CHANGE,
    ROW_QUOTABLE,
    ROW_BOUND,
    ROW_COUNT
};

static const char *const text_row_titles[] = {"Workload",    "Hardware", "Steps kept",   "Step time",
                                              "Device time", "Change",   "Fit to quote", "Bound by"};

static const char *change_text(struct pool *pool, struct change change)
{
    if (isnan(change.share_low))
        return format_if_known(pool, share_text, change.share);
    return text_format(pool, "%s (%s)", share_text(pool, change.share), share_interval_text(pool, change));
}

/* Returns the words that mark a value as a bound. `offset` is the value's in struct run_numbers. */
static const char *bound_words(const struct run_stats *record, size_t offset)
{
    size_t figure = (offset - AT(record.figures)) / sizeof(double);
    if (offset < AT(record.figures) || figure >= RUN_FIGURE_COUNT)
        return "";
    bool is_at_most = record->at_most & FIGURE_BIT(figure), is_at_least = record->at_least & FIGURE_BIT(figure);
    return is_at_most && is_at_least ? "about " : is_at_most ? "at most " : is_at_least ? "at least " : "";
}

static const char *cell_of(struct pool *pool, const struct compared_run *run, size_t row)
{
    const struct run_stats *record = run->record;
    const struct run_numbers column = {*record, run_efficiency_of(record)};
    switch (row) {
    case ROW_WORKLOAD:
        return text_shorten(pool, record->settings.texts[RUN_WORKLOAD], NAME_BYTES);
    case ROW_HARDWARE:
        return record->device_count > 1
                   ? text_format(pool, "%s (%zu devices)", text_shorten(pool, record->hardware, NAME_BYTES),
                                 (size_t)record->device_count)
                   : text_shorten(pool, record->hardware, NAME_BYTES);
    case ROW_STEPS:
        return text_format(pool, "%zu of %zu%s", (size_t)record->steps.counts[STEP_KEPT], record->steps.steps.count,
                           record->repeats.count > 1 ? text_format(pool, " in %zu repeats", record->repeats.count)
                                                     : "");
    case ROW_STEP:
        return with_margin(pool, record->steps.wall.estimate);
    case ROW_DEVICE:
        return with_margin(pool, record->steps.device.estimate);
    case ROW_CHANGE:
        return run->difference ? change_text(pool, run->difference->wall) : "";
    case ROW_QUOTABLE:
        return record->steps.is_quotable ? "yes" : "no";
    case ROW_BOUND:
        return column.yield.bound ? column.yield.bound : "";
    default:
        row -= ROW_COUNT;
        return text_format(pool, "%s%s", bound_words(record, number_rows[row].offset),
                           format_if_known(pool, number_rows[row].format,
                                           *(const double *)((const char *)&column + number_rows[row].offset)));
    }
}

/* Shortens a name at its start, because the end of a path is what tells runs apart. */
static const char *brief_name(const struct text_writer *writer, const char *name)
{
    struct pool *pool = writer->out->pool;
    enum { MOST_BYTES = 36 };
    name = writer->is_markdown ? redact_text(pool, name) : name; /* The end of a path is no longer known for one. */
    size_t size = strlen(name);
    const char *end = name + size - MIN(size, MOST_BYTES);
    while ((*end & 0xc0) == 0x80)
        end++;
    return end == name ? name : text_format(pool, "…%s", end);
}

/* Writes a table with a column for each run. There must be at most RUNS_ACROSS runs. */
static void write_columns(struct text_writer *writer, const struct compared_run *runs, size_t count)
{
    struct pool *pool = writer->out->pool;
    text_table_begin(writer, text_format(pool, "l%.*s", (int)count, "rrrr"));
    text_table_add_cell(writer, "");
    for (size_t i = 0; i < count; i++)
        text_table_add_cell(writer, brief_name(writer, runs[i].record->name));
    for (size_t row = 0; row < ROW_COUNT + COUNT_OF(number_rows); row++) {
        const char *cells[RUNS_ACROSS];
        bool is_known = false;
        for (size_t i = 0; i < count; i++)
            is_known |= *(cells[i] = cell_of(pool, &runs[i], row)) != '\0';
        if (!is_known)
            continue;
        text_table_add_cell(writer, row < ROW_COUNT ? text_row_titles[row] : number_rows[row - ROW_COUNT].title);
        for (size_t i = 0; i < count; i++)
            text_table_add_cell(writer, cells[i]);
    }
    text_table_end(writer);
}

static void write_remarks(struct text_writer *writer, const struct run_stats *record)
{
    struct buffer text = {.pool = writer->out->pool};
    buffer_add_format(&text, "%s: %s", record->name, record->steps.verdict);
    VEC_EACH (note, record->notes)
        buffer_add_format(&text, " %s", *note);
    size_t listed = 0;
    VEC_EACH (step, record->steps.steps)
        if (step->status == STEP_OUTLIER && listed++ < LISTED_OTHERS)
            buffer_add_format(&text, "%s %s (%s)",
                              listed > 1 ? "," : " Outliers:", text_shorten(text.pool, step->name, NAME_BYTES),
                              format_time(text.pool, step->wall_ns));
    buffer_add_text(&text, listed > LISTED_OTHERS ? " and more." : listed ? "." : "");
    text_write_item(writer, buffer_text(&text));
}

void write_run_text(struct request *request, const struct run_stats *record)
{
    struct run_set set = {.limit = NAN};
    VEC_PUSH(request->pool, set.runs, (struct compared_run){.record = (struct run_stats *)record});
    write_run_set_text(request, &set);
}

/* Two runs */

static void write_split_row(struct text_writer *writer, const char *title, struct estimate before,
                            struct estimate after, struct change change)
{
    struct pool *pool = writer->out->pool;
    if (!(before.mean > 0) && !(after.mean > 0))
        return;
    TEXT_TABLE_ADD_ROW(writer, title, format_if_known(pool, format_time, before.mean),
                       format_if_known(pool, format_time, after.mean),
                       format_if_known(pool, format_time_change, change.difference),
                       isnan(change.low) ? ""
                                         : text_format(pool, "%s to %s", format_time_change(pool, change.low),
                                                       format_time_change(pool, change.high)),
                       format_if_known(pool, share_text, change.share));
}

static void write_split(struct text_writer *writer, const struct run_difference *difference)
{
    static const char *const titles[SPLIT_COUNT] = {"  Compute",   "  Communication", "  Copies",    "  Input",
                                                    "  Compiling", "  Idle",          "  Unrecorded"};
    const struct run_stats *before = difference->baseline, *after = difference->run;
    text_write_heading(writer, "Where the step changed");
    text_table_begin(writer, "lrrrrr");
    TEXT_TABLE_ADD_ROW(writer, "", "Baseline", "Run", "Change", "95% interval", "");
    write_split_row(writer, "Step", before->steps.wall.estimate, after->steps.wall.estimate, difference->wall);
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        write_split_row(writer, titles[i], before->steps.split[i], after->steps.split[i], difference->split[i]);
    write_split_row(writer, "Prefill", before->prefill.wall.estimate, after->prefill.wall.estimate,
                    difference->prefill);
    write_split_row(writer, "Decode", before->decode.wall.estimate, after->decode.wall.estimate, difference->decode);
    text_table_end(writer);
}

static const char *item_title(const struct text_writer *writer, const struct item_change *item)
{
    struct pool *pool = writer->out->pool;
    const char *kind = text_shorten(pool, item->short_name, NAME_BYTES);
    return *item->scope ? text_format(pool, "%s/%s", brief_name(writer, item->scope), kind) : kind;
}

static const char *item_shapes(struct pool *pool, const struct item_change *item)
{
    enum { SHAPE_BYTES = 40 };
    const char *before = text_shorten(pool, item->baseline_shape, SHAPE_BYTES);
    const char *after = text_shorten(pool, item->shape, SHAPE_BYTES);
    if (!*before || !*after || text_is(item->baseline_shape, item->shape))
        return *after ? after : before;
    return text_format(pool, "%s → %s", before, after);
}

/* Gives the numbers of runs only if they differ, since they then explain some of the change. */
static const char *item_runs(struct pool *pool, const struct item_change *item)
{
    bool differ = item->count > 0 && item->baseline_count > 0 && fabs(item->count / item->baseline_count - 1) > 0.005;
    return differ ? text_format(pool, "%s → %s", format_number(pool, item->baseline_count),
                                format_number(pool, item->count))
                  : "";
}

static void write_items(struct text_writer *writer, const struct run_difference *difference, enum item_group group,
                        size_t most)
{
    static const char *const titles[] = {"Ops", "Kernels", "Scopes", "Categories"};
    struct pool *pool = writer->out->pool;
    item_changes changes = compare_item_group(pool, difference, group);
    size_t changed = 0;
    text_table_begin(writer, "lrrrrll");
    TEXT_TABLE_ADD_ROW(writer, "", "Baseline", "Run", "Change", "Runs", "Name", "Shape");
    VEC_EACH (item, changes)
        if (!text_is(item->status, "same") && !text_is(item->status, "unknown") && changed++ < most)
            TEXT_TABLE_ADD_ROW(writer, item->status, format_time(pool, item->baseline_ns),
                               format_time(pool, item->time_ns), format_time_change(pool, item->change.difference),
                               item_runs(pool, item), item_title(writer, item), item_shapes(pool, item));
    if (changed == 0 || (group != ITEMS_OP && changes.count == 1))
        return;
    text_write_heading(writer, text_format(pool, "%s: %zu of %zu changed (time in a step, on one device)",
                                           titles[group], changed, changes.count));
    text_table_end(writer);
    struct change_account account = change_account_of(difference, changes);
    if (group == ITEMS_OP && !isnan(account.overlap_ns))
        text_write_paragraph(
            writer, text_format(pool, "Of the step's %s, all rows make %s, their overlap %s, and time without work %s.",
                                format_time_change(pool, difference->wall.difference),
                                format_time_change(pool, account.rows_ns), format_time_change(pool, account.overlap_ns),
                                format_time_change(pool, account.idle_ns)));
}

static const char *fact_value(const struct text_writer *writer, const char *key, const char *value)
{
    bool is_withheld = writer->is_markdown && !property_is_shareable(key, value);
    return is_withheld ? WITHHELD_VALUE : text_shorten(writer->out->pool, value, NAME_BYTES);
}

static void write_environment(struct text_writer *writer, const struct run_difference *difference)
{
    struct pool *pool = writer->out->pool;
    size_t count = difference->environment.count;
    if (count == 0)
        return;
    text_write_heading(writer, count > LISTED_FACTS
                                   ? text_format(pool, "Environment: %d of %zu differences", LISTED_FACTS, count)
                                   : "Environment: what differs");
    text_table_begin(writer, "lll");
    TEXT_TABLE_ADD_ROW(writer, "", "Baseline", "Run");
    for (size_t i = 0; i < MIN(count, LISTED_FACTS); i++) {
        const struct property_change *fact = &difference->environment.items[i];
        TEXT_TABLE_ADD_ROW(writer, text_shorten(pool, fact->key, NAME_BYTES),
                           fact_value(writer, fact->key, fact->baseline), fact_value(writer, fact->key, fact->value));
    }
    text_table_end(writer);
}

void write_difference_text(struct request *request, const struct run_difference *difference, double limit)
{
    struct pool *pool = request->pool;
    struct text_writer writer = begin_text(request);
    const struct compared_run both[] = {{.record = (struct run_stats *)difference->baseline},
                                        {.record = (struct run_stats *)difference->run}};
    text_write_paragraph(&writer,
                         text_format(pool, "%s against %s", difference->run->name, difference->baseline->name));
    text_write_paragraph(&writer, difference->summary);
    if (!isnan(limit))
        text_write_paragraph(&writer, gate_sentence(pool, difference, limit));
    else
        VEC_EACH (fault, difference->faults)
            text_write_paragraph(&writer, *fault);
    if (!isnan(difference->wall.difference))
        write_split(&writer, difference);
    for (enum item_group group = 0; group < ITEM_GROUP_COUNT; group++) {
        if (!parameter_is_given(request, &item_group_parameter) || group == request_item_group(request))
            write_items(&writer, difference, group,
                        (size_t)parameter_integer_within(
                            request, &limit_parameter, group == ITEMS_OP ? LISTED_OPS : LISTED_OTHERS, 1, UINT32_MAX));
        if (group == request_item_group(request))
            text_fold_begin(&writer, "More about the two runs");
    }
    if (!parameter_is_given(request, &item_group_parameter))
        write_stack_text(&writer, difference);
    text_write_heading(&writer, "The runs (± is the 95% interval of the mean)");
    write_columns(&writer, both, COUNT_OF(both));
    write_environment(&writer, difference);
    text_write_heading(&writer, "Notes");
    write_remarks(&writer, difference->baseline);
    write_remarks(&writer, difference->run);
    VEC_EACH (note, difference->notes)
        text_write_item(&writer, *note);
    end_text(request, &writer);
}

/* Many runs */

/* Writes each workload's step time on each hardware, if at least two workloads are stated. */
static void write_matrix(struct text_writer *writer, const struct run_set *set)
{
    struct pool *pool = writer->out->pool;
    struct map workload_numbers = {0}, hardware_numbers = {0}, cells = {0};
    text_list workloads = {0}, hardware = {0};
    VEC_EACH (run, set->runs) {
        const char *workload = run->record->settings.texts[RUN_WORKLOAD];
        if (!*workload)
            continue;
        size_t row = map_number(pool, &workload_numbers, hash_text(workload, 0));
        size_t column = map_number(pool, &hardware_numbers, hash_text(run->record->hardware, 0));
        if (row == workloads.count)
            VEC_PUSH(pool, workloads, workload);
        if (column == hardware.count)
            VEC_PUSH(pool, hardware, run->record->hardware);
        struct map_slot *slot = map_claim(pool, &cells, hash_pair(row, column));
        struct buffer *cell = slot->pointer = slot->pointer ? slot->pointer : NEW(pool, struct buffer);
        cell->pool = pool;
        buffer_add_format(cell, "%s%s", cell->size ? "; " : "", cell_of(pool, run, ROW_STEP));
    }
    if (workloads.count < 2)
        return;
    char *alignments = memset(pool_alloc(pool, hardware.count + 2, 1), 'r', hardware.count + 1);
    alignments[0] = 'l';
    text_write_heading(writer, "Step time");
    text_table_begin(writer, alignments);
    text_table_add_cell(writer, "");
    VEC_EACH (name, hardware)
        text_table_add_cell(writer, text_shorten(pool, *name, NAME_BYTES));
    for (size_t row = 0; row < workloads.count; row++) {
        text_table_add_cell(writer, text_shorten(pool, workloads.items[row], NAME_BYTES));
        for (size_t column = 0; column < hardware.count; column++) {
            struct buffer *cell = map_get_pointer(&cells, hash_pair(row, column));
            text_table_add_cell(writer, cell ? buffer_text(cell) : "");
        }
    }
    text_table_end(writer);
}

static void write_workloads(struct text_writer *writer, const struct run_set *set)
{
    struct pool *pool = writer->out->pool;
    struct map numbers = {0};
    VEC(compared_run_list) by_workload = {0};
    VEC_EACH (run, set->runs) {
        size_t number = map_number(pool, &numbers, hash_text(run->record->settings.texts[RUN_WORKLOAD], 0));
        if (number >= by_workload.count)
            VEC_PUSH(pool, by_workload, (compared_run_list){0});
        VEC_PUSH(pool, by_workload.items[number], *run);
    }
    VEC_EACH (runs, by_workload) {
        const char *workload = runs->items[0].record->settings.texts[RUN_WORKLOAD];
        for (size_t at = 0; at < runs->count; at += RUNS_ACROSS) {
            text_write_heading(writer, text_format(pool, "%s (± is the 95%% interval of the mean)",
                                                   *workload ? text_shorten(pool, workload, NAME_BYTES) : "Runs"));
            write_columns(writer, runs->items + at, MIN(RUNS_ACROSS, runs->count - at));
        }
    }
}

void write_run_set_text(struct request *request, const struct run_set *set)
{
    struct pool *pool = request->pool;
    struct text_writer writer = begin_text(request);
    VEC_EACH (run, set->runs)
        if (run->difference && !isnan(set->limit))
            text_write_paragraph(&writer, text_format(pool, "%s against %s: %s", run->record->name,
                                                      run->difference->baseline->name,
                                                      gate_sentence(pool, run->difference, set->limit)));
    write_matrix(&writer, set);
    write_workloads(&writer, set);
    if (!set->failures.count)
        text_fold_begin(&writer, "More about the runs");
    text_write_heading(&writer, "Notes");
    VEC_EACH (run, set->runs)
        write_remarks(&writer, run->record);
    VEC_EACH (failure, set->failures)
        text_write_item(&writer, text_format(pool, "%s could not be read: %s", failure->key, failure->value));
    end_text(request, &writer);
}
