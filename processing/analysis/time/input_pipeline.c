#include "processing/analysis/time/input_pipeline.h"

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
static void add_handoffs(struct pool *pool, const struct selection *selection, track_list threads, name_totals *totals)
{
    struct map numbers = {0};
    size_t first = totals->count;
    VEC_EACH (member, selection->hosts) {
        const input_handoffs *handoffs = host_input_handoffs((*member)->host);
        interval_list stages = {0};
        VEC_EACH (thread, threads)
            if (handoffs->count && thread->member == *member)
                EACH_EVENT (event, events_of(thread->track, INPUT_TRAITS))
                    VEC_PUSH(pool, stages, event_interval(event));
        intervals_merge(&stages);
        struct interval window = selection_chosen_window(selection, *member);
        VEC_EACH (handoff, *handoffs) {
            int64_t wait_ps = interval_overlap(window, handoff->window.start_ps, handoff->window.end_ps);
            if (!wait_ps || 2 * intervals_length_within(stages, handoff->window) > interval_length(handoff->window))
                continue;
            const char *name = event_get(handoff->producer).label->name;
            size_t number = first + map_number(pool, &numbers, hash_text(name, 0));
            if (number == totals->count)
                VEC_PUSH(pool, *totals, (struct name_total){.name = name, .activity = ACTIVITY_INPUT});
            struct name_total *total = &totals->items[number];
            total->count++;
            total->total_ps += wait_ps;
            total->self_ps += wait_ps;
            if (wait_ps > total->longest_ps) {
                total->longest_ps = wait_ps;
                total->longest = (struct session_event){*member, handoff->producer};
            }
        }
    }
}

/* A stage's self time includes the user's functions that the stage calls. This names the one that fills the stage's
 * longest run, unless the stage only waited there. For a wait whose producer is unknown, it names what the other
 * thread was calling. */
static const char *find_slowest_function(const struct input_stage *stage)
{
    struct event run = event_get(stage->sums.longest.event);
    const input_handoffs *handoffs = host_input_handoffs(stage->sums.longest.member->host);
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

struct input_table total_input(struct pool *pool, const struct selection *selection)
{
    struct input_table table = {0};
    track_list threads = {0};
    VEC_EACH (member, selection->hosts) {
        VEC_EACH (track, (*member)->host->tracks)
            if ((*track)->role == ROLE_THREAD && (*track)->stats.traits & INPUT_TRAITS)
                VEC_PUSH(pool, threads, (struct session_track){*member, *track});
        table.wait_ps +=
            intervals_length_within(host_waits((*member)->host)->input, selection_chosen_window(selection, *member));
    }
    name_totals totals = total_by_name(pool, selection, threads, INPUT_TRAITS);
    add_handoffs(pool, selection, threads, &totals);
    wide_t all_ps = 0;
    VEC_EACH (total, totals)
        all_ps += total->self_ps;
    VEC_EACH (total, totals)
        VEC_PUSH(pool, table.rows,
                 (struct input_stage){
                     *total,
                     input_pipeline_name(input_pipeline_from_stage(label_texts(event_get(total->longest.event).label))),
                     total->total_ps / total->count, share_of(total->self_ps, all_ps)});
    table.slowest = find_slowest(&table);
    table.slowest_function = table.slowest ? find_slowest_function(table.slowest) : NULL;
    return table;
}
