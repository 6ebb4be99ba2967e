/* event.c - the `event` view. */
#include "handlers/ceilings/rating.h"
#include "handlers/common.h"
#include "handlers/views.h"
#include "processing/derive/attribution/attribution.h"
#include "processing/derive/cost/spans.h"
#include "processing/derive/derived_tracks.h"
#include "processing/derive/links.h"
#include "processing/derive/nesting.h"
#include "processing/model/cursor.h"
#include "processing/model/lanes.h"

static void write_argument(void *context, struct str key, struct str json)
{
    struct buffer *out = context;
    json_key(out, NULL);
    json_quote(out, key);
    buffer_add_char(out, ':');
    buffer_add(out, json);
}

static void write_arguments(struct buffer *out, const struct host *host, struct event_ref event)
{
    const char *long_name = event_get(event).label->facts[FACT_LONG_NAME];
    json_open(out, "args", '{');
    if (!track_is_computed(host, event.track))
        host->reader->read_arguments(host, event, out->pool, write_argument, out);
    json_close(out, '}');
    json_add_text_or_null(out, "long_name", long_name);
}

static const struct op_site *find_site(struct pool *pool, const struct host *host, struct event_ref event)
{
    const struct label *label = event_get(event).label;
    const struct op_site *site =
        track_is_computed(host, event.track) ? NULL : attribution_site(host_attribution(host), event);
    if (site || (label->kind != KIND_OP && label->facts[FACT_LONG_NAME][0] != '%'))
        return site;
    /* An op on a derived track, or a transfer in flight, which carries the line of the op that began it. */
    struct label op = *label;
    op.kind = KIND_OP;
    op.name = label->kind == KIND_OP ? label->name : label->facts[FACT_LONG_NAME];
    struct label *kept = NEW(pool, struct label);
    struct op_site *made = NEW(pool, struct op_site);
    *kept = op;
    *made = site_from_label(pool, host, kept);
    return made;
}

