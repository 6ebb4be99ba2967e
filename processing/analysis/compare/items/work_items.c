#include "processing/analysis/compare/items/work_items.h"

#include "processing/analysis/compare/items/batch_totals.h"
#include "processing/analysis/compare/items/site_names.h"
#include "processing/analysis/ops/kernels.h"
#include "processing/analysis/ops/op_ids.h"
#include "processing/base/sort.h"
#include "processing/derive/steps.h"
#include "processing/semantics/ops/stable_names.h"

enum { BATCHES = 32 };

struct item_totals {
    struct work_item item;
    double runs, kernels, costliest_ns;
};

/* A site or a kernel's label, and the items to which its time counts: by group, 1 + a position, or 0 for none. */
struct item_source {
    size_t items[ITEM_GROUP_COUNT];
    struct op_contents contents; /* of a site */
    double total_ns;
};

struct work_items_builder {
    struct pool *pool, *scratch; /* `pool` holds the result, and so the items' texts */
    const struct step_series *series;
    bool has_steps;
    size_t *batch_of; /* by step; BATCHES for one that is not kept */
    size_t batch_count;
    double weights[BATCHES]; /* by batch: its steps times the devices that took part */
    struct map numbers[ITEM_GROUP_COUNT];
    VEC(struct item_totals) items[ITEM_GROUP_COUNT];
    VEC(double) sums_ns[ITEM_GROUP_COUNT]; /* by item and batch */
};

/* Steps */

/* Returns a host's step with its batch, which is BATCHES if the step is not kept. Hosts number their steps from their
 * own start, so the step is identified by its time. */
static struct batch_window window_of_mark(const struct work_items_builder *builder, const struct step_mark *mark,
                                          const struct session_host *member)
{
    const timed_steps *steps = &builder->series->steps;
    double middle_ns =
        (double)member_session_ps(member, mark->window.start_ps + interval_length(mark->window) / 2) / 1e3;
    ptrdiff_t number = step_series_find(builder->series, middle_ns);
    return number < 0 ? (struct batch_window){mark->window, BATCHES, 0}
                      : (struct batch_window){mark->window, builder->batch_of[number], steps->items[number].weight};
}

static int compare_windows(const void *a, const void *b)
{
    const struct batch_window *x = a, *y = b;
    return x->window.start_ps != y->window.start_ps ? COMPARE(x->window.start_ps, y->window.start_ps)
                                                    : COMPARE(x->batch, y->batch);
}

static void list_windows(const struct work_items_builder *builder, struct batch_totals *sums, struct interval chosen)
{
    const struct session_host *member = sums->part.member;
    const struct step_marks *marks = host_step_marks(member->host);
    if (!builder->has_steps)
        VEC_PUSH(sums->scratch, sums->windows, (struct batch_window){chosen, 0, 1});
    for (size_t i = 0; builder->has_steps && i < marks->all.count; i++) {
        const struct step_mark *mark = &marks->all.items[i];
        int64_t middle_ps = mark->window.start_ps + (mark->window.end_ps - mark->window.start_ps) / 2;
        struct batch_window step = window_of_mark(builder, mark, member);
        if (marks->by_device)
            step.window = marks->by_device[i * host_devices(member->host)->all.count + sums->part.device->number];
        if (step.batch < BATCHES && step.window.end_ps > step.window.start_ps &&
            interval_touches(chosen, middle_ps, middle_ps))
            VEC_PUSH(sums->scratch, sums->windows, step);
    }
    VEC_SORT(sums->windows, compare_windows);
}

/* Items */

static void copy_texts(struct pool *pool, struct work_item *item)
{
    const char **texts[] = {&item->scope, &item->kind,       &item->shape,
                            &item->name,  &item->program_id, &item->contents.operations};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = *texts[i] ? text_copy(pool, str_of(*texts[i])) : "";
}

static size_t item_number(struct work_items_builder *builder, enum item_group group, struct work_item item)
{
    item.family = hash_text(item.kind, hash_text(item.scope, 0));
    item.key = hash_text(item.shape, item.family);
    size_t number = map_number(builder->scratch, &builder->numbers[group], item.key);
    if (number < builder->items[group].count)
        return number + 1;
    copy_texts(builder->pool, &item);
    VEC_PUSH(builder->scratch, builder->items[group], (struct item_totals){.item = item, .costliest_ns = -1});
    for (size_t batch = 0; batch < builder->batch_count; batch++)
        VEC_PUSH(builder->scratch, builder->sums_ns[group], 0);
    return number + 1;
}

