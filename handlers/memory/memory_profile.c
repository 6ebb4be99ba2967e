/* memory_profile.c - the views `memory_profile`, `memory_curve`, `memory_steps` and `allocations`. */
#include <math.h>

#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/common.h"
#include "handlers/curves.h"
#include "handlers/table.h"
#include "handlers/views.h"
#include "processing/analysis/memory/growth.h"
#include "processing/analysis/memory/live_allocations.h"
#include "processing/base/sort.h"
#include "processing/derive/steps.h"
#include "processing/model/cursor.h"

enum { MAX_FAILURES_LISTED = 100, MAX_EVENTS_LISTED = 400 };

static const char *const series_keys[SERIES_COUNT] = {"in_use_bytes", "allocated_bytes", "reserved_bytes",
                                                      "fragmentation"};

static wide_t time_of(const struct allocator_use *use, size_t index)
{
    return (wide_t)counter_point_at(use->allocator->track, index).time_ps + use->member->offset_ps;
}

static bool comes_before(const struct allocator_use *a, const struct allocator_use *b)
{
    if (!a->allocator->device != !b->allocator->device)
        return a->allocator->device;
    return counter_point_at(a->allocator->track, a->peak).value > counter_point_at(b->allocator->track, b->peak).value;
}

/* Of those with this id or name, or of all: the one with the highest peak, a device's before the host's. */
static const struct allocator_use *main_allocator(struct pool *pool, allocator_uses uses, const char *wanted)
{
    const struct allocator_use *found = NULL;
    VEC_EACH (use, uses)
        if ((!wanted || text_is(wanted, use->allocator->name) || text_is(wanted, allocator_id(pool, use))) &&
            (!found || comes_before(use, found)))
            found = use;
    return found;
}

/* NULL if it has no events in the scope. */
static const struct allocator_use *select_allocator(const struct request *request, const struct selection *selection)
{
    struct pool *pool = request->pool;
    const char *wanted = request_text(request, "allocator");
    const struct allocator_use *found = main_allocator(pool, allocators_in_selection(pool, selection), wanted);
    if (found || !wanted)
        return found;
    SESSION_EACH_HOST (member, selection->session)
        VEC_EACH (allocator, *host_allocators(member->host))
            if (text_is(wanted, allocator->name) || text_is(wanted, track_id(pool, member, allocator->track)))
                return NULL;
    fail(ERR_BAD_REQUEST, "no allocator has the id or name \"%.80s\". The memory_profile view lists them", wanted);
}

static void finish_answer(struct buffer *out, const struct selection *selection, const struct allocator_use *use)
{
    bool is_elsewhere = false;
    SESSION_EACH_HOST (member, selection->session)
        is_elsewhere |= host_allocators(member->host)->count > 0;
    json_add_text(out, "allocator", use ? allocator_id(out->pool, use) : NULL);
    write_window(out, selection);
    if (!use)
        json_add_text(out, "unavailable",
                      is_elsewhere
                          ? "No allocations were recorded for the chosen host, device and range. Widen the choice."
                          : NO_MEMORY_EVENTS);
    json_close(out, '}');
}

static void write_state(struct buffer *out, const struct allocator_use *use, size_t index)
{
    json_add_ns(out, "time_ns", time_of(use, index));
    json_add_text(out, "event", event_id(out->pool, use->member, track_sample_event(use->allocator->track, index)));
    for (enum memory_series series = 0; series < SERIES_COUNT; series++)
        json_add_number(out, series_keys[series], allocator_value(use->allocator, series, index));
}

static void write_memory_event(struct buffer *out, const struct allocator_use *use, struct origin_finder *finder,
                               size_t index)
{
    static const char *const actions[] = {"allocate", "free", "fail"};
    enum memory_action action = track_memory_event(use->allocator->track, index)->action;
    size_t maker = action == MEMORY_FREE ? allocator_partners(use->allocator)[index] : index;
    json_open(out, NULL, '{');
    json_add_text(out, "action", actions[action]);
    json_add_number(out, "size_bytes", allocator_event_bytes(use->allocator, index));
    json_add_text_or_null(out, "name", maker == NO_PARTNER ? "" : allocation_origin(finder, maker).name);
    write_state(out, use, index);
    json_close(out, '}');
}

static void write_failures(struct buffer *out, const struct allocator_use *use)
{
    struct origin_finder finder = {.pool = out->pool, .allocator = use->allocator};
    int64_t count = 0;
    json_open(out, "failures", '[');
    VEC_EACH (index, *allocator_failures(use->allocator)) {
        int64_t time_ps = counter_point_at(use->allocator->track, *index).time_ps;
        if (interval_touches(use->window, time_ps, time_ps) && count++ < MAX_FAILURES_LISTED)
            write_memory_event(out, use, &finder, *index);
    }
    json_close(out, ']');
    json_add_integer(out, "failure_count", count);
}

