/* prose.c - runs and their differences as text or Markdown. What is unknown is left blank. */
#include "handlers/compare/answer.h"
#include "handlers/compare/page.h"
#include "handlers/compare/units.h"

enum { LISTED_OPS = 10, LISTED_OTHERS = 5, LISTED_FACTS = 20, NAME_BYTES = 64, RUNS_ACROSS = 4 };

static struct page open_page(struct request *request)
{
    bool is_markdown = answer_format(request) == ANSWER_MARKDOWN;
    request->content_type = is_markdown ? "text/markdown; charset=utf-8" : "text/plain; charset=utf-8";
    return (struct page){.out = &request->body, .is_markdown = is_markdown};
}

static const char *with_margin(struct pool *pool, struct estimate estimate)
{
    const char *mean = as_known(pool, as_time, estimate.mean);
    return isnan(estimate.error) ? mean : text_format(pool, "%s ± %s", mean, as_time(pool, estimate_margin(estimate)));
}

/* Runs side by side */

struct column_run {
    struct run_record record;
    struct run_yield yield;
};

#define AT(member) offsetof(struct column_run, member)

static const struct {
    const char *title;
    unit_fn *unit;
    size_t offset;
} figures[] = {
    {"Median step", as_time, AT(record.steps.wall.median)},
    {"Standard deviation", as_time, AT(record.steps.wall.stddev)},
    {"Spread between repeats", as_time, AT(record.steps.between_ns)},
    {"Median device time", as_time, AT(record.steps.device.median)},
    {"Its standard deviation", as_time, AT(record.steps.device.stddev)},
    {"Devices busy", as_share, AT(yield.busy_share)},
    {"Peak memory", text_size, AT(record.figures[RUN_PEAK_BYTES])},
    {"Planned peak memory", text_size, AT(record.figures[RUN_PLANNED_BYTES])},
    {"FLOP rate of a device", as_flop_rate, AT(record.figures[RUN_FLOPS_PER_S])},
    {"Share of peak FLOP rate", as_share, AT(record.figures[RUN_FLOPS_SHARE])},
    {"Rate of its matmuls", as_flop_rate, AT(record.figures[RUN_MATMUL_FLOPS_PER_S])},
    {"Memory (HBM) bandwidth", as_byte_rate, AT(record.figures[RUN_HBM_BYTES_PER_S])},
    {"Share of peak bandwidth", as_share, AT(record.figures[RUN_BANDWIDTH_SHARE])},
    {"SparseCores busy", as_share, AT(record.figures[RUN_SPARSECORE_SHARE])},
    {"Time to first token", as_time, AT(record.prefill.wall.estimate.mean)},
    {"Prefill tokens/s", as_number, AT(yield.prefill_tokens_per_s)},
    {"Time per decode", as_time, AT(record.decode.wall.estimate.mean)},
    {"Decode tokens/s", as_number, AT(yield.decode_tokens_per_s)},
    {"Tokens/s of a sequence", as_number, AT(yield.sequence_tokens_per_s)},
    {"Tokens/s", as_number, AT(yield.tokens_per_s)},
    {"Tokens/s per watt", as_number, AT(yield.tokens_per_joule)},
    {"Tokens per dollar", as_number, AT(yield.tokens_per_dollar)},
    {"Samples/s", as_number, AT(yield.samples_per_s)},
    {"Samples/s per watt", as_number, AT(yield.samples_per_joule)},
    {"Samples per dollar", as_number, AT(yield.samples_per_dollar)},
    {"Watts", as_number, AT(yield.watts)},
    {"Joules per step", as_number, AT(yield.joules_per_step)},
    {"Price per hour", as_dollars, AT(record.settings.numbers[RUN_PRICE_PER_HOUR])},
    {"Target steps", as_count, AT(record.settings.numbers[RUN_TARGET_STEPS])},
    {"Time to target", as_time, AT(yield.target_ns)},
    {"Cost to target", as_dollars, AT(yield.target_dollars)},
};

