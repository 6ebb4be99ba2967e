/* record_items.c - the time of each op, kernel, scope and category in a kept step, under names that survive a
 * recompilation. Steps are summed in batches, whose differences give each mean its error in bounded memory. */
#include "processing/analysis/compare/names.h"
#include "processing/analysis/compare/record.h"
#include "processing/analysis/compare/walk.h"
#include "processing/base/sort.h"
#include "processing/derive/steps.h"

enum { BATCHES = 32 };

struct tally {
    struct item item;
    double runs, costliest_ns;
};

/* A site, or a kernel's label, and the tallies that it feeds: by group, 1 + a position or 0. */
struct source {
    size_t tallies[ITEM_GROUP_COUNT];
    double total_ns;
};

struct tallying {
    struct pool *scratch;
    const struct series *series;
    size_t *batch_of;        /* by step; BATCHES for one that is not kept */
    struct map step_by_name; /* 1 + its position, or UINT64_MAX if several have the name */
    size_t batch_count;
    double weights[BATCHES]; /* steps, times the devices that took part */
    struct map numbers[ITEM_GROUP_COUNT];
    VEC(struct tally) tallies[ITEM_GROUP_COUNT];
    VEC(double) sums_ns[ITEM_GROUP_COUNT]; /* by tally and batch */
    double launched_ns, late_ns;           /* the work launched in kept steps, and the part of it that ran after them */
};

/* Steps */

/* The batch of a host's step: by its name, if only one of the run's steps has it, and else by its time. */
static size_t batch_of_mark(const struct tallying *tallying, const struct step_mark *mark, int64_t offset_ps)
{
    const timed_steps *steps = &tallying->series->steps;
    uint64_t named = mark->name ? map_get(&tallying->step_by_name, hash_text(mark->name, 0)) : UINT64_MAX;
    if (named != UINT64_MAX)
        return named ? tallying->batch_of[named - 1] : BATCHES;
    double middle_ns = ((double)mark->window.start_ps + (double)mark->window.end_ps) / 2e3 + (double)offset_ps / 1e3;
    size_t low = 0;
    for (size_t high = steps->count, half; (half = (high - low) / 2);)
        *(steps->items[low + half].start_ns <= middle_ns ? &low : &high) = low + half;
    const struct timed_step *step = &steps->items[low];
    return middle_ns >= step->start_ns && middle_ns <= step->start_ns + step->wall_ns ? tallying->batch_of[low]
                                                                                      : BATCHES;
}

static int compare_windows(const void *a, const void *b)
{
    const struct batch_window *x = a, *y = b;
    return x->window.start_ps != y->window.start_ps ? COMPARE(x->window.start_ps, y->window.start_ps)
                                                    : COMPARE(x->batch, y->batch);
}

static void list_windows(struct tallying *tallying, struct walk *walk, struct interval chosen, bool has_steps)
{
    const struct session_host *member = walk->part.member;
    const struct step_marks *marks = host_step_marks(member->host);
    if (!has_steps)
        VEC_PUSH(walk->scratch, walk->windows, (struct batch_window){chosen, 0});
    for (size_t i = 0; has_steps && i < marks->all.count; i++) {
        const struct step_mark *mark = &marks->all.items[i];
        int64_t middle_ps = mark->window.start_ps + (mark->window.end_ps - mark->window.start_ps) / 2;
        struct batch_window step = {mark->window, batch_of_mark(tallying, mark, member->offset_ps)};
        if (marks->by_device)
            step.window = marks->by_device[i * host_devices(member->host)->all.count + walk->part.device->number];
        if (step.batch < BATCHES && step.window.end_ps > step.window.start_ps &&
            interval_touches(chosen, middle_ps, middle_ps))
            VEC_PUSH(walk->scratch, walk->windows, step);
    }
    VEC_SORT(walk->windows, compare_windows);
    VEC_EACH (step, walk->windows)
        tallying->weights[step->batch]++;
}

/* Tallies */