static void write_growth(struct buffer *out, const struct growth *growth)
{
    json_open(out, "growth", '{');
    json_add_text(out, "trend", trend_name(growth->trend));
    json_add_integer(out, "step_count", (int64_t)growth->steps.count);
    json_add_number(out, "total_bytes", growth->bytes);
    json_add_number(out, "per_step_bytes", growth->bytes_per_step);
    json_add_number(out, "steps_left", growth->steps_left);
    json_close(out, '}');
}

static void write_allocator(struct buffer *out, const struct allocator_use *use)
{
    const struct allocator *allocator = use->allocator;
    struct sample_range own = counter_samples_in(allocator->track, use->window, false);
    struct growth growth = measure_growth(out->pool, use);
    text_list notes = {0};
    if (allocator->is_relative)
        VEC_PUSH(out->pool, notes,
                 "This capture records only changes, so what was allocated before it is unknown and the lowest point "
                 "is taken as 0. Newer versions of PyTorch record the totals.");
    if (track_memory_event(allocator->track, use->peak)->address == NO_ADDRESS)
        VEC_PUSH(out->pool, notes,
                 "It records no addresses, so a free is taken to end the latest allocation of the same size.");
    json_open(out, NULL, '{');
    json_add_text(out, "id", allocator_id(out->pool, use));
    json_add_text(out, "name", allocator->name);
    json_add_text(out, "host", use->member->name);
    json_add_text(out, "device", allocator->device);
    json_add_text(out, "runtime", allocator->is_xla ? "xla" : "pytorch");
    json_add_bool(out, "relative", allocator->is_relative);
    json_add_integer(out, "event_count", (int64_t)(own.to - own.from));
    json_add_ns(out, "first_ns", time_of(use, use->samples.from));
    json_add_ns(out, "last_ns", time_of(use, use->samples.to - 1));
    json_add_number(out, "peak_bytes", counter_point_at(allocator->track, use->peak).value);
    json_add_number(out, "end_bytes", counter_point_at(allocator->track, use->samples.to - 1).value);
    json_add_number(out, "lifetime_peak_bytes", allocator->lifetime_peak_bytes);
    json_add_number(out, "capacity_bytes", allocator_capacity_bytes(allocator));
    json_add_number(out, "device_bytes", allocator->capacity.total_bytes);
    json_open(out, "peak", '{');
    write_state(out, use, use->peak);
    json_close(out, '}');
    write_growth(out, &growth);
    write_failures(out, use);
    write_texts(out, "notes", notes);
    json_close(out, '}');
    pool_release(out->pool, growth.steps.items);
}

void handle_memory_profile(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    allocator_uses uses = allocators_in_selection(request->pool, &selection);
    json_open(out, NULL, '{');
    json_open(out, "allocators", '[');
    VEC_EACH (use, uses)
        write_allocator(out, use);
    json_close(out, ']');
    finish_answer(out, &selection, main_allocator(request->pool, uses, NULL));
}

static void write_curve(struct buffer *out, const struct allocator_use *use, size_t buckets)
{
    const struct allocator *allocator = use->allocator;
    sample_ranges ranges = counter_buckets(out->pool, allocator->track, use->window, buckets);
    write_curve_times(out, allocator->track, ranges, use->member->offset_ps);
    for (enum memory_series series = 0; series < SERIES_COUNT; series++)
        write_curve_values(out, series_keys[series], allocator_series(allocator, series), ranges);
    struct sample_range own = counter_samples_in(allocator->track, use->window, false);
    json_add_integer(out, "event_count", (int64_t)(own.to - own.from));
    if (own.to - own.from > MIN(buckets, MAX_EVENTS_LISTED)) {
        json_add_null(out, "events");
        return;
    }
    struct origin_finder finder = {.pool = out->pool, .allocator = allocator};
    json_open(out, "events", '[');
    for (size_t i = own.from; i < own.to; i++)
        write_memory_event(out, use, &finder, i);
    json_close(out, ']');
}

void handle_memory_curve(struct request *request)
{
    struct selection selection = request_selection(request);
    size_t buckets = request_buckets(request);
    const struct allocator_use *use = select_allocator(request, &selection);
    json_open(&request->body, NULL, '{');
    if (use)
        write_curve(&request->body, use, buckets);
    finish_answer(&request->body, &selection, use);
}