static struct item_source describe_site(struct work_items_builder *builder, const struct op_site *site,
                                        struct stable_name stable)
{
    const char *named = *stable.scope ? stable.scope : "(no scope)";
    const char *category = *site->category ? site->category : "(no category)";
    struct work_item op = {.scope = stable.scope,
                           .kind = stable.kind,
                           .shape = stable.shape,
                           .is_operator = site->origin == SITE_OPERATOR};
    struct work_item of_scope = {.scope = "", .kind = named, .shape = "", .name = named, .program_id = ""};
    struct work_item of_category = {.scope = "",
                                    .kind = category,
                                    .shape = "",
                                    .name = category,
                                    .program_id = "",
                                    .op_id = op_group_id(GROUP_CATEGORY, category),
                                    .is_launched_early = site->unclaimed == UNCLAIMED_LAUNCHED_EARLY};
    return (struct item_source){.items = {[ITEMS_OP] = item_number(builder, ITEMS_OP, op),
                                          [ITEMS_SCOPE] = item_number(builder, ITEMS_SCOPE, of_scope),
                                          [ITEMS_CATEGORY] = item_number(builder, ITEMS_CATEGORY, of_category)},
                                .contents = stable.contents};
}

static struct item_source describe_kernel(struct work_items_builder *builder, struct pool *scratch,
                                          const struct label *label)
{
    struct work_item kernel = {.scope = "", .kind = name_without_number(scratch, label->name), .shape = ""};
    return (struct item_source){.items = {[ITEMS_KERNEL] = item_number(builder, ITEMS_KERNEL, kernel)}};
}

static void name_item(struct pool *pool, struct work_item *item, const struct batch_work *work)
{
    const char *name = work->site ? work->site->name : work->label->name;
    const char *program_id = work->site ? work->site->program_id : "";
    uint64_t id = work->site ? op_id(name, program_id) : kernel_id(name);
    if (id == item->op_id)
        return;
    item->op_id = id;
    item->name = text_copy(pool, str_of(name));
    item->program_id = text_copy(pool, str_of(program_id));
}

static void keep_contents(struct pool *pool, struct op_contents *kept, struct op_contents contents)
{
    kept->packing = contents.packing;
    if (!text_is(kept->operations, contents.operations))
        kept->operations = text_copy(pool, str_of(contents.operations));
}

static void add_to_items(struct work_items_builder *builder, struct item_source *source, const struct batch_work *work,
                         const double *sums_ns)
{
    size_t batch_count = builder->batch_count;
    for (size_t batch = 0; batch < batch_count; batch++)
        source->total_ns += sums_ns[batch];
    for (size_t group = 0; group < ITEM_GROUP_COUNT; group++) {
        if (!source->items[group])
            continue;
        size_t position = source->items[group] - 1;
        struct item_totals *totals = &builder->items[group].items[position];
        for (size_t batch = 0; batch < batch_count; batch++)
            builder->sums_ns[group].items[position * batch_count + batch] += sums_ns[batch];
        totals->runs += work->runs;
        totals->kernels += work->kernels;
        if (source->total_ns <= totals->costliest_ns)
            continue;
        totals->costliest_ns = source->total_ns;
        totals->item.activity = work->label->activity;
        if (group == ITEMS_OP || group == ITEMS_KERNEL)
            name_item(builder->pool, &totals->item, work);
        if (group == ITEMS_OP)
            keep_contents(builder->pool, &totals->item.contents, source->contents);
    }
}

/* `sources` are those of the device's host, indexed by batch_work_number(). */
static void add_device(struct work_items_builder *builder, const struct batch_totals *sums, struct item_source *sources)
{
    const struct stable_name *names = host_stable_names(sums->part.member->host);
    VEC_EACH (step, sums->windows)
        builder->weights[step->batch] += step->weight;
    for (size_t i = 0; i < sums->works.count; i++) {
        const struct batch_work *work = &sums->works.items[i];
        struct item_source *source = &sources[batch_work_number(sums, work->site, work->label)];
        if (!source->items[work->site ? ITEMS_OP : ITEMS_KERNEL])
            *source = work->site ? describe_site(builder, work->site, names[work->site->number])
                                 : describe_kernel(builder, sums->scratch, work->label);
        add_to_items(builder, source, work, &sums->sums_ns.items[i * sums->batch_count]);
    }
}

static void add_nested_ops(void *devices, size_t index, unsigned worker)
{
    (void)worker;
    batch_totals_add_nested_ops((struct batch_totals *)devices + index);
}

struct host_batch_totals {
    VEC(struct batch_totals) devices;
    struct item_source *sources; /* by batch_work_number() */
};

