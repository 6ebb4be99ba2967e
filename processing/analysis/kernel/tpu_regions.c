#include "processing/analysis/kernel/tpu_regions.h"

#include "processing/aggregate/host_visit.h"
#include "processing/analysis/ops/op_ids.h"
#include "processing/analysis/timeline/result_keeper.h"
#include "processing/base/share.h"
#include "processing/derive/kernel/enclosing_kernel.h"
#include "processing/derive/track_selection.h"
#include "processing/semantics/kernel/inner_lines.h"

/* What is known of a row beside its cells. */
struct region_tally {
    interval_list busy; /* on the current device */
    int64_t longest_ps;
};

struct region_table {
    region_rows rows;
    VEC(struct region_tally) tallies;
    struct map numbers;
};

struct region_sweep {
    struct pool *pool;
    struct result_keeper keeper;
    bool has_rows; /* false while only the kernels are listed */
    uint64_t wanted_key;
    enum region_group group;
    traced_kernels kernels;
    VEC(int64_t) longest_runs_ps; /* by kernel */
    struct map kernel_numbers;
    struct region_table regions, units;

    /* These are about the device that is being swept. */
    struct pool *scratch;
    const struct session_host *member;
    struct map counted_runs;
    bool has_source_track;
};

/* The run in which the latest inner event lay. */
struct current_run {
    struct event_ref op;
    struct interval window; /* cut to the selection */
    size_t kernel;          /* 1 + its position; 0 if the run is not wanted */
};

static struct current_run enter_run(struct region_sweep *sweep, const struct event *op, struct interval window)
{
    const struct op_site *site = op ? attribution_site_of(host_attribution(sweep->member->host), *op) : NULL;
    uint64_t key = site ? op_key(site->name, site->program_id) : op_key(NO_KERNEL_NAME, "");
    struct current_run run = {op ? op->ref : (struct event_ref){0}, window, 0};
    if (op)
        run.window = (struct interval){MAX(op->start_ps, window.start_ps), MIN(op->end_ps, window.end_ps)};
    if ((sweep->has_rows && key != sweep->wanted_key) || interval_length(run.window) <= 0)
        return run;
    size_t number = map_number(sweep->pool, &sweep->kernel_numbers, key);
    if (number == sweep->kernels.count) {
        VEC_PUSH(sweep->pool, sweep->kernels, (struct traced_kernel){.key = key});
        VEC_PUSH(sweep->pool, sweep->longest_runs_ps, 0);
    }
    run.kernel = number + 1;
    if (!site || map_claim(sweep->scratch, &sweep->counted_runs, op->ref.index)->value++)
        return run;
    struct traced_kernel *kernel = &sweep->kernels.items[number];
    kernel->run_count++;
    kernel->total_ps += interval_length(run.window);
    if (interval_length(run.window) > sweep->longest_runs_ps.items[number]) {
        sweep->longest_runs_ps.items[number] = interval_length(run.window);
        kernel->longest = keeper_event(&sweep->keeper, (struct session_event){sweep->member, op->ref});
    }
    return run;
}

/* Returns 1 + the row's position. `track` may be NULL. */
static uint32_t find_row(struct region_sweep *sweep, struct region_table *table, const char *name, const char *track)
{
    uint64_t id = hash_text(name, track ? hash_text(track, 0) : 0);
    size_t number = map_number(sweep->pool, &table->numbers, id);
    if (number == table->rows.count) {
        VEC_PUSH(sweep->pool, table->rows,
                 (struct region_row){.id = id,
                                     .name = keeper_copy(&sweep->keeper, name),
                                     .track = keeper_copy(&sweep->keeper, track),
                                     .total_cycles = NAN,
                                     .mean_cycles = NAN,
                                     .min_cycles = NAN,
                                     .max_cycles = NAN});
        VEC_PUSH(sweep->pool, table->tallies, (struct region_tally){.longest_ps = -1});
    }
    return (uint32_t)number + 1;
}

static void add_to_row(struct region_sweep *sweep, struct region_table *table, uint32_t place, struct event_ref event,
                       struct interval time)
{
    struct region_row *row = &table->rows.items[place - 1];
    struct region_tally *tally = &table->tallies.items[place - 1];
    row->count++;
    row->total_ps += interval_length(time);
    if (tally->busy.count && time.start_ps < VEC_LAST(tally->busy).start_ps)
        VEC_PUSH(sweep->scratch, tally->busy, time);
    else
        intervals_append(sweep->scratch, &tally->busy, time.start_ps, time.end_ps);
    if (interval_length(time) > tally->longest_ps) {
        tally->longest_ps = interval_length(time);
        row->longest = keeper_event(&sweep->keeper, (struct session_event){sweep->member, event});
    }
}

/* Each grouping reads one kind of track, so that no event is counted on two levels. */
static bool is_in_rows(const struct region_sweep *sweep, enum inner_line line)
{
    if (sweep->group == REGIONS_BY_REGION)
        return line == INNER_PRIMITIVES || line == INNER_OPS;
    return line == (sweep->group == REGIONS_BY_SOURCE && sweep->has_source_track ? INNER_SOURCE : INNER_UNIT);
}

