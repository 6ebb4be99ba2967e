#include "processing/analysis/replay/schedule.h"

static int64_t time_of_node(const struct schedule *schedule, size_t node)
{
    struct arc_range arcs = graph_arcs(schedule->graph, node);
    if (arcs_are_work(arcs)) {
        int64_t time_ps = schedule->times_ps[arcs.first->from];
        for (const struct replay_arc *arc = arcs.first; arc < arcs.end; arc++)
            time_ps = MIN(time_ps + schedule_arc_ps(schedule, node, arc), LONGEST_SCHEDULE_PS);
        return time_ps;
    }
    int64_t time_ps = INT64_MIN;
    for (const struct replay_arc *arc = arcs.first; arc < arcs.end; arc++)
        if (schedule_has_arc(schedule, arc))
            time_ps = MAX(time_ps, schedule->times_ps[arc->from] + schedule_arc_ps(schedule, node, arc));
    return time_ps == INT64_MIN ? schedule->graph->nodes.items[node].time_ps : MIN(time_ps, LONGEST_SCHEDULE_PS);
}

struct schedule schedule_new(struct pool *pool, const struct replay_graph *graph, const struct time_scales *scales)
{
    struct schedule schedule = {graph, scales, NEW_ARRAY(pool, int64_t, graph->nodes.count)};
    for (size_t i = 0; i < graph->nodes.count; i++)
        schedule.times_ps[graph->order[i]] =
            scales ? time_of_node(&schedule, graph->order[i]) : graph->nodes.items[graph->order[i]].time_ps;
    return schedule;
}

/* Returns the schedule in which only the work that a host's first step waits for is changed. */
static struct schedule schedule_changed_before_steps(struct pool *pool, const struct schedule *changed)
{
    const struct replay_graph *graph = changed->graph;
    const struct time_scales *unchanged = time_scales_of(pool, graph, &(struct replay_changes){0});
    struct schedule schedule = {graph, unchanged, NEW_ARRAY(pool, int64_t, graph->nodes.count)};
    bool *is_before = NEW_ARRAY(pool, bool, graph->nodes.count);
    VEC_EACH (steps, graph->steps)
        is_before[steps->nodes[0]] = true;
    for (size_t i = graph->nodes.count; i-- > 0;) {
        struct arc_range arcs = graph_arcs(graph, graph->order[i]);
        for (const struct replay_arc *arc = arcs.first; is_before[graph->order[i]] && arc < arcs.end; arc++)
            is_before[arc->from] |= schedule_has_arc(&schedule, arc);
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        uint32_t node = graph->order[i];
        schedule.times_ps[node] = is_before[node] ? changed->times_ps[node] : time_of_node(&schedule, node);
    }
    return schedule;
}

/* Returns the time from which one host's steps count in the changed schedule.
 *
 * A change to the work before the steps moves their start. In a steady run the end moves as well, either because the
 * steps wait for that work or because the last step ends with the same kind of work, so the move is no gain and no
 * loss. If the end does not follow, the move belongs to the step before and must not offset what the steps themselves
 * gain or lose. The start therefore moves only so far that the steps keep the change which their own work makes to
 * every cause of their end. Faster work then never predicts a longer step, nor slower work a shorter one. */
static int64_t steps_start_ps(const struct replay_steps *steps, struct interval unchanged,
                              const struct schedule *changed_before, const struct schedule *changed)
{
    uint32_t first = steps->nodes[0], last = steps->nodes[steps->step_count];
    const struct replay_node *nodes = changed->graph->nodes.items;
    int64_t least_gain_ps = changed_before->times_ps[last] - changed->times_ps[last], most_gain_ps = least_gain_ps;
    struct arc_range causes = graph_arcs(changed->graph, last);
    for (const struct replay_arc *cause = causes.first; cause < causes.end; cause++) {
        /* A stream that has had no work since the steps began says nothing about them. */
        if (cause->dependency != DEPENDENCY_STEP || nodes[cause->from].time_ps <= nodes[first].time_ps)
            continue;
        int64_t gain_ps = changed_before->times_ps[cause->from] - changed->times_ps[cause->from];
        least_gain_ps = MIN(least_gain_ps, gain_ps);
        most_gain_ps = MAX(most_gain_ps, gain_ps);
    }
    wide_t start_gain_ps = (wide_t)unchanged.start_ps - changed->times_ps[first];
    wide_t end_gain_ps = (wide_t)unchanged.end_ps - changed->times_ps[last];
    start_gain_ps = start_gain_ps > 0 ? MIN(start_gain_ps, MAX(end_gain_ps - least_gain_ps, 0))
                                      : MAX(start_gain_ps, MIN(end_gain_ps - most_gain_ps, 0));
    return (int64_t)(unchanged.start_ps - start_gain_ps);
}

