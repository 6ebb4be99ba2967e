/* counter_curve.c - the `counter_curve` view. */
#include "handlers/curve_output.h"
#include "handlers/reply_fields.h"
#include "handlers/roofline/counter_choice.h"
#include "handlers/selection_parameters.h"
#include "handlers/views.h"
#include "processing/analysis/roofline/counter_totals.h"
#include "processing/analysis/timeline/ids.h"

static const struct parameter_spec track_parameter = {
    .name = "track",
    .type = PARAMETER_TEXT,
    .meaning = "The id of the counter's track.",
    .default_note = "the first counter",
};

const struct view_interface counter_curve_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, &track_parameter, &buckets_parameter),
};

void handle_counter_curve(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    size_t buckets = (size_t)parameter_integer(request, &buckets_parameter);
    struct session_track counter = choose_counter(request, &track_parameter);
    if (!counter.track)
        counter = selection_first_counter(request->pool, &selection);
    json_open(out, NULL, '{');
    if (counter.track) {
        const struct session_host *member = counter.member;
        const struct track *track = counter.track;
        sample_ranges ranges =
            counter_buckets(request->pool, track, selection_event_window(&selection, member), buckets);
        json_add_text(out, "name", track->name);
        json_add_text(out, "track", track_id(request->pool, member, track));
        write_curve_times(out, track, ranges, member);
        write_curve_values(out, "values", track, ranges);
    } else {
        json_add_text(out, "unavailable", NO_COUNTERS);
    }
    write_window(out, &selection);
    json_close(out, '}');
}
