/* schedule.h - replays a graph: gives each node the earliest time that its arcs allow. One pass over the arcs.
 *
 * The measured schedule keeps every delay, and so has the capture's own times. A replay leaves out the delays that no
 * known cause explains, so its distance from the capture shows how much of the run the graph does not understand. */
#pragma once

#include "processing/analysis/replay/changes.h"

struct schedule {
    const struct replay_graph *graph;
    const struct time_scales *scales; /* NULL for the measured schedule */
    int64_t *times_ps;                /* by node */
};

struct schedule schedule_new(struct pool *pool, const struct replay_graph *graph, const struct time_scales *scales);

/* No time of a schedule exceeds this, however much slower a change makes the run. */
#define LONGEST_SCHEDULE_PS (3 * TIME_LIMIT_PS)

static inline bool schedule_has_arc(const struct schedule *schedule, const struct replay_arc *arc)
{
    return arc->dependency != DEPENDENCY_NONE &&
           !(arc->dependency == DEPENDENCY_SYNC && schedule->scales && schedule->scales->drops_syncs);
}

/* The time that an arc into `node` takes in the schedule. */
HOT_INLINE int64_t schedule_arc_ps(const struct schedule *schedule, size_t node, const struct replay_arc *arc)
{
    const struct time_scales *scales = schedule->scales;
    if (!scales)
        return arc->time_ps;
    double scale = arc->is_unexplained ? 0 : scales->by_item[arc->item];
    if (scales->by_worker && arc->dependency == DEPENDENCY_WORK)
        scale *= worker_scale(scales->by_worker, node, arc->item);
    double time_ps = (double)arc->time_ps * scale;
    return scale == 1 ? arc->time_ps : time_ps < (double)LONGEST_SCHEDULE_PS ? (int64_t)time_ps : LONGEST_SCHEDULE_PS;
}

/* Returns, for each of the graph's `steps`, when that host's first step begins and its last step ends. */
struct interval *schedule_step_spans(struct pool *pool, const struct schedule *schedule);

/* The mean step in `changed`, given the spans of the unchanged replay. Steps are timed as in the table of steps, which
 * may use a device's own clock and averages over hosts, so this is that table's mean times the ratio of the schedule's
 * steps to the graph's. It takes two more passes over the arcs if the changes move the start of the steps. */
wide_t schedule_mean_step_ps(struct pool *pool, const struct interval *unchanged_spans, const struct schedule *changed);

/* Returns, by item, how much longer its tightest run could take without delaying the end of a step; INT64_MAX for an
 * item that takes no time in the graph's window. */
int64_t *graph_item_slacks(struct pool *pool, const struct replay_graph *graph);