enum fact_row {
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

static const char *const fact_titles[] = {"Workload",    "Hardware", "Steps kept",   "Step time",
                                          "Device time", "Change",   "Fit to quote", "Bound by"};

static const char *change_text(struct pool *pool, struct change change)
{
    if (isnan(change.share_low))
        return as_known(pool, share_text, change.share);
    return text_format(pool, "%s (%s)", share_text(pool, change.share), share_interval_text(pool, change));
}

static const char *cell_of(struct pool *pool, const struct study_run *run, size_t row)
{
    const struct run_record *record = run->record;
    const struct column_run column = {*record, record_yield(record)};
    switch (row) {
    case ROW_WORKLOAD:
        return text_shorten(pool, record->settings.texts[RUN_WORKLOAD], NAME_BYTES);
    case ROW_HARDWARE:
        return record->device_count > 1
                   ? text_format(pool, "%s (%zu devices)", text_shorten(pool, record->hardware, NAME_BYTES),
                                 (size_t)record->device_count)
                   : text_shorten(pool, record->hardware, NAME_BYTES);
    case ROW_STEPS:
        return text_format(pool, "%zu of %zu%s", (size_t)record->steps.counts[FATE_KEPT], record->steps.steps.count,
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
        return as_known(pool, figures[row].unit, *(const double *)((const char *)&column + figures[row].offset));
    }
}

/* The end of a path tells runs apart, so it is the start that goes. */
static const char *brief_name(struct pool *pool, const char *name)
{
    enum { MOST_BYTES = 36 };
    size_t size = strlen(name);
    const char *end = name + size - MIN(size, MOST_BYTES);
    while ((*end & 0xc0) == 0x80)
        end++;
    return end == name ? name : text_format(pool, "…%s", end);
}

/* A column for each of at most RUNS_ACROSS runs. */
static void write_columns(struct page *page, const struct study_run *runs, size_t count)
{
    struct pool *pool = page->out->pool;
    page_table_begin(page, text_format(pool, "l%.*s", (int)count, "rrrr"));
    page_cell(page, "");
    for (size_t i = 0; i < count; i++)
        page_cell(page, brief_name(pool, runs[i].record->name));
    for (size_t row = 0; row < ROW_COUNT + COUNT_OF(figures); row++) {
        const char *cells[RUNS_ACROSS];
        bool is_known = false;
        for (size_t i = 0; i < count; i++)
            is_known |= *(cells[i] = cell_of(pool, &runs[i], row)) != '\0';
        if (!is_known)
            continue;
        page_cell(page, row < ROW_COUNT ? fact_titles[row] : figures[row - ROW_COUNT].title);
        for (size_t i = 0; i < count; i++)
            page_cell(page, cells[i]);
    }
    page_table_end(page);
}

static void write_remarks(struct page *page, const struct run_record *record)
{
    struct buffer text = {.pool = page->out->pool};
    buffer_add_format(&text, "%s: %s", record->name, record->steps.verdict);
    VEC_EACH (note, record->notes)
        buffer_add_format(&text, " %s", *note);
    size_t listed = 0;
    VEC_EACH (step, record->steps.steps)
        if (step->fate == FATE_OUTLIER && listed++ < LISTED_OTHERS)
            buffer_add_format(&text, "%s %s (%s)",
                              listed > 1 ? "," : " Outliers:", text_shorten(text.pool, step->name, NAME_BYTES),
                              as_time(text.pool, step->wall_ns));
    buffer_add_text(&text, listed > LISTED_OTHERS ? " and more." : listed ? "." : "");
    page_item(page, buffer_text(&text));
}

void prose_run(struct request *request, const struct run_record *record)
{
    struct study study = {.limit = NAN};
    VEC_PUSH(request->pool, study.runs, (struct study_run){.record = (struct run_record *)record});
    prose_study(request, &study);
}

/* Two runs */

static void write_split_row(struct page *page, const char *title, struct estimate before, struct estimate after,
                            struct change change)
{
    struct pool *pool = page->out->pool;
    if (!(before.mean > 0) && !(after.mean > 0))
        return;
    PAGE_ROW(page, title, as_known(pool, as_time, before.mean), as_known(pool, as_time, after.mean),
             as_known(pool, as_time_change, change.difference),
             isnan(change.low)
                 ? ""
                 : text_format(pool, "%s to %s", as_time_change(pool, change.low), as_time_change(pool, change.high)),
             as_known(pool, share_text, change.share));
}

static void write_split(struct page *page, const struct difference *difference)
{
    static const char *const titles[] = {"  Compute", "  Communication", "  Copies", "  Idle", "  Unrecorded"};
    const struct run_record *before = difference->baseline, *after = difference->run;
    page_heading(page, "Where the step changed");
    page_table_begin(page, "lrrrrr");
    PAGE_ROW(page, "", "Baseline", "Run", "Change", "95% interval", "");
    write_split_row(page, "Step", before->steps.wall.estimate, after->steps.wall.estimate, difference->wall);
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        write_split_row(page, titles[i], before->steps.split[i], after->steps.split[i], difference->split[i]);
    write_split_row(page, "Prefill", before->prefill.wall.estimate, after->prefill.wall.estimate, difference->prefill);
    write_split_row(page, "Decode", before->decode.wall.estimate, after->decode.wall.estimate, difference->decode);
    page_table_end(page);
}

static const char *item_title(struct pool *pool, const struct item_change *item)
{
    const char *kind = text_shorten(pool, item->kind, NAME_BYTES);
    return *item->scope ? text_format(pool, "%s/%s", brief_name(pool, item->scope), kind) : kind;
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

/* Only if they differ, which then explains some of the change. */
static const char *item_runs(struct pool *pool, const struct item_change *item)
{
    bool differ = item->count > 0 && item->baseline_count > 0 && fabs(item->count / item->baseline_count - 1) > 0.005;
    return differ ? text_format(pool, "%s → %s", as_number(pool, item->baseline_count), as_number(pool, item->count))
                  : "";
}

static void write_items(struct page *page, const struct difference *difference, enum item_group group, size_t most)
{
    static const char *const titles[] = {"Ops", "Kernels", "Scopes", "Categories"};
    struct pool *pool = page->out->pool;
    item_changes changes = compare_items(pool, difference->baseline->items[group], difference->run->items[group]);
    size_t changed = 0;
    page_table_begin(page, "lrrrrll");
    PAGE_ROW(page, "", "Baseline", "Run", "Change", "Runs", "Name", "Shape");
    VEC_EACH (item, changes)
        if (!text_is(item->status, "same") && changed++ < most)
            PAGE_ROW(page, item->status, as_time(pool, item->baseline_ns), as_time(pool, item->time_ns),
                     as_time_change(pool, item->change.difference), item_runs(pool, item), item_title(pool, item),
                     item_shapes(pool, item));
    if (changed == 0 || (group != ITEMS_OP && changes.count == 1))
        return;
    page_heading(page, text_format(pool, "%s: %zu of %zu changed (time in a step, on one device)", titles[group],
                                   changed, changes.count));
    page_table_end(page);
}

static void write_environment(struct page *page, const struct difference *difference)
{
    struct pool *pool = page->out->pool;
    size_t count = difference->environment.count;
    if (count == 0)
        return;
    page_heading(page, count > LISTED_FACTS
                           ? text_format(pool, "Environment: %d of %zu differences", LISTED_FACTS, count)
                           : "Environment: what differs");
    page_table_begin(page, "lll");
    PAGE_ROW(page, "", "Baseline", "Run");
    for (size_t i = 0; i < MIN(count, LISTED_FACTS); i++) {
        const struct fact_change *fact = &difference->environment.items[i];
        PAGE_ROW(page, text_shorten(pool, fact->key, NAME_BYTES), text_shorten(pool, fact->baseline, NAME_BYTES),
                 text_shorten(pool, fact->value, NAME_BYTES));
    }
    page_table_end(page);
}

void prose_difference(struct request *request, const struct difference *difference, double limit)
{
    struct pool *pool = request->pool;
    struct page page = open_page(request);
    const struct study_run both[] = {{.record = (struct run_record *)difference->baseline},
                                     {.record = (struct run_record *)difference->run}};
    page_sentence(&page, text_format(pool, "%s against %s", difference->run->name, difference->baseline->name));
    page_sentence(&page, difference->summary);
    if (!isnan(limit))
        page_sentence(&page, gate_sentence(pool, difference, limit));
    if (!isnan(difference->wall.difference))
        write_split(&page, difference);
    for (enum item_group group = 0; group < ITEM_GROUP_COUNT; group++)
        if (!request_text(request, "group") || group == answer_group(request))
            write_items(&page, difference, group,
                        (size_t)request_integer(request, "limit", group == ITEMS_OP ? LISTED_OPS : LISTED_OTHERS, 1,
                                                UINT32_MAX));
    page_heading(&page, "The runs (± is the 95% interval of the mean)");
    write_columns(&page, both, COUNT_OF(both));
    write_environment(&page, difference);
    page_heading(&page, "Notes");
    write_remarks(&page, difference->baseline);
    write_remarks(&page, difference->run);
    VEC_EACH (note, difference->notes)
        page_item(&page, *note);
}

/* Many runs */

/* Each workload's step time on each hardware, if workloads are stated. */
static void write_matrix(struct page *page, const struct study *study)
{
    struct pool *pool = page->out->pool;
    struct map workload_numbers = {0}, hardware_numbers = {0}, cells = {0};
    text_list workloads = {0}, hardware = {0};
    VEC_EACH (run, study->runs) {
        const char *workload = run->record->settings.texts[RUN_WORKLOAD];
        if (!*workload)
            continue;
        size_t row = map_number(pool, &workload_numbers, hash_text(workload, 0));
        size_t column = map_number(pool, &hardware_numbers, hash_text(run->record->hardware, 0));
        if (row == workloads.count)
            VEC_PUSH(pool, workloads, workload);
        if (column == hardware.count)
            VEC_PUSH(pool, hardware, run->record->hardware);
        const char *before = map_get_pointer(&cells, hash_pair(row, column));
        char *text =
            text_format(pool, "%s%s%s", before ? before : "", before ? "; " : "", cell_of(pool, run, ROW_STEP));
        map_claim(pool, &cells, hash_pair(row, column))->pointer = text;
    }
    if (workloads.count < 2)
        return;
    char *sides = memset(pool_alloc(pool, hardware.count + 2, 1), 'r', hardware.count + 1);
    sides[0] = 'l';
    page_heading(page, "Step time");
    page_table_begin(page, sides);
    page_cell(page, "");
    VEC_EACH (name, hardware)
        page_cell(page, text_shorten(pool, *name, NAME_BYTES));
    for (size_t row = 0; row < workloads.count; row++) {
        page_cell(page, text_shorten(pool, workloads.items[row], NAME_BYTES));
        for (size_t column = 0; column < hardware.count; column++) {
            const char *text = map_get_pointer(&cells, hash_pair(row, column));
            page_cell(page, text ? text : "");
        }
    }
    page_table_end(page);
}

static void write_workloads(struct page *page, const struct study *study)
{
    struct pool *pool = page->out->pool;
    struct map seen = {0};
    VEC_EACH (first, study->runs) {
        const char *workload = first->record->settings.texts[RUN_WORKLOAD];
        if (map_claim(pool, &seen, hash_text(workload, 0))->value++)
            continue;
        VEC(struct study_run) runs = {0};
        VEC_EACH (run, study->runs)
            if (text_is(run->record->settings.texts[RUN_WORKLOAD], workload))
                VEC_PUSH(pool, runs, *run);
        for (size_t at = 0; at < runs.count; at += RUNS_ACROSS) {
            page_heading(page, text_format(pool, "%s (± is the 95%% interval of the mean)",
                                           *workload ? text_shorten(pool, workload, NAME_BYTES) : "Runs"));
            write_columns(page, runs.items + at, MIN(RUNS_ACROSS, runs.count - at));
        }
    }
}

void prose_study(struct request *request, const struct study *study)
{
    struct pool *pool = request->pool;
    struct page page = open_page(request);
    VEC_EACH (run, study->runs)
        if (run->difference && !isnan(study->limit))
            page_sentence(&page,
                          text_format(pool, "%s against %s: %s", run->record->name, run->difference->baseline->name,
                                      gate_sentence(pool, run->difference, study->limit)));
    write_matrix(&page, study);
    write_workloads(&page, study);
    page_heading(&page, "Notes");
    VEC_EACH (run, study->runs)
        write_remarks(&page, run->record);
    VEC_EACH (failure, study->failures)
        page_item(&page, text_format(pool, "%s could not be read: %s", failure->key, failure->value));
}