void handle_memory_steps(struct request *request)
{
    static const struct column columns[] = {
        {"name", CELL_NAME, offsetof(struct step_memory, name)},
        {"start_ns", CELL_TIME, offsetof(struct step_memory, start_ps)},
        {"duration_ns", CELL_TIME, offsetof(struct step_memory, duration_ps)},
        {"least_bytes", CELL_NUMBER, offsetof(struct step_memory, least_bytes)},
        {"peak_bytes", CELL_NUMBER, offsetof(struct step_memory, peak_bytes)},
        {"end_bytes", CELL_NUMBER, offsetof(struct step_memory, end_bytes)},
    };
    struct selection selection = request_selection(request);
    const struct allocator_use *use = select_allocator(request, &selection);
    struct growth growth = {.bytes = NAN, .bytes_per_step = NAN, .steps_left = NAN};
    if (use) {
        growth = measure_growth(request->pool, use);
        VEC_EACH (step, growth.steps)
            step->name = step_mark_name(request->pool, host_step_marks(use->allocator->host), step->mark);
    }
    if (!table_begin(request, "memory_steps", TABLE_OF(columns, growth.steps, NULL)))
        return;
    write_growth(&request->body, &growth);
    finish_answer(&request->body, &selection, use);
}

static const struct column holding_columns[] = {
    {"name", CELL_NAME, offsetof(struct live_allocation, origin.name)},
    {"kind", CELL_TEXT, offsetof(struct live_allocation, kind)},
    {"count", CELL_NUMBER, offsetof(struct live_allocation, count)},
    {"size_bytes", CELL_NUMBER, offsetof(struct live_allocation, bytes)},
    {"share", CELL_NUMBER, offsetof(struct live_allocation, share)},
    {"requested_bytes", CELL_NUMBER, offsetof(struct live_allocation, origin.requested_bytes)},
    {"start_ns", CELL_TIME, offsetof(struct live_allocation, start_ps)},
    {"end_ns", CELL_TIME, offsetof(struct live_allocation, end_ps)},
    {"address", CELL_TEXT, offsetof(struct live_allocation, address)},
    {"shape", CELL_TEXT, offsetof(struct live_allocation, origin.shape)},
    {"region", CELL_TEXT, offsetof(struct live_allocation, origin.region)},
    {"op", CELL_TEXT, offsetof(struct live_allocation, origin.op)},
    {"program_id", CELL_TEXT, offsetof(struct live_allocation, origin.program_id)},
    {"module", CELL_TEXT, offsetof(struct live_allocation, origin.module)},
    {"call", CELL_TEXT, offsetof(struct live_allocation, origin.call)},
    {"scope", CELL_TEXT, offsetof(struct live_allocation, origin.scope)},
    {"source", CELL_TEXT, offsetof(struct live_allocation, origin.source)},
    {"event", CELL_EVENT, offsetof(struct live_allocation, event)},
};

/* How many of the allocator's events come before a time of the session. */
static size_t events_before(const struct allocator_use *use, int64_t time_ps)
{
    const struct track *track = use->allocator->track;
    return track_count_before(track, time_ps - use->member->offset_ps);
}

void handle_allocations(struct request *request)
{
    static const char *const groups[] = {"allocation", "op", "scope", "source", NULL};
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    enum allocation_group group = (enum allocation_group)request_choice(request, "group", groups);
    int64_t at_ps = request_time(request, "at_ns", 0), since_ps = request_time(request, "since_ns", 0);
    const struct allocator_use *use = select_allocator(request, &selection);
    struct live_allocations holdings = {.bytes = NAN};
    size_t index = 0;
    if (use) {
        index = request_text(request, "at_ns") ? MAX(events_before(use, at_ps + 1), 1) - 1 : use->peak;
        bool is_recent = request_text(request, "since_ns");
        holdings = find_live_allocations(request->pool, use, index,
                                         is_recent ? events_before(use, since_ps) : ALL_ALLOCATIONS, group);
    }
    if (!table_begin(request, "allocations", TABLE_OF(holding_columns, holdings.rows, "-size_bytes")))
        return;
    text_list notes = {0};
    if (holdings.excess_bytes > 0)
        VEC_PUSH(request->pool, notes,
                 text_format(request->pool,
                             "The rows come to %s more than the allocator says is in use, so the capture lacks some "
                             "of their frees.",
                             text_size(request->pool, holdings.excess_bytes)));
    json_add_number(out, "total_bytes", holdings.bytes);
    if (use) {
        json_open(out, "at", '{');
        write_state(out, use, index);
        json_close(out, '}');
    }
    write_texts(out, "notes", notes);
    finish_answer(out, &selection, use);
}