static size_t tally_of(struct tallying *tallying, enum item_group group, struct item item)
{
    item.family = hash_text(item.kind, hash_text(item.scope, 0));
    item.key = hash_text(item.shape, item.family);
    size_t number = map_number(tallying->scratch, &tallying->numbers[group], item.key);
    if (number < tallying->tallies[group].count)
        return number + 1;
    VEC_PUSH(tallying->scratch, tallying->tallies[group], (struct tally){.item = item, .costliest_ns = -1});
    for (size_t batch = 0; batch < tallying->batch_count; batch++)
        VEC_PUSH(tallying->scratch, tallying->sums_ns[group], 0);
    return number + 1;
}

static struct source describe_site(struct tallying *tallying, const struct op_site *site, struct lasting_name lasting)
{
    const char *named = *lasting.scope ? lasting.scope : "(no scope)";
    const char *category = *site->category ? site->category : "(no category)";
    struct item op = {.scope = lasting.scope, .kind = lasting.kind, .shape = lasting.shape};
    struct item of_scope = {.scope = "", .kind = named, .shape = "", .name = named, .program_id = ""};
    struct item of_category = {.scope = "", .kind = category, .shape = "", .name = category, .program_id = ""};
    return (struct source){.tallies = {[ITEMS_OP] = tally_of(tallying, ITEMS_OP, op),
                                       [ITEMS_SCOPE] = tally_of(tallying, ITEMS_SCOPE, of_scope),
                                       [ITEMS_CATEGORY] = tally_of(tallying, ITEMS_CATEGORY, of_category)}};
}

static struct source describe_kernel(struct tallying *tallying, const struct label *label)
{
    struct item kernel = {.scope = "", .kind = name_without_number(tallying->scratch, label->name), .shape = ""};
    return (struct source){.tallies = {[ITEMS_KERNEL] = tally_of(tallying, ITEMS_KERNEL, kernel)}};
}

static void feed_tallies(struct tallying *tallying, struct source *source, const struct work *work,
                         const double *sums_ns)
{
    size_t batch_count = tallying->batch_count;
    for (size_t batch = 0; batch < batch_count; batch++)
        source->total_ns += sums_ns[batch];
    for (size_t group = 0; group < ITEM_GROUP_COUNT; group++) {
        if (!source->tallies[group])
            continue;
        size_t position = source->tallies[group] - 1;
        struct tally *tally = &tallying->tallies[group].items[position];
        for (size_t batch = 0; batch < batch_count; batch++)
            tallying->sums_ns[group].items[position * batch_count + batch] += sums_ns[batch];
        tally->runs += work->runs;
        if (source->total_ns <= tally->costliest_ns)
            continue;
        tally->costliest_ns = source->total_ns;
        tally->item.activity = work->label->activity;
        if (group == ITEMS_OP || group == ITEMS_KERNEL) {
            tally->item.name = work->site ? work->site->name : work->label->name;
            tally->item.program_id = work->site ? work->site->program_id : "";
        }
    }
}

/* `sources` are the host's, by work_number(). */
static void add_walk(struct tallying *tallying, const struct walk *walk, struct source *sources)
{
    const struct lasting_name *names = host_lasting_names(walk->part.member->host);
    for (size_t i = 0; i < walk->works.count; i++) {
        const struct work *work = &walk->works.items[i];
        struct source *source = &sources[work_number(walk, work->site, work->label)];
        if (!source->tallies[work->site ? ITEMS_OP : ITEMS_KERNEL])
            *source = work->site ? describe_site(tallying, work->site, names[work->site->number])
                                 : describe_kernel(tallying, work->label);
        feed_tallies(tallying, source, work, &walk->sums_ns.items[i * walk->batch_count]);
    }
    tallying->launched_ns += walk->launched_ns;
    tallying->late_ns += walk->late_ns;
}

static void walk_device(void *walks, size_t index, unsigned worker)
{
    (void)worker;
    walk_ops((struct walk *)walks + index);
}

