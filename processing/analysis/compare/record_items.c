/* record_items.c - the time of each op, kernel, scope and category in a kept step, under names that survive a
 * recompilation. Steps are summed in batches, whose differences give each mean its error in bounded memory. */
#include "processing/analysis/compare/names.h"
#include "processing/analysis/compare/record.h"
#include "processing/analysis/runs.h"
#include "processing/analysis/step_marks.h"
#include "processing/base/sort.h"

enum { BATCHES = 32 };

struct tally {
    struct item item;
    double runs, costliest_ns;
};

/* A site, or a kernel's label, and the tallies that it feeds: by group, 1 + a position or 0. */
struct source {
    size_t tallies[ITEM_GROUP_COUNT];
    const struct site *site;
    double total_ns;
};

struct batch_window {
    struct window window; /* in the host's time */
    size_t batch;
};

struct tallying {
    struct pool *scratch;
    const struct series *series;
    size_t *batch_of;        /* by step; BATCHES for one that is not kept */
    struct map step_by_name; /* 1 + its position, or UINT64_MAX if several have the name */
    double weights[BATCHES]; /* steps, times the devices that took part */
    struct map numbers[ITEM_GROUP_COUNT];
    VEC(struct tally) tallies[ITEM_GROUP_COUNT];
    size_t batch_count;
    VEC(double) sums_ns[ITEM_GROUP_COUNT]; /* by tally and batch */
    VEC(struct source) sources;
    double launched_ns, late_ns; /* the work launched in kept steps, and the part of it that ran after them */

    /* Of the device that is being walked. */
    const struct host *host;
    const struct lasting_name *names;
    uint32_t *site_sources, *label_sources; /* of its host, by number: 1 + a position, or 0 */
    VEC(struct batch_window) windows;
    size_t last;
};

/* Sums */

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

static struct source describe_site(struct tallying *tallying, const struct site *site)
{
    const struct lasting_name *lasting = &tallying->names[site->number];
    const char *named = *lasting->scope ? lasting->scope : "(no scope)";
    const char *category = *site->category ? site->category : "(no category)";
    struct item op = {.scope = lasting->scope,
                      .kind = lasting->kind,
                      .shape = lasting->shape,
                      .name = site->name,
                      .program_id = site->program_id};
    struct item of_scope = {.scope = "", .kind = named, .shape = "", .name = named, .program_id = ""};
    struct item of_category = {.scope = "", .kind = category, .shape = "", .name = category, .program_id = ""};
    return (struct source){.site = site,
                           .tallies = {[ITEMS_OP] = tally_of(tallying, ITEMS_OP, op),
                                       [ITEMS_SCOPE] = tally_of(tallying, ITEMS_SCOPE, of_scope),
                                       [ITEMS_CATEGORY] = tally_of(tallying, ITEMS_CATEGORY, of_category)}};
}

static struct source describe_kernel(struct tallying *tallying, const struct label *label)
{
    struct item kernel = {.scope = "",
                          .kind = name_without_number(tallying->scratch, label->name),
                          .shape = "",
                          .name = label->name,
                          .program_id = ""};
    return (struct source){.tallies = {[ITEMS_KERNEL] = tally_of(tallying, ITEMS_KERNEL, kernel)}};
}

/* Work of a site or, without one, of the kernel with this label. */
static void add_work(struct tallying *tallying, const struct site *site, const struct label *label, size_t batch,
                     double time_ns, bool is_new_run)
{
    uint32_t *number = site ? &tallying->site_sources[site->number] : &tallying->label_sources[label->id];
    if (UNLIKELY(!*number)) {
        VEC_PUSH(tallying->scratch, tallying->sources,
                 site ? describe_site(tallying, site) : describe_kernel(tallying, label));
        *number = (uint32_t)tallying->sources.count;
    }
    struct source *source = &tallying->sources.items[*number - 1];
    source->total_ns += time_ns;
    for (size_t group = 0; group < ITEM_GROUP_COUNT; group++) {
        if (!source->tallies[group])
            continue;
        size_t position = source->tallies[group] - 1;
        struct tally *tally = &tallying->tallies[group].items[position];
        tallying->sums_ns[group].items[position * tallying->batch_count + batch] += time_ns;
        tally->runs += is_new_run;
        if (source->total_ns <= tally->costliest_ns)
            continue;
        tally->costliest_ns = source->total_ns;
        tally->item.activity = label->activity;
        if (group == ITEMS_OP || group == ITEMS_KERNEL) {
            tally->item.name = site ? site->name : label->name;
            tally->item.program_id = site ? site->program_id : "";
        }
    }
}

