/* gaps.c - the `gaps` view. */
#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "processing/analysis/overview/overview.h"
#include "processing/analysis/time/gap_filter.h"
#include "processing/findings/time.h"

enum { CAUSES_BESIDE_ROWS = 1000 };

static const struct parameter_spec min_duration_parameter = {
    .name = "min_ns",
    .type = PARAMETER_TIME,
    .meaning = "Only the gaps that last at least this long. A value below 1,000 counts as 1,000.",
    .default_note = "1000",
};

static const struct parameter_spec group_parameter = {
    .name = "group",
    .type = PARAMETER_CHOICE,
    .meaning = "`cause` makes the causes the rows.",
    .choices = CHOICES("gap", "cause"),
};

static const struct parameter_spec cause_parameter = {
    .name = "cause",
    .type = PARAMETER_TEXT,
    .meaning = "Keeps only the gaps with this cause.",
};

const struct view_interface gaps_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, TABLE_GROUP, &min_duration_parameter, &group_parameter, &cause_parameter),
    .tables = TABLES({TABLE_gaps, "rows[]", NULL}, {TABLE_gap_causes, "rows[]", "with `group=cause`"},
                     {TABLE_gap_causes, "causes[]", NULL}, {TABLE_gap_kinds, "kinds[]", NULL}),
};

static void write_device_means(struct buffer *out, struct active_means means)
{
    if (!means.device_count || means.has_untimed_loss) {
        json_add_null(out, "device_means");
        return;
    }
    json_open(out, "device_means", '{');
    json_add_ns(out, "active_ns", means.active_ps);
    json_add_ns(out, "input_ns", means.parts_ps[PART_INPUT]);
    json_add_ns(out, "compile_ns", means.parts_ps[PART_COMPILE]);
    json_add_ns(out, "other_idle_ns", means.parts_ps[PART_OTHER_IDLE]);
    json_close(out, '}');
}

static void write_bounds(struct buffer *out, const char *key, bool is_bound)
{
    static const char *const totals[] = {"total_ns", "input_ns", "compile_ns", "other_idle_ns"};
    json_open(out, key, '[');
    for (size_t i = 0; is_bound && i < COUNT_OF(totals); i++)
        json_add_text(out, NULL, totals[i]);
    json_close(out, ']');
}

void handle_gaps(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    bool by_cause = parameter_choice(request, &group_parameter) == 1;
    struct table_query page = by_cause ? (struct table_query){0} : request_table_query(request, TABLE_gaps);
    struct gap_query query = {.min_ps = parameter_time_ps(request, &min_duration_parameter, 0),
                              .most_explained = MOST_GAPS_EXPLAINED,
                              .page = &page};
    bool has_devices;
    struct gap_table table = selection_gaps(request->pool, &selection, query, &has_devices);
    const char *cause = parameter_text(request, &cause_parameter);
    if (cause)
        gaps_keep_cause(&table, cause);
    bool lists_unexplained = !by_cause && (!cause || text_is(cause, UNEXPLAINED_GAPS));
    if (!table_begin_thinned(request, "gaps",
                             by_cause ? TABLE_OF(gap_causes, table.causes) : TABLE_OF(gaps, table.rows),
                             lists_unexplained ? table.omitted_matches : 0))
        return;
    text_list notes = {0};
    if (table.unexplained)
        VEC_PUSH(
            request->pool, notes,
            text_format(request->pool,
                        "The %d longest gaps were examined. Choose a shorter range to see the causes of the other %zu.",
                        MOST_GAPS_EXPLAINED, table.unexplained));
    struct reduction *reduction = reduction_new(request->pool, &selection);
    struct time_breakdown *breakdown = reduce_time_breakdown(reduction);
    struct active_means means = active_means_of(breakdown);
    if (means.has_untimed_loss)
        VEC_PUSH(request->pool, notes,
                 "A device lost events at unknown times, so its host's gaps are unknown and are not listed.");
    json_add_ns(out, "total_ns", means.has_untimed_loss ? TIME_UNKNOWN : table.total_ps);
    write_device_means(out, means);
    struct missing_events missing = missing_events_find(reduction, breakdown);
    write_bounds(out, "at_least", missing.has_unrecorded_time);
    write_bounds(out, "at_most", missing.lacks_kernels);
    table_write_rows(out, "causes", TABLE_OF(gap_causes, table.causes), CAUSES_BESIDE_ROWS);
    table_write_rows(out, "kinds", TABLE_OF(gap_kinds, table.kinds), GAP_KIND_COUNT);
    write_texts(out, "notes", notes);
    write_window(out, &selection);
    if (!has_devices)
        json_add_text(out, "unavailable", NO_DEVICE_WORK);
    json_close(out, '}');
}
