#include "processing/analysis/fleet/step_matrix.h"

#include "processing/analysis/fleet/lateness.h"
#include "processing/analysis/timeline/ids.h"
#include "processing/base/sort.h"

static int64_t middle_of(struct interval window)
{
    return window.start_ps + (window.end_ps - window.start_ps) / 2;
}

static bool column_precedes(const void *columns, uint32_t a, uint32_t b)
{
    const struct step_matrix_column *all = columns;
    return all[a].window.start_ps < all[b].window.start_ps;
}

size_t *fleet_steps_match(struct step_matcher *matcher, const struct host_collectives *collectives, int64_t offset_ps,
                          bool are_named)
{
    size_t count = collectives->steps.count, *turns = NEW_ARRAY(matcher->pool, size_t, count);
    struct step_mark *marks = NEW_ARRAY(matcher->pool, struct step_mark, count);
    for (size_t i = 0; i < count; i++)
        marks[i] =
            (struct step_mark){.key = collectives->steps.items[i].key, .window = collectives->steps.items[i].window};
    step_matcher_add(matcher, marks, count, offset_ps, are_named, turns);
    pool_release(matcher->pool, marks);
    return turns;
}

static void find_columns(struct pool *pool, const struct fleet *fleet, struct step_matrix *matrix)
{
    bool any_marked = false;
    VEC_EACH (host, fleet->hosts)
        any_marked |= host->is_chosen && host->collectives->steps_are_marked;
    struct step_matcher matcher = {.pool = pool};
    struct map numbers = {0};
    VEC(struct step_matrix_column) columns = {0};
    matrix->column_numbers = NEW_ARRAY(pool, ptrdiff_t *, fleet->hosts.count);
    for (size_t h = 0; h < fleet->hosts.count; h++) {
        const struct fleet_host *host = &fleet->hosts.items[h];
        ptrdiff_t *column_of = matrix->column_numbers[h] = NEW_ARRAY(pool, ptrdiff_t, host->collectives->steps.count);
        bool takes_part = host->is_chosen && host->collectives->steps_are_marked == any_marked;
        size_t *turns =
            takes_part ? fleet_steps_match(&matcher, host->collectives, host->member->offset_ps, any_marked) : NULL;
        for (size_t i = 0; i < host->collectives->steps.count; i++) {
            const struct fleet_step *step = &host->collectives->steps.items[i];
            int64_t middle_ps = middle_of(step->window);
            column_of[i] = -1;
            if (!takes_part || middle_ps < host->window.start_ps || middle_ps >= host->window.end_ps ||
                !collectives_phase_holds(host->collectives, middle_ps))
                continue;
            size_t number = map_number(pool, &numbers, turns[i]);
            if (number >= columns.count)
                VEC_PUSH(
                    pool, columns,
                    (struct step_matrix_column){step->name, step_id(pool, host->member, i), {INT64_MAX, INT64_MIN}});
            struct interval *window = &columns.items[number].window;
            *window = (struct interval){MIN(window->start_ps, member_session_ps(host->member, step->window.start_ps)),
                                        MAX(window->end_ps, member_session_ps(host->member, step->window.end_ps))};
            column_of[i] = (ptrdiff_t)number;
        }
        pool_release(pool, turns);
    }
    const uint32_t *order = sorted_order(pool, columns.count, column_precedes, columns.items);
    ptrdiff_t *positions = NEW_ARRAY(pool, ptrdiff_t, columns.count);
    for (size_t i = 0; i < columns.count; i++) {
        VEC_PUSH(pool, matrix->columns, columns.items[order[i]]);
        positions[order[i]] = (ptrdiff_t)i;
    }
    for (size_t h = 0; h < fleet->hosts.count; h++)
        for (size_t i = 0; i < fleet->hosts.items[h].collectives->steps.count; i++)
            if (matrix->column_numbers[h][i] >= 0)
                matrix->column_numbers[h][i] = positions[matrix->column_numbers[h][i]];
}

static struct step_matrix_cell cell_of(const struct fleet_times *times, const struct interval_index *waits)
{
    return (struct step_matrix_cell){{[MEASURE_WAITING] = interval_index_length_within(waits, times->window),
                                      [MEASURE_WORK] = times->work_ps,
                                      [MEASURE_EXPOSED] = times->exposed_ps,
                                      [MEASURE_TOTAL] = times->total_ps,
                                      [MEASURE_STEP] = times->window.end_ps - times->window.start_ps}};
}