/* The last kept step that starts no later than `time_ps`, or else the first. */
static size_t window_at(struct tallying *tallying, int64_t time_ps)
{
    const struct batch_window *windows = tallying->windows.items;
    if (window_touches(windows[tallying->last].window, time_ps, time_ps))
        return tallying->last;
    size_t low = tallying->last + 1;
    if (low + 1 < tallying->windows.count && windows[low].window.start_ps <= time_ps &&
        time_ps < windows[low + 1].window.start_ps)
        return tallying->last = low;
    low = 0;
    for (size_t high = tallying->windows.count, half; (half = (high - low) / 2);)
        *(windows[low + half].window.start_ps <= time_ps ? &low : &high) = low + half;
    return tallying->last = low;
}

/* An event's time is shared between the steps that it overlaps. It counts as a run in the one that holds its middle. */
static void add_event(struct tallying *tallying, const struct site *site, struct event_ref event, int64_t time_ps,
                      bool is_new_run)
{
    int64_t start_ps = event.track->starts[event.index], length_ps = track_duration(event.track, event.index);
    int64_t end_ps = start_ps + length_ps, middle_ps = start_ps + length_ps / 2;
    const struct batch_window *end = tallying->windows.items + tallying->windows.count;
    for (const struct batch_window *step = &tallying->windows.items[window_at(tallying, start_ps)];
         step < end && step->window.start_ps <= end_ps; step++) {
        if (!window_touches(step->window, start_ps, end_ps))
            continue;
        int64_t inside_ps = window_overlap(step->window, start_ps, end_ps);
        double share = inside_ps < length_ps ? (double)inside_ps / (double)length_ps : 1;
        add_work(tallying, site, track_label(event.track, event.index), step->batch, share * (double)time_ps / 1e3,
                 is_new_run && window_touches(step->window, middle_ps, middle_ps));
    }
}

static void add_nested_op(void *context, const struct op_run *run)
{
    if (run->site)
        add_event(context, run->site, run->event, run->self_ps, true);
}

/* Work that was launched within a step counts there whole. */
static void add_launched(struct tallying *tallying, const struct site *site, struct event_ref event, int64_t launch_ps,
                         bool is_new_run)
{
    const struct batch_window *step = &tallying->windows.items[window_at(tallying, launch_ps)];
    if (!window_touches(step->window, launch_ps, launch_ps))
        return;
    int64_t start_ps = event.track->starts[event.index], length_ps = track_duration(event.track, event.index);
    add_work(tallying, site, track_label(event.track, event.index), step->batch, (double)length_ps / 1e3, is_new_run);
    if (!site)
        return;
    int64_t late_ps = start_ps + length_ps - MAX(start_ps, VEC_LAST(tallying->windows).window.end_ps);
    tallying->launched_ns += (double)length_ps / 1e3;
    tallying->late_ns += (double)MAX(late_ps, 0) / 1e3;
}

/* The number of a stream's events that were queued before recording began: those ahead of the first with a launch.
 * Where launches are missing throughout, it is 0. */
static uint32_t count_backlog(const struct attribution *attribution, const struct track *track)
{
    for (uint32_t i = 0; i < track->count; i++) {
        if (attribution_launch(attribution, (struct event_ref){track, i}))
            return i;
    }
    return 0;
}

/* The host runs ahead of the device, so where the host marks the steps, work counts in the step that launched it.
 * Without a launch, or with one between two steps, it counts where it ran. */