static void add_host(struct tallying *tallying, const struct selection *selection, const struct session_host *member,
                     bool has_steps)
{
    const struct host *host = member->host;
    struct pool *scratch = pool_new(tallying->scratch);
    size_t site_count = host_attribution(host)->sites.count, work_count = site_count + host->labels->all.count;
    /* A step counts whole, even where the chosen range cuts it. */
    struct selection all_time = *selection;
    all_time.has_window = false;
    bool has_main = false, *is_run_seen = NEW_ARRAY(scratch, bool, host_attribution(host)->runs.count);
    VEC_EACH (device, host_devices(host)->all)
        has_main |= selection_has_device(selection, device) && !device->process->is_auxiliary;
    VEC(struct walk) walks = {0};
    VEC_EACH (device, host_devices(host)->all) {
        if (!selection_has_device(selection, device) || (has_main && device->process->is_auxiliary))
            continue;
        struct walk walk = {.scratch = scratch,
                            .part = {&all_time, member, device, SIDE_DEVICE},
                            .batch_count = tallying->batch_count,
                            .site_count = site_count,
                            .places = NEW_ARRAY(scratch, uint32_t, work_count)};
        list_windows(tallying, &walk, selection_event_window(selection, member), has_steps);
        if (walk.windows.count)
            VEC_PUSH(scratch, walks, walk);
    }
    parallel_for(walks.count, walk_device, walks.items);
    struct source *sources = NEW_ARRAY(scratch, struct source, work_count);
    VEC_EACH (walk, walks) {
        VEC_EACH (track, walk->part.device->tracks)
            if ((*track)->role == ROLE_STREAM)
                walk_stream(walk, *track, is_run_seen, has_steps);
        add_walk(tallying, walk, sources);
    }
    pool_free(scratch);
}

static void note_early_work(struct pool *pool, struct run_record *record)
{
    double all_ns = 0, early_ns = 0;
    VEC_EACH (item, record->items[ITEMS_CATEGORY]) {
        all_ns += item->time.mean;
        early_ns += text_is(item->kind, UNCLAIMED_EARLY) ? item->time.mean : 0;
    }
    if (early_ns > 0.02 * all_ns)
        VEC_PUSH(pool, record->notes,
                 text_format(pool,
                             "%.0f%% of the device time was launched before recording began. It has no op, so the ops "
                             "hold only a part of a step: compare the kernels instead.",
                             100 * early_ns / all_ns));
}

void record_items(struct pool *pool, struct pool *scratch, const struct selection *selection, struct run_record *record)
{
    const struct series *series = &record->steps;
    size_t kept = (size_t)series->counts[FATE_KEPT], seen = 0;
    if (kept == 0)
        return;
    struct tallying tallying = {.scratch = scratch,
                                .series = series,
                                .batch_count = MIN(kept, BATCHES),
                                .batch_of = NEW_ARRAY(scratch, size_t, series->steps.count)};
    for (size_t i = 0; i < series->steps.count; i++) {
        const struct timed_step *step = &series->steps.items[i];
        struct map_slot *slot = map_claim(scratch, &tallying.step_by_name, hash_text(step->name, 0));
        slot->value = slot->value ? UINT64_MAX : i + 1;
        tallying.batch_of[i] = step->fate == FATE_KEPT ? seen++ * tallying.batch_count / kept : BATCHES;
    }
    VEC_EACH (member, selection->hosts)
        add_host(&tallying, selection, *member, !text_is(record->step_source, "none"));
    double weight = 0;
    for (size_t i = 0; i < BATCHES; i++)
        weight += tallying.weights[i];
    for (size_t group = 0; group < ITEM_GROUP_COUNT; group++)
        VEC_EACH (tally, tallying.tallies[group]) {
            struct item item = tally->item;
            const char **texts[] = {&item.scope, &item.kind, &item.shape, &item.name, &item.program_id};
            for (size_t i = 0; i < COUNT_OF(texts); i++)
                *texts[i] = text_keep(pool, *texts[i]);
            size_t first = (size_t)(tally - tallying.tallies[group].items) * tallying.batch_count;
            item.time =
                estimate_of_groups(&tallying.sums_ns[group].items[first], tallying.weights, tallying.batch_count);
            item.count = tally->runs / weight;
            if (item.time.mean > 0)
                VEC_PUSH(pool, record->items[group], item);
        }
    note_early_work(pool, record);
    if (tallying.late_ns > 0.02 * tallying.launched_ns)
        VEC_PUSH(
            pool, record->notes,
            text_format(pool,
                        "%.0f%% of the work that its steps launched ran after the last of them. Op and kernel times "
                        "include it; the step's time, parts and rates are of what ran during the step.",
                        100 * tallying.late_ns / tallying.launched_ns));
}