static uint32_t find_row_of_label(struct region_sweep *sweep, const struct track *track, const struct label *label)
{
    const char *source = sweep->has_source_track ? label->name : label->facts[FACT_SOURCE];
    const char *scope = label->facts[FACT_FRAMEWORK_OP];
    if (sweep->group == REGIONS_BY_SOURCE)
        return find_row(sweep, &sweep->regions, *source ? source : "(no source line)", NULL);
    if (sweep->group == REGIONS_BY_SCOPE)
        return find_row(sweep, &sweep->regions, *scope ? scope : "(no scope)", NULL);
    return find_row(sweep, &sweep->regions, label->name, track->name);
}

static void sweep_track(struct region_sweep *sweep, const struct track *track, struct interval window)
{
    enum inner_line line = inner_line_from_name(track->name);
    bool fills_rows = sweep->has_rows && is_in_rows(sweep, line);
    uint32_t *places = NEW_ARRAY(sweep->scratch, uint32_t, fills_rows ? track->label_table->all.count : 0), unit = 0;
    struct event_cursor events = events_touching(track, window, ANY_TRAITS);
    struct kernel_finder finder = kernel_finder_new(sweep->member->host, track, event_cursor_next_start(&events));
    struct current_run run = {0};
    bool has_run = false;
    EACH_EVENT (event, events) {
        const struct event *op = kernel_finder_find(&finder, event);
        if (!has_run || (op ? !run.op.track || op->ref.index != run.op.index : run.op.track != NULL))
            run = enter_run(sweep, op, window);
        has_run = true;
        if (!run.kernel)
            continue;
        sweep->kernels.items[run.kernel - 1].event_count++;
        struct interval time = {MAX(event.start_ps, run.window.start_ps), 0};
        time.end_ps = MAX(time.start_ps, MIN(event.end_ps, run.window.end_ps));
        if (fills_rows) {
            uint32_t *place = &places[event.label->id];
            *place = *place ? *place : find_row_of_label(sweep, track, event.label);
            add_to_row(sweep, &sweep->regions, *place, event.ref, time);
        }
        if (sweep->has_rows && line == INNER_UNIT) {
            if (!unit)
                unit = find_row(sweep, &sweep->units, text_copy(sweep->scratch, inner_line_unit(track->name)),
                                track->name);
            add_to_row(sweep, &sweep->units, unit, event.ref, time);
        }
    }
}

static void end_device(struct region_table *table)
{
    for (size_t i = 0; i < table->rows.count; i++) {
        interval_list *busy = &table->tallies.items[i].busy;
        intervals_merge(busy);
        VEC_EACH (interval, *busy)
            table->rows.items[i].busy_ps += interval_length(*interval);
        *busy = (interval_list){0};
    }
}

static void sweep_host(void *context, struct pool *scratch, const struct selection *one, void *part)
{
    (void)part;
    struct region_sweep *sweep = context;
    const struct host *host = (sweep->member = visited_member(one))->host;
    VEC_EACH (process, host->processes) {
        if (!(*process)->is_device || (one->device && !text_is(one->device, (*process)->name)))
            continue;
        sweep->scratch = pool_new(scratch);
        sweep->counted_runs = (struct map){0};
        sweep->has_source_track = false;
        track_vec tracks = {0}, own = process_tracks(host, *process);
        VEC_EACH (track, own)
            if ((*track)->role == ROLE_INSIDE_KERNEL) {
                VEC_PUSH(sweep->scratch, tracks, *track);
                sweep->has_source_track |= inner_line_from_name((*track)->name) == INNER_SOURCE;
            }
        /* Selecting a device's ops selects their insides too. */
        const struct track *ops = tracks.count ? process_track(host, *process, ROLE_OPS) : NULL;
        struct interval ops_window = ops ? selection_on_track(one, sweep->member, ops).window : (struct interval){0};
        VEC_EACH (track, tracks)
            sweep_track(sweep, *track,
                        interval_length(ops_window) > 0 ? ops_window
                                                        : selection_on_track(one, sweep->member, *track).window);
        end_device(&sweep->regions);
        end_device(&sweep->units);
        pool_free(sweep->scratch);
    }
}

static bool host_has_inner_tracks(const struct host_info *info)
{
    return info->has_inner_tracks;
}

static void sweep_hosts(struct region_sweep *sweep, const struct selection *selection)
{
    sweep->keeper.pool = sweep->pool;
    hosts_visit(sweep->pool, selection,
                &(struct host_visitor){.add = sweep_host, .context = sweep, .wants = host_has_inner_tracks});
}

traced_kernels tpu_traced_kernels(struct pool *pool, const struct selection *selection)
{
    struct region_sweep sweep = {.pool = pool};
    sweep_hosts(&sweep, selection);
    return sweep.kernels;
}

struct tpu_regions tpu_regions_total(struct pool *pool, const struct selection *selection, uint64_t kernel_key,
                                     enum region_group group)
{
    struct region_sweep sweep = {.pool = pool, .has_rows = true, .wanted_key = kernel_key, .group = group};
    sweep_hosts(&sweep, selection);
    struct tpu_regions result = {.rows = sweep.regions.rows, .units = sweep.units.rows};
    if (sweep.kernels.count)
        result.kernel = sweep.kernels.items[0];
    VEC_EACH (row, result.rows)
        row->share = share_of(row->busy_ps, result.kernel.total_ps);
    VEC_EACH (unit, result.units) {
        unit->share = share_of(unit->busy_ps, result.kernel.total_ps);
        if (unit->share > (result.bound ? result.bound->share : 0))
            result.bound = unit;
    }
    return result;
}
