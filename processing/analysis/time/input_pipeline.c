#include "processing/analysis/time/input_pipeline.h"

#include "processing/aggregate/host_visit.h"
#include "processing/base/share.h"
#include "processing/derive/input_handoffs.h"
#include "processing/derive/waits.h"
#include "processing/semantics/host/handoff_frames.h"
#include "processing/semantics/host/input_stages.h"

#define INPUT_TRAITS (KIND_BIT(KIND_INPUT_STAGE) | ACTIVITY_BIT(ACTIVITY_INPUT))

/* A stage that only waits for another thread is the slowest only if the stages that work explain under a quarter of
 * its time. */
static const struct input_stage *find_slowest(const struct input_table *table)
{
    const struct input_stage *slowest[2] = {NULL,
                                            NULL}; /* among the stages that work, and among those that only wait */
    wide_t work_ps = 0;
    VEC_EACH (row, table->rows) {
        bool waits = input_stage_only_waits(row->sums.name);
        work_ps += waits ? 0 : row->sums.self_ps;
        if (!slowest[waits] || row->sums.self_ps > slowest[waits]->sums.self_ps)
            slowest[waits] = row;
    }
    return slowest[1] && (!slowest[0] || work_ps * 4 < slowest[1]->sums.self_ps) ? slowest[1] : slowest[0];
}

/* A wait for a queue, a future or a generator is listed under its producer, unless a named stage holds that wait or
 * that producer. */
static name_totals total_handoffs(struct pool *pool, const struct selection *one, track_list threads)
{
    struct map numbers = {0};
    name_totals totals = {0};
    const struct session_host *member = visited_member(one);
    const input_handoffs *handoffs = host_input_handoffs(member->host);
    interval_list stages = {0};
    VEC_EACH (thread, threads)
        if (handoffs->count)
            EACH_EVENT (event, events_of(thread->track, INPUT_TRAITS))
                VEC_PUSH(pool, stages, event_interval(event));
    intervals_merge(&stages);
    struct interval window = selection_chosen_window(one, member);
    VEC_EACH (handoff, *handoffs) {
        int64_t wait_ps = interval_overlap(window, handoff->window.start_ps, handoff->window.end_ps);
        if (!wait_ps || 2 * intervals_length_within(stages, handoff->window) > interval_length(handoff->window))
            continue;
        const char *name = event_get(handoff->producer).label->name;
        size_t number = map_number(pool, &numbers, hash_text(name, 0));
        if (number >= totals.count)
            VEC_PUSH(pool, totals, (struct name_total){.name = name, .activity = ACTIVITY_INPUT});
        struct name_total *total = &totals.items[number];
        total->count++;
        total->total_ps += wait_ps;
        total->self_ps += wait_ps;
        if (wait_ps > total->longest_ps) {
            total->longest_ps = wait_ps;
            total->longest = (struct session_event){member, handoff->producer};
        }
    }
    return totals;
}

/* A stage's self time includes the user's functions that the stage calls. This names the one that fills the stage's
 * longest run, unless the stage only waited there. For a wait whose producer is unknown, it names what the other
 * thread was calling. */
static const char *find_slowest_function(const struct session *session, const struct input_stage *stage)
{
    const struct host *host = member_hold(session, stage->sums.longest.member);
    struct event_ref kept = stage->sums.longest.event;
    struct event run = event_get((struct event_ref){host->tracks.items[kept.track->number], kept.index});
    const input_handoffs *handoffs = host_input_handoffs(host);
    VEC_EACH (handoff, *handoffs)
        if (handoff->builtin.track && handoff->wait.track == run.ref.track && handoff->wait.index == run.ref.index)
            return event_get(handoff->builtin).label->name;
    struct event_ref frame = thread_main_frame(run.ref.track, event_interval(run));
    if (!frame.track || frame.index <= run.ref.index)
        return NULL;
    const char *name = event_get(frame).label->name;
    enum handoff_role role = handoff_role_of_frame(name);
    return role == HANDOFF_QUEUE_GET || role == HANDOFF_FUTURE_RESULT ? NULL : name;
}

enum input_source { FROM_STAGES, FROM_HANDOFFS, INPUT_SOURCE_COUNT };

struct host_input {
    name_totals totals[INPUT_SOURCE_COUNT];
    int64_t wait_ps;
};

struct input_merger {
    struct pool *pool;
    struct name_merger names[INPUT_SOURCE_COUNT];
    text_list pipelines[INPUT_SOURCE_COUNT]; /* by total: the pipeline of its longest event */
    wide_t wait_ps;
};

static void *total_host(void *context, struct pool *scratch, const struct selection *one)
{
    (void)context;
    const struct session_host *member = visited_member(one);
    track_list threads = {0};
    VEC_EACH (track, member->host->tracks)
        if ((*track)->role == ROLE_THREAD && (*track)->stats.traits & INPUT_TRAITS)
            VEC_PUSH(scratch, threads, (struct session_track){member, *track});
    struct host_input *input = NEW(scratch, struct host_input);
    input->totals[FROM_STAGES] = total_by_name(scratch, one, threads, INPUT_TRAITS);
    input->totals[FROM_HANDOFFS] = total_handoffs(scratch, one, threads);
    input->wait_ps = intervals_length_within(host_waits(member->host)->input, selection_chosen_window(one, member));
    return input;
}

static void merge_host(void *context, struct pool *scratch, const struct selection *one, void *part)
{
    (void)scratch;
    struct input_merger *merger = context;
    const struct host_input *input = part;
    merger->wait_ps += input->wait_ps;
    for (int source = 0; source < INPUT_SOURCE_COUNT; source++)
        VEC_EACH (total, input->totals[source]) {
            size_t number = name_merger_add(&merger->names[source], total, INPUT_TRAITS);
            text_list *pipelines = &merger->pipelines[source];
            if (number >= pipelines->count)
                VEC_PUSH(merger->pool, *pipelines, NULL);
            if (merger->names[source].totals.items[number].longest.member == visited_member(one))
                pipelines->items[number] =
                    input_pipeline_name(input_pipeline_from_stage(label_texts(event_get(total->longest.event).label)));
        }
}

struct input_table total_input(struct pool *pool, const struct selection *selection)
{
    struct input_merger merger = {.pool = pool, .names = {{.keeper.pool = pool}, {.keeper.pool = pool}}};
    hosts_visit(pool, selection, &(struct host_visitor){.map = total_host, .add = merge_host, .context = &merger});
    struct input_table table = {.wait_ps = merger.wait_ps};
    wide_t all_ps = 0;
    for (int source = 0; source < INPUT_SOURCE_COUNT; source++)
        for (size_t i = 0; i < merger.pipelines[source].count; i++) {
            const struct name_total *total = &merger.names[source].totals.items[i];
            VEC_PUSH(pool, table.rows,
                     (struct input_stage){.sums = *total,
                                          .pipeline = merger.pipelines[source].items[i],
                                          .mean_ps = total->total_ps / total->count});
            all_ps += total->self_ps;
        }
    VEC_EACH (row, table.rows)
        row->share = share_of(row->sums.self_ps, all_ps);
    table.slowest = find_slowest(&table);
    table.slowest_function = table.slowest ? find_slowest_function(selection->session, table.slowest) : NULL;
    return table;
}