/* Lateness belongs to the step in which the late call starts. What that step is too short to hold was lost before it.
 */
static void add_lateness(struct pool *pool, const struct fleet *fleet, struct step_matrix_row *device, size_t first,
                         size_t end)
{
    const struct host_collectives *collectives = device->host->collectives;
    late_calls calls = {0};
    for (size_t call = first; call < end; call++)
        late_calls_add(pool, &calls, fleet, device->host, call);
    late_calls_total(pool, calls);
    VEC_EACH (late, calls) {
        ptrdiff_t step = VEC_FIND_INTERVAL(collectives->steps, collectives->calls.starts_ps[late->call]);
        if (step >= 0)
            device->steps[step].ps[MEASURE_LATE] += late->late_ps;
        if (call_is_in_window(device->host, late->call))
            device->whole.ps[MEASURE_LATE] += late->late_ps;
    }
    pool_release(pool, calls.items);
    int64_t rest_ps = 0;
    for (size_t step = collectives->steps.count; step-- > 0;) {
        int64_t *ps = device->steps[step].ps;
        rest_ps += ps[MEASURE_LATE];
        ps[MEASURE_LATE] = MIN(rest_ps, MAX(ps[MEASURE_STEP], 0));
        rest_ps -= ps[MEASURE_LATE];
    }
}

/* The device's calls are the rows from `first` up to `end`. */
static void fill_device(struct pool *pool, const struct fleet *fleet, struct step_matrix_row *device, size_t first,
                        size_t end)
{
    const struct fleet_host *host = device->host;
    const struct host_collectives *collectives = host->collectives;
    interval_list waits = {0};
    for (size_t call = first; call < end; call++)
        intervals_append(pool, &waits, collectives->calls.starts_ps[call],
                         collectives->calls.starts_ps[call] + call_wait_ps(fleet, host, call));
    struct interval_index wait_index = interval_index_new(pool, waits);
    device->whole = cell_of(&collectives->devices.items[device->number].whole, &wait_index);
    if (collectives->has_phase) {
        int64_t *ps = device->whole.ps;
        ps[MEASURE_WAITING] = ps[MEASURE_STEP] = 0;
        VEC_EACH (window, collectives->phase_windows) {
            ps[MEASURE_WAITING] += interval_index_length_within(&wait_index, *window);
            ps[MEASURE_STEP] += interval_length(*window);
        }
    }
    device->steps = NEW_ARRAY(pool, struct step_matrix_cell, collectives->steps.count);
    for (size_t step = 0; step < collectives->steps.count; step++)
        device->steps[step] =
            cell_of(&collectives->step_times[step * collectives->devices.count + device->number], &wait_index);
    pool_release(pool, waits.items);
    pool_release(pool, wait_index.lengths_before_ps);
    add_lateness(pool, fleet, device, first, end);
}

struct step_matrix *step_matrix_build(struct pool *pool, const struct fleet *fleet)
{
    struct step_matrix *matrix = NEW(pool, struct step_matrix);
    find_columns(pool, fleet, matrix);
    VEC_EACH (host, fleet->hosts) {
        const struct collective_calls *calls = &host->collectives->calls;
        const bool *chosen = fleet_chosen_devices(pool, fleet, host);
        bool has_lead = false;
        for (size_t i = 0; i < host->collectives->devices.count; i++)
            has_lead |= chosen[i] && host->collectives->devices.items[i].leads;
        size_t first = 0, end = 0;
        for (uint32_t number = 0; number < host->collectives->devices.count; number++, first = end) {
            for (; end < calls->count && calls->device_numbers[end] == number; end++)
                matrix->knows_waits |= chosen[number] && call_instance(fleet, host, end)->count > 1;
            if (!chosen[number])
                continue;
            struct step_matrix_row device = {
                host, number, host->collectives->devices.items[number].leads || !has_lead, {{0}}, NULL};
            fill_device(pool, fleet, &device, first, end);
            VEC_PUSH(pool, matrix->devices, device);
        }
    }
    return matrix;
}