static void write_op(struct buffer *out, const struct host *host, struct event_ref event)
{
    const struct op_site *site = find_site(out->pool, host, event);
    json_add_text(out, "hlo", site ? site_hlo(out->pool, host, site) : NULL);
    if (!site) {
        json_add_null(out, "op");
        return;
    }
    json_open(out, "op", '{');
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

/* An op on a GPU's derived track stands for the run that its first kernel begins. */
static struct event_ref event_in_file(const struct host *host, struct event_ref ref)
{
    if (!track_is_computed(host, ref.track))
        return ref;
    const struct label *label = event_get(ref).label;
    int64_t start_ps = event_get(ref).start_ps;
    VEC_EACH (each, host->tracks) {
        const struct track *track = *each;
        if (label->kind != KIND_OP || track->role != ROLE_STREAM || track->process != ref.track->process)
            continue;
        EACH_EVENT (event, events_starting_in(track, (struct interval){start_ps, start_ps + 1}, ANY_TRAITS)) {
            const struct op_site *site = attribution_site(host_attribution(host), event.ref);
            if (site && text_is(site->name, label->name))
                return event.ref;
        }
    }
    return (struct event_ref){0};
}

/* The cost of the run that the event is part of. */
static void write_cost(struct request *request, const struct host *host, struct event_ref event)
{
    struct buffer *out = &request->body;
    const struct ceiling_inputs *inputs = request_ceiling_inputs(request);
    event = event_in_file(host, event);
    struct costed_run run = event.track ? costed_run_of(host, event) : (struct costed_run){0};
    if (!run.site) {
        json_add_null(out, "cost");
        return;
    }
    const struct cost *cost = run.site->cost;
    struct rating rating = RATING_EMPTY;
    if (run.device) {
        const struct ceilings *ceilings = device_ceilings(out->pool, inputs, host_devices(host), run.device);
        enum activity activity = run.site->activity;
        /* A product may begin with a memset, and a collective with a copy. */
        if (event.track->role == ROLE_STREAM)
            activity = event_get(event).label->activity;
        rating_add(&rating, cost, roof_judge(ceilings, cost, activity, 1, (double)run.time_ps), 1, (double)run.time_ps);
    }
    json_open(out, "cost", '{');
    json_add_text(out, "op", run.site->name);
    json_add_ns(out, "time_ns", run.device ? run.time_ps : TIME_UNKNOWN);
    json_add_number(out, "flops", cost->flops);
    json_add_number(out, "bytes", cost->bytes);
    json_add_number(out, "flops_per_s", rating_grade(&rating).flops_per_s);
    json_add_number(out, "bytes_per_s", rating_grade(&rating).bytes_per_s);
    write_grade(out, &rating);
    json_add_text(out, "remedy", bound_remedy(rating_bound(&rating)));
    write_cost_sources(out, cost);
    json_close(out, '}');
}

static void write_neighbours(struct buffer *out, const struct session_host *member, struct event_ref event)
{
    struct lane_position position = lanes_locate(event);
    const struct lane *lane = &track_lanes(event.track)->items[position.lane];
    struct event_ref previous = {0}, next = {0};
    if (position.at > 0)
        previous = (struct event_ref){event.track, lane_member(lane, position.at - 1)};
    if (position.at + 1 < lane->count)
        next = (struct event_ref){event.track, lane_member(lane, position.at + 1)};
    json_add_integer(out, "lane", (int64_t)position.lane);
    json_add_text(out, "parent",
                  event.track->role == ROLE_STREAM ? NULL : event_id(out->pool, member, lanes_parent(event)));
    json_add_text(out, "previous", event_id(out->pool, member, previous));
    json_add_text(out, "next", event_id(out->pool, member, next));
}

static void write_related(struct buffer *out, const struct session_host *member, struct event_ref event,
                          const char *key, const char *value)
{
    json_open(out, NULL, '{');
    write_event_row(out, member, event);
    json_add_text(out, "track_name", event.track->name);
    json_add_integer(out, "lane", (int64_t)lanes_locate(event).lane);
    json_add_text(out, key, value);
    json_close(out, '}');
}

static void write_links(struct buffer *out, const struct session_host *member, struct event_ref event)
{
    static const char *const relations[] = {"inside", "launched by", "forward op"};
    event_chain chain = {0};
    struct link_list links = {0};
    if (!track_is_computed(member->host, event.track) && event.track->role != ROLE_OUTLIERS) {
        chain = event_causes(out->pool, member->host, event);
        links = event_links(out->pool, member->host, event);
    }
    json_open(out, "chain", '[');
    VEC_EACH (step, chain)
        write_related(out, member, step->event, "relation", relations[step->relation]);
    json_close(out, ']');
    json_open(out, "links", '[');
    VEC_EACH (link, links.first)
        write_related(out, member, link->other, "direction", link->is_incoming ? "in" : "out");
    json_close(out, ']');
    json_add_integer(out, "link_count", (int64_t)links.total);
}

void handle_event(struct request *request)
{
    struct buffer *out = &request->body;
    const struct session_host *member;
    struct event_ref event = select_event(request, &member);
    const struct label *label = event_get(event).label;
    json_open(out, NULL, '{');
    write_event_row(out, member, event);
    json_add_text(out, "host", member->name);
    json_add_text(out, "process", event.track->process->name);
    json_add_text(out, "track_name", event.track->name);
    json_add_text_or_null(out, "category", label->category);
    json_add_ns(out, "self_ns", nesting_self_time(event));
    json_add_bool(out, "unfinished", label->flags & LABEL_UNFINISHED);
    write_arguments(out, member->host, event);
    write_op(out, member->host, event);
    write_cost(request, member->host, event);
    write_neighbours(out, member, event);
    write_links(out, member, event);
    json_close(out, '}');
}
