#include "processing/analysis/replay/critical_path.h"

#include "processing/analysis/ops/kernels.h"
#include "processing/base/sort.h"
#include "processing/semantics/kernel/short_names.h"

enum { SPAN_RESOLUTION = 4096, MOST_RULES = 16 };

static const struct replay_arc *find_last_cause(const struct schedule *schedule, uint32_t node, struct arc_range arcs)
{
    const struct replay_arc *last = NULL;
    int64_t last_ps = INT64_MIN;
    for (const struct replay_arc *arc = arcs.first; arc < arcs.end; arc++) {
        int64_t time_ps = schedule->times_ps[arc->from] + schedule_arc_ps(schedule, node, arc);
        if (schedule_has_arc(schedule, arc) && time_ps > last_ps) {
            last = arc;
            last_ps = time_ps;
        }
    }
    return last;
}

/* Only a replay can have a work node that the window cuts. Its items then share the part that is inside. */
static void add_work(struct critical_path *path, const struct schedule *schedule, uint32_t node, struct arc_range arcs,
                     int64_t inside_ps)
{
    int64_t whole_ps = schedule->times_ps[node] - schedule->times_ps[arcs.first->from], left_ps = inside_ps;
    for (const struct replay_arc *arc = arcs.first; arc < arcs.end; arc++) {
        int64_t time_ps = schedule_arc_ps(schedule, node, arc);
        if (inside_ps < whole_ps)
            time_ps = (int64_t)((wide_t)time_ps * inside_ps / whole_ps);
        time_ps = arc + 1 == arcs.end ? left_ps : MIN(time_ps, left_ps);
        path->item_ps[arc->item] += time_ps;
        left_ps -= time_ps;
    }
}

/* The spans arrive last first. */
static void add_span(struct pool *pool, struct critical_path *path, const struct replay_chain *chain,
                     struct interval span)
{
    const char *track_id = chain->track_id;
    span = (struct interval){span.start_ps + chain->shift_ps, span.end_ps + chain->shift_ps};
    if (path->spans.count && VEC_LAST(path->spans).track_id == track_id &&
        VEC_LAST(path->spans).start_ps == span.end_ps)
        VEC_LAST(path->spans).start_ps = span.start_ps;
    else if (track_id)
        VEC_PUSH(pool, path->spans, (struct path_span){track_id, span.start_ps, span.end_ps});
}

struct critical_path critical_path_find(struct pool *pool, const struct schedule *schedule)
{
    const struct replay_graph *graph = schedule->graph;
    const int64_t *times_ps = schedule->times_ps;
    const struct replay_steps *latest = graph->steps.items;
    VEC_EACH (steps, graph->steps)
        latest =
            times_ps[steps->nodes[steps->step_count]] > times_ps[latest->nodes[latest->step_count]] ? steps : latest;
    uint32_t node = latest->nodes[latest->step_count];
    struct interval window = {times_ps[latest->nodes[0]], times_ps[node]};
    if (!schedule->scales)
        window = (struct interval){graph->window.start_ps,
                                   MAX(MIN(graph->window.end_ps, window.end_ps), graph->window.start_ps)};
    struct critical_path path = {graph, interval_length(window), NEW_ARRAY(pool, int64_t, graph->items.count),
                                 .unexplained_ps = interval_length(window)};
    while (times_ps[node] > window.start_ps) {
        struct arc_range arcs = graph_arcs(graph, node);
        const struct replay_arc *arc = arcs_are_work(arcs) ? arcs.first : find_last_cause(schedule, node, arcs);
        if (!arc)
            break;
        struct interval span = {MAX(times_ps[arc->from], window.start_ps), MIN(times_ps[node], window.end_ps)};
        int64_t inside_ps = MAX(interval_length(span), 0);
        if (inside_ps && !arc->is_unexplained) {
            if (arcs_are_work(arcs))
                add_work(&path, schedule, node, arcs, inside_ps);
            else
                path.item_ps[arc->item] += inside_ps;
            path.unexplained_ps -= inside_ps;
            add_span(pool, &path, &graph->chains.items[graph->nodes.items[node].chain], span);
        }
        if (times_ps[node] <= window.end_ps && graph->chains.items[graph->nodes.items[node].chain].member) {
            path.dependencies[arc->dependency].on_path_count++;
            path.dependencies[arc->dependency].inferred_on_path_count += arc->is_inferred;
        }
        node = arc->from;
    }
    for (size_t i = 0; i < path.spans.count / 2; i++) {
        struct path_span span = path.spans.items[i];
        path.spans.items[i] = path.spans.items[path.spans.count - 1 - i];
        path.spans.items[path.spans.count - 1 - i] = span;
    }
    return path;
}

static struct path_row row_of_item(const struct replay_graph *graph, const struct replay_item *item, unsigned group)
{
    const struct replay_op *op = &graph->ops.items[item->op];
    if (group == PATH_BY_KIND)
        return (struct path_row){.name = path_kind_name(item->kind)};
    if (group == PATH_BY_NAME || (group == PATH_BY_KERNEL && item->is_kernel))
        return (struct path_row){.id = kernel_id(item->name), .name = item->name};
    if (group == PATH_BY_KERNEL)
        return (struct path_row){.name = "(outside any kernel)"};
    return item->on_device && item->op ? (struct path_row){.id = op->ids[group], .name = op->names[group]}
                                       : (struct path_row){.name = "(outside any op)"};
}

struct row_kind_times {
    int64_t by_kind_ps[PATH_KIND_COUNT];
};