struct host_batch_totals *work_items_measure_host(const struct work_items_builder *builder, struct pool *scratch,
                                                  const struct selection *one)
{
    const struct session_host *member = one->hosts.items[0];
    const struct host *host = member->host;
    size_t site_count = host_attribution(host)->sites.count, work_count = site_count + host->labels->all.count;
    /* A step counts whole, even where the chosen range cuts it. */
    struct selection *all_time = NEW(scratch, struct selection);
    *all_time = *one;
    all_time->has_window = false;
    all_time->steps = NULL;
    bool has_main = false, *is_run_seen = NEW_ARRAY(scratch, bool, host_attribution(host)->runs.count);
    VEC_EACH (device, host_devices(host)->all)
        has_main |= selection_has_device(one, device) && !device->process->is_auxiliary;
    struct host_batch_totals *totals = NEW(scratch, struct host_batch_totals);
    VEC_EACH (device, host_devices(host)->all) {
        if (!selection_has_device(one, device) || (has_main && device->process->is_auxiliary))
            continue;
        struct batch_totals sums = {.scratch = scratch,
                                    .part = {all_time, member, device, SIDE_DEVICE},
                                    .batch_count = builder->batch_count,
                                    .site_count = site_count,
                                    .positions = NEW_ARRAY(scratch, uint32_t, work_count)};
        list_windows(builder, &sums, selection_event_window(one, member));
        if (sums.windows.count)
            VEC_PUSH(scratch, totals->devices, sums);
    }
    parallel_for(totals->devices.count, add_nested_ops, totals->devices.items);
    VEC_EACH (sums, totals->devices)
        VEC_EACH (track, sums->part.device->tracks)
            if ((*track)->role == ROLE_STREAM)
                batch_totals_add_stream(sums, *track, is_run_seen);
    host_stable_names(host);
    totals->sources = NEW_ARRAY(scratch, struct item_source, work_count);
    return totals;
}

void work_items_add_host(struct work_items_builder *builder, const struct host_batch_totals *host)
{
    VEC_EACH (sums, host->devices)
        add_device(builder, sums, host->sources);
}

static struct estimate estimate_item_time(const struct work_items_builder *builder, const double *sums_ns)
{
    double means_ns[BATCHES];
    size_t count = 0;
    for (size_t batch = 0; batch < builder->batch_count; batch++)
        if (builder->weights[batch] > 0)
            means_ns[count++] = sums_ns[batch] / builder->weights[batch];
    return estimate_with_correlation(estimate_of_groups(sums_ns, builder->weights, builder->batch_count), means_ns,
                                     count);
}

double work_items_early_ns(work_item_list categories)
{
    double all_ns = 0, early_ns = 0;
    VEC_EACH (item, categories) {
        all_ns += item->time.mean;
        early_ns += item->is_launched_early ? item->time.mean : 0;
    }
    return early_ns > 0.02 * all_ns ? early_ns : 0;
}

static void note_early_work(struct pool *pool, work_item_list categories, text_list *notes)
{
    double early_ns = work_items_early_ns(categories);
    if (early_ns > 0)
        VEC_PUSH(pool, *notes,
                 text_format(pool,
                             "In a step, %s of work was launched before recording began and has no op, so smaller "
                             "changes of ops are unknown. The kernels are complete.",
                             text_duration(pool, 1000 * early_ns)));
}

struct work_items_builder *work_items_begin(struct pool *pool, struct pool *scratch, const struct step_series *series,
                                            bool has_steps)
{
    size_t kept = (size_t)series->counts[STEP_KEPT], seen = 0;
    struct work_items_builder *builder = NEW(scratch, struct work_items_builder);
    *builder = (struct work_items_builder){.scratch = scratch,
                                           .pool = pool,
                                           .series = series,
                                           .has_steps = has_steps,
                                           .batch_count = MIN(kept, BATCHES),
                                           .batch_of = NEW_ARRAY(scratch, size_t, series->steps.count)};
    for (size_t i = 0; i < series->steps.count; i++)
        builder->batch_of[i] =
            series->steps.items[i].status == STEP_KEPT ? seen++ * builder->batch_count / kept : BATCHES;
    return builder;
}

void work_items_finish(const struct work_items_builder *builder, work_item_list *items, text_list *notes)
{
    double weight = 0;
    for (size_t i = 0; i < BATCHES; i++)
        weight += builder->weights[i];
    for (size_t group = 0; group < ITEM_GROUP_COUNT; group++)
        VEC_EACH (totals, builder->items[group]) {
            struct work_item item = totals->item;
            size_t first = (size_t)(totals - builder->items[group].items) * builder->batch_count;
            item.time = estimate_item_time(builder, &builder->sums_ns[group].items[first]);
            item.count = totals->runs / weight;
            item.kernels_per_run = totals->runs > 0 ? totals->kernels / totals->runs : 0;
            if (item.time.mean > 0)
                VEC_PUSH(builder->pool, items[group], item);
        }
    note_early_work(builder->pool, items[ITEMS_CATEGORY], notes);
}
