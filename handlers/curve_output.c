#include "handlers/curve_output.h"

#include "processing/model/cursor.h"

void write_curve_times(struct buffer *out, const struct track *counter, sample_ranges ranges,
                       const struct session_host *member)
{
    json_open(out, "times_ns", '[');
    VEC_EACH (range, ranges)
        json_add_ns(out, NULL, member_session_ps(member, counter_point_at(counter, range->from).time_ps));
    json_close(out, ']');
    json_open(out, "counts", '[');
    VEC_EACH (range, ranges)
        json_add_integer(out, NULL, (int64_t)(range->to - range->from));
    json_close(out, ']');
}

void write_curve_values(struct buffer *out, const char *key, const struct track *counter, sample_ranges ranges)
{
    if (!counter) {
        json_add_null(out, key);
        return;
    }
    struct value_range *extremes = NEW_ARRAY(out->pool, struct value_range, ranges.count);
    json_open(out, key, '{');
    json_open(out, "min", '[');
    for (size_t i = 0; i < ranges.count; i++) {
        extremes[i] = counter_extremes(counter, ranges.items[i]);
        json_add_number(out, NULL, extremes[i].least);
    }
    json_close(out, ']');
    json_open(out, "max", '[');
    for (size_t i = 0; i < ranges.count; i++)
        json_add_number(out, NULL, extremes[i].greatest);
    json_close(out, ']');
    json_open(out, "last", '[');
    VEC_EACH (range, ranges)
        json_add_number(out, NULL, counter_point_at(counter, range->to - 1).value);
    json_close(out, ']');
    json_close(out, '}');
}