struct interval *schedule_step_spans(struct pool *pool, const struct schedule *schedule)
{
    const struct replay_graph *graph = schedule->graph;
    struct interval *spans = NEW_ARRAY(pool, struct interval, graph->steps.count);
    for (size_t i = 0; i < graph->steps.count; i++) {
        struct replay_steps steps = graph->steps.items[i];
        spans[i] =
            (struct interval){schedule->times_ps[steps.nodes[0]], schedule->times_ps[steps.nodes[steps.step_count]]};
    }
    return spans;
}

wide_t schedule_mean_step_ps(struct pool *pool, const struct interval *unchanged_spans, const struct schedule *changed)
{
    const struct replay_graph *graph = changed->graph;
    struct pool *scratch = pool_new(pool);
    struct schedule changed_before = {0};
    wide_t measured_ps = 0, scheduled_ps = 0;
    VEC_EACH (steps, graph->steps) {
        uint32_t first = steps->nodes[0], last = steps->nodes[steps->step_count];
        struct interval unchanged = unchanged_spans[steps - graph->steps.items];
        int64_t start_ps = changed->times_ps[first];
        if (start_ps != unchanged.start_ps) {
            if (!changed_before.times_ps)
                changed_before = schedule_changed_before_steps(scratch, changed);
            start_ps = steps_start_ps(steps, unchanged, &changed_before, changed);
        }
        measured_ps += graph->nodes.items[last].time_ps - graph->nodes.items[first].time_ps;
        scheduled_ps += changed->times_ps[last] - start_ps;
    }
    pool_free(scratch);
    if (measured_ps == 0 || measured_ps == scheduled_ps)
        return graph->measured_ps;
    return (wide_t)((double)graph->measured_ps * (double)scheduled_ps / (double)measured_ps);
}

int64_t *graph_item_slacks(struct pool *pool, const struct replay_graph *graph)
{
    const struct replay_node *nodes = graph->nodes.items;
    int64_t *slacks_ps = NEW_ARRAY(pool, int64_t, graph->items.count);
    int64_t *latest_ps = NEW_ARRAY(pool, int64_t, graph->nodes.count);
    for (size_t i = 0; i < graph->items.count; i++)
        slacks_ps[i] = INT64_MAX;
    for (size_t node = 0; node < graph->nodes.count; node++)
        latest_ps[node] = MAX(graph->window.end_ps, nodes[node].time_ps);
    VEC_EACH (steps, graph->steps)
        for (size_t i = 1; i <= steps->step_count; i++)
            latest_ps[steps->nodes[i]] = nodes[steps->nodes[i]].time_ps;
    for (size_t i = graph->nodes.count; i-- > 0;) {
        uint32_t node = graph->order[i];
        struct arc_range arcs = graph_arcs(graph, node);
        for (const struct replay_arc *arc = arcs.first; arc < arcs.end; arc++) {
            if (arc->dependency == DEPENDENCY_NONE)
                continue;
            int64_t from_ps = nodes[arc->from].time_ps;
            int64_t start_ps = latest_ps[node] - (arcs_are_work(arcs) ? nodes[node].time_ps - from_ps : arc->time_ps);
            latest_ps[arc->from] = MIN(latest_ps[arc->from], start_ps);
            if (arc->time_ps && nodes[node].time_ps > graph->window.start_ps && from_ps < graph->window.end_ps)
                slacks_ps[arc->item] = MIN(slacks_ps[arc->item], start_ps - from_ps);
        }
    }
    pool_release(pool, latest_ps);
    return slacks_ps;
}
