/* event.c - the `event` view. */
#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/ceilings/ceiling_output.h"
#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "processing/analysis/ops/event_op.h"
#include "processing/analysis/ops/op_ids.h"
#include "processing/analysis/timeline/event_relations.h"
#include "processing/analysis/timeline/event_rows.h"
#include "processing/analysis/timeline/ids.h"
#include "processing/analysis/timeline/operator_work.h"
#include "processing/analysis/timeline/self_time.h"
#include "processing/derive/derived_tracks.h"
#include "processing/derive/steps.h"
#include "processing/model/cursor.h"
#include "processing/semantics/kernel/short_names.h"

static const struct parameter_spec id_parameter = {
    .name = "id",
    .type = PARAMETER_TEXT,
    .meaning = "The event's id, as in `events`.",
    .is_required = true,
};

const struct view_interface event_interface = {
    .parameters = PARAMETERS(&id_parameter, CEILINGS_GROUP),
    .tables = TABLES({TABLE_events, "", NULL}),
};

static void write_event_row(struct buffer *out, const struct session_host *member, struct event_ref event)
{
    struct event_row row = event_row_of(out->pool, (struct session_event){member, event});
    table_write_cells(out, TABLE_OF_ROW(events, &row));
    json_add_text(out, "short_name", kernel_short_name(out->pool, row.name));
}

static void write_arguments(struct buffer *out, const struct host *host, struct event_ref event)
{
    const char *long_name = event_get(event).label->facts[FACT_LONG_NAME];
    json_key(out, "args");
    event_write_arguments(out, out->pool, host, event);
    json_add_text_or_null(out, "long_name", long_name);
}

static void write_op(struct buffer *out, const struct host *host, struct event_ref event)
{
    const struct op_site *site = event_op_site(out->pool, host, event);
    json_add_text(out, "hlo", site ? site_hlo(out->pool, host, site) : NULL);
    if (!site) {
        json_add_null(out, "op");
        return;
    }
    json_open(out, "op", '{');
    json_add_text(out, "id", row_id_text(out->pool, op_id(site->name, site->program_id)));
    json_add_text(out, "name", site->name);
    json_add_text_or_null(out, "program_id", site->program_id);
    json_add_text_or_null(out, "module", site->module);
    json_add_text_or_null(out, "category", site->category);
    json_add_text_or_null(out, "scope", site->scope);
    json_add_text_or_null(out, "source", site->source);
    json_add_bool(out, "in_program", site_instruction(host, site));
    write_texts(out, "stack", site_stack(out->pool, host, site));
    json_close(out, '}');
}

static void write_cost(struct buffer *out, const struct event_cost *rated)
{
    const struct costed_run *run = &rated->run;
    if (!run->site) {
        json_add_null(out, "cost");
        return;
    }
    const struct cost *cost = run->site->cost;
    json_open(out, "cost", '{');
    json_add_text(out, "op", run->site->name);
    json_add_text(out, "roofline_row", row_id_text(out->pool, site_inputs_id(run->site)));
    json_add_ns(out, "time_ns", run->device ? run->time_ps : TIME_UNKNOWN);
    json_add_number(out, "flops", cost->flops);
    json_add_number(out, "bytes", cost->bytes);
    json_add_number(out, "flops_per_s", rating_metrics(&rated->rating).flops_per_s);
    json_add_number(out, "bytes_per_s", rating_metrics(&rated->rating).bytes_per_s);
    write_roof_metrics(out, &rated->rating);
    json_add_text(out, "remedy", bound_remedy(rating_bound(&rated->rating)));
    write_cost_sources(out, cost);
    json_close(out, '}');
}

static void write_related(struct buffer *out, const struct session_host *member, struct event_ref event,
                          const char *key, const char *value)
{
    json_open(out, NULL, '{');
    write_event_row(out, member, event);
    json_add_text(out, "track_name", event.track->name);
    json_add_integer(out, "lane", event_lane(event));
    json_add_text(out, key, value);
    json_close(out, '}');
}

static void write_relations(struct buffer *out, const struct session_host *member, struct event_ref event)
{
    static const char *const relation_names[] = {"inside", "launched by", "forward op"};
    struct event_relations relations = event_relations_find(out->pool, member->host, event);
    json_add_integer(out, "lane", (int64_t)relations.lane);
    json_add_text(out, "parent", event_id(out->pool, member, relations.parent));
    json_add_text(out, "previous", event_id(out->pool, member, relations.previous));
    json_add_text(out, "next", event_id(out->pool, member, relations.next));
    json_open(out, "chain", '[');
    VEC_EACH (step, relations.chain)
        write_related(out, member, step->event, "relation", relation_names[step->relation]);
    json_close(out, ']');
    json_open(out, "links", '[');
    VEC_EACH (link, relations.links.first)
        write_related(out, member, link->other, "direction", link->is_incoming ? "in" : "out");
    json_close(out, ']');
    json_add_integer(out, "link_count", (int64_t)relations.links.total);
}

static void write_launched(struct buffer *out, const struct session_host *member, struct event_ref event)
{
    struct operator_work work = operator_work_find(out->pool, member->host, event);
    json_open(out, "launched", '[');
    VEC_EACH (each, work.first)
        write_related(out, member, *each, "direction", "out");
    json_close(out, ']');
    json_add_integer(out, "launched_count", work.count);
    json_add_ns(out, "launched_ns", work.total_ps);
}

void handle_event(struct request *request)
{
    struct buffer *out = &request->body;
    const struct session_host *member;
    struct event_ref event = select_event(request, &id_parameter, &member);
    const struct label *label = event_get(event).label;
    json_open(out, NULL, '{');
    write_event_row(out, member, event);
    json_add_text(out, "host", member->name);
    json_add_text(out, "process", event.track->process->name);
    json_add_text(out, "track_name", event.track->name);
    json_add_text_or_null(out, "category", label->category);
    json_add_ns(out, "self_ns", event_self_time(request->pool, event));
    json_add_bool(out, "unfinished", label->flags & LABEL_UNFINISHED);
    ptrdiff_t step = step_marks_find_marker(request->pool, host_step_marks(member->host), event_get(event));
    json_add_text(out, "step", step < 0 ? NULL : step_id(request->pool, member, (size_t)step));
    write_arguments(out, member->host, event);
    write_op(out, member->host, event);
    struct event_cost cost = event_cost_rate(request->pool, request_ceiling_inputs(request), member->host, event);
    write_cost(out, &cost);
    write_relations(out, member, event);
    write_launched(out, member, event);
    json_close(out, '}');
}