static int compare_rows(const void *a, const void *b)
{
    const struct path_row *x = a, *y = b;
    int by_name = strcmp(x->name, y->name);
    return x->on_path_ps != y->on_path_ps ? COMPARE(y->on_path_ps, x->on_path_ps)
           : by_name                      ? by_name
                                          : COMPARE(x->id, y->id);
}

path_rows critical_path_rows(struct pool *pool, const struct critical_path *path, unsigned group,
                             const int64_t *slacks_ps, bool lists_all)
{
    const struct replay_graph *graph = path->graph;
    struct pool *scratch = pool_new(pool);
    path_rows rows = {0};
    struct map numbers = {0};
    VEC(struct row_kind_times) kinds = {0};
    for (size_t i = 0; i < graph->items.count; i++) {
        bool has_slack = slacks_ps && slacks_ps[i] != INT64_MAX;
        if (!path->item_ps[i] && !(lists_all && has_slack))
            continue;
        const struct replay_item *item = &graph->items.items[i];
        struct path_row own = row_of_item(graph, item, group);
        size_t number = map_number(scratch, &numbers, own.id ? own.id : hash_text(own.name, 1));
        if (number >= rows.count) {
            own.slack_ps = TIME_UNKNOWN;
            VEC_PUSH(pool, rows, own);
            VEC_PUSH(scratch, kinds, (struct row_kind_times){0});
        }
        struct path_row *row = &rows.items[number];
        int64_t *by_kind_ps = kinds.items[number].by_kind_ps;
        row->on_path_ps += path->item_ps[i];
        by_kind_ps[item->kind] += path->item_ps[i];
        bool leads = true;
        for (size_t kind = 0; kind < PATH_KIND_COUNT; kind++)
            leads &= by_kind_ps[kind] <= by_kind_ps[item->kind];
        row->kind = leads ? path_kind_name(item->kind) : row->kind;
        if (has_slack && (row->slack_ps == TIME_UNKNOWN || slacks_ps[i] < row->slack_ps))
            row->slack_ps = slacks_ps[i];
    }
    const char *unexplained = path_kind_name(PATH_UNEXPLAINED);
    if (path->unexplained_ps)
        VEC_PUSH(pool, rows,
                 (struct path_row){0, group == PATH_BY_KIND ? unexplained : "(waiting for an unknown cause)",
                                   unexplained, path->unexplained_ps, .slack_ps = slacks_ps ? 0 : TIME_UNKNOWN});
    VEC_EACH (row, rows)
        row->share = share_of(row->on_path_ps, path->length_ps);
    VEC_SORT(rows, compare_rows);
    VEC_ASSIGN_SHORT_NAMES(pool, rows, name);
    pool_free(scratch);
    return rows;
}

static int compare_spans(const void *a, const void *b)
{
    const struct path_span *x = a, *y = b;
    int by_track = strcmp(x->track_id, y->track_id);
    return by_track ? by_track : COMPARE(x->start_ps, y->start_ps);
}

path_spans critical_path_spans(struct pool *pool, const struct critical_path *path, struct interval window)
{
    path_spans shown = {0};
    struct map latest = {0}; /* by track: 1 + the position of its last span */
    VEC_EACH (span, path->spans) {
        if (span->end_ps <= window.start_ps || span->start_ps >= window.end_ps)
            continue;
        struct map_slot *slot = map_claim(pool, &latest, hash_text(span->track_id, 0));
        struct path_span *last = slot->value && shown.count ? &shown.items[slot->value - 1] : NULL;
        if (last && span->start_ps - last->end_ps <= interval_length(window) / SPAN_RESOLUTION) {
            last->end_ps = span->end_ps;
        } else {
            slot->value = shown.count + 1;
            VEC_PUSH(pool, shown, *span);
        }
    }
    VEC_SORT(shown, compare_spans);
    return shown;
}

/* Several rules may find one dependency. It counts once, and as recorded if any of them found a record. */
static bool is_stated_again(struct arc_range arcs, const struct replay_arc *arc)
{
    for (const struct replay_arc *other = arc - MIN(arc - arcs.first, MOST_RULES);
         other < arcs.end && other - arc <= MOST_RULES; other++)
        if (other->from == arc->from && other->dependency == arc->dependency &&
            (other->is_inferred != arc->is_inferred ? arc->is_inferred : other < arc))
            return true;
    return false;
}

dependency_rows critical_path_dependencies(struct pool *pool, const struct critical_path *path)
{
    const struct replay_graph *graph = path->graph;
    struct dependency_row all[DEPENDENCY_COUNT];
    memcpy(all, path->dependencies, sizeof all);
    for (size_t node = 0; node < graph->nodes.count; node++) {
        struct arc_range arcs = graph_arcs(graph, node);
        if (arcs_are_work(arcs) || !graph->chains.items[graph->nodes.items[node].chain].member)
            continue;
        for (const struct replay_arc *arc = arcs.first; arc < arcs.end; arc++) {
            if (arc->dependency == DEPENDENCY_STEP || is_stated_again(arcs, arc))
                continue;
            all[arc->dependency].count++;
            all[arc->dependency].inferred_count += arc->is_inferred;
        }
    }
    dependency_rows rows = {0};
    for (enum dependency dependency = DEPENDENCY_LAUNCH; dependency < DEPENDENCY_STEP; dependency++) {
        all[dependency].name = dependency_name(dependency);
        if (all[dependency].count)
            VEC_PUSH(pool, rows, all[dependency]);
    }
    return rows;
}
