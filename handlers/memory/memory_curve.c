/* memory_curve.c - the `memory_curve` view. */
#include "handlers/curve_output.h"
#include "handlers/memory/allocator_reply.h"
#include "handlers/selection_parameters.h"
#include "handlers/views.h"

enum { MAX_EVENTS_LISTED = 400 };

const struct view_interface memory_curve_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, &allocator_parameter, &buckets_parameter),
};

static void write_curve(struct buffer *out, const struct allocator_use *use, size_t buckets)
{
    const struct allocator *allocator = use->allocator;
    sample_ranges ranges = counter_buckets(out->pool, allocator->track, use->window, buckets);
    write_curve_times(out, allocator->track, ranges, use->member);
    for (enum memory_series series = 0; series < SERIES_COUNT; series++)
        write_curve_values(out, memory_series_key(series), allocator_series(allocator, series), ranges);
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
    size_t buckets = (size_t)parameter_integer(request, &buckets_parameter);
    const struct allocator_use *use = choose_allocator(request, &selection);
    json_open(&request->body, NULL, '{');
    if (use)
        write_curve(&request->body, use, buckets);
    finish_allocator_reply(&request->body, &selection, use);
}