static void add_stream(struct tallying *tallying, const struct track *track, bool *is_run_seen, bool has_steps)
{
    const struct attribution *attribution = host_attribution(tallying->host);
    const struct step_marks *marks = host_step_marks(tallying->host);
    bool by_launch = has_steps && marks->all.count && !marks->device_timed && !marks->by_device;
    for (uint32_t i = by_launch ? count_backlog(attribution, track) : 0; i < track->count; i++) {
        struct event_ref event = {track, i};
        const struct label *label = track_label(track, i);
        if (!(label->traits & DEVICE_WORK_BITS))
            continue;
        const struct site *site = attribution_site(attribution, event);
        const struct run *run = attribution_run(attribution, event);
        bool is_new_run = !run || !is_run_seen[run - attribution->runs.items];
        if (run)
            is_run_seen[run - attribution->runs.items] = true;
        const struct launch *launch = by_launch ? attribution_launch(attribution, event) : NULL;
        int64_t launch_ps = launch ? launch->event.track->starts[launch->event.index] : 0;
        if (launch && (launch_ps < marks->all.items[0].window.start_ps || step_marks_find(marks, launch_ps) >= 0)) {
            if (site)
                add_launched(tallying, site, event, launch_ps, is_new_run);
            if (label->kind == KIND_KERNEL)
                add_launched(tallying, NULL, event, launch_ps, true);
            continue;
        }
        if (site)
            add_event(tallying, site, event, track_duration(track, i), is_new_run);
        if (label->kind == KIND_KERNEL)
            add_event(tallying, NULL, event, track_duration(track, i), true);
    }
}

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

static void list_windows(struct tallying *tallying, const struct run_part *part, bool has_steps)
{
    const struct step_marks *marks = host_step_marks(tallying->host);
    struct window chosen = scope_event_window(part->scope, part->member);
    tallying->windows.count = tallying->last = 0;
    if (!has_steps)
        VEC_PUSH(tallying->scratch, tallying->windows, (struct batch_window){chosen, 0});
    for (size_t i = 0; has_steps && i < marks->all.count; i++) {
        const struct step_mark *mark = &marks->all.items[i];
        int64_t middle_ps = mark->window.start_ps + (mark->window.end_ps - mark->window.start_ps) / 2;
        struct batch_window step = {mark->window, batch_of_mark(tallying, mark, part->member->offset_ps)};
        if (marks->by_device)
            step.window = marks->by_device[i * host_devices(tallying->host)->all.count + part->device->number];
        if (step.batch < BATCHES && step.window.end_ps > step.window.start_ps &&
            window_touches(chosen, middle_ps, middle_ps))
            VEC_PUSH(tallying->scratch, tallying->windows, step);
    }
    VEC_SORT(tallying->windows, compare_windows);
    VEC_EACH (step, tallying->windows)
        tallying->weights[step->batch]++;
}

static void add_host(struct tallying *tallying, const struct scope *scope, const struct session_host *member,
                     bool has_steps)
{
    const struct host *host = tallying->host = member->host;
    tallying->names = host_lasting_names(host);
    tallying->site_sources = NEW_ARRAY(tallying->scratch, uint32_t, host_attribution(host)->sites.count);
    tallying->label_sources = NEW_ARRAY(tallying->scratch, uint32_t, host->labels->all.count);
    /* A step counts whole, even where the chosen range cuts it. */
    struct scope all_time = *scope;
    all_time.has_window = false;
    bool has_main = false, *is_run_seen = NEW_ARRAY(tallying->scratch, bool, host_attribution(host)->runs.count);
    VEC_EACH (device, host_devices(host)->all)
        has_main |= scope_has_device(scope, device) && !device->process->is_auxiliary;
    VEC_EACH (device, host_devices(host)->all) {
        if (!scope_has_device(scope, device) || (has_main && device->process->is_auxiliary))
            continue;
        list_windows(tallying, &(struct run_part){scope, member, device, SIDE_DEVICE}, has_steps);
        if (tallying->windows.count == 0)
            continue;
        runs_visit(tallying->scratch, &(struct run_part){&all_time, member, device, SIDE_DEVICE}, add_nested_op,
                   tallying);
        VEC_EACH (track, device->tracks)
            if ((*track)->role == ROLE_STREAM)
                add_stream(tallying, *track, is_run_seen, has_steps);
    }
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

void record_items(struct pool *pool, struct pool *scratch, const struct scope *scope, struct run_record *record)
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
    VEC_EACH (member, scope->hosts)
        add_host(&tallying, scope, *member, !text_is(record->step_source, "none"));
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
