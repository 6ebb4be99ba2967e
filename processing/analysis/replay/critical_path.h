/* critical_path.h - the chain of work that sets the length of the steps.
 *
 * The path is followed back from the end of the last step, at each wait to the cause that came last, until the time at
 * which the first step began. It covers every moment in between once, so its parts add up to its length. */
#pragma once

#include "processing/analysis/replay/schedule.h"

/* A time in which the path stays on one track. */
struct path_span {
    const char *track_id;
    wide_t start_ps, end_ps;
};

typedef VEC(struct path_span) path_spans;

/* The waits with one type of cause. */
struct dependency_row {
    const char *name;
    int64_t count, inferred_count, on_path_count, inferred_on_path_count;
};

struct critical_path {
    const struct replay_graph *graph;
    int64_t length_ps;
    int64_t *item_ps;                                     /* by item: its time on the path */
    int64_t unexplained_ps;                               /* the rest of the length */
    path_spans spans;                                     /* in order of time */
    struct dependency_row dependencies[DEPENDENCY_COUNT]; /* only the counts on the path are set */
};

/* The graph must have steps. */
struct critical_path critical_path_find(struct pool *pool, const struct schedule *schedule);

/* The first ones are those of enum op_group. */
enum path_group { PATH_BY_NAME = OP_GROUP_COUNT, PATH_BY_KIND, PATH_BY_KERNEL };

struct path_row {
    uint64_t id; /* that of the same row among the ops or the kernels; 0 for a row that no change can name */
    const char *name;
    const char *kind; /* with the most time in the row */
    wide_t on_path_ps, slack_ps;
    double share;
    const char *short_name;
};

typedef VEC(struct path_row) path_rows;

/* Returns the rows with time on the path, greatest first. `slacks_ps` is from graph_item_slacks(), or NULL to leave
 * slack unknown. With `lists_all`, which needs the slacks, work that is off the path has rows too. */
path_rows critical_path_rows(struct pool *pool, const struct critical_path *path, unsigned group,
                             const int64_t *slacks_ps, bool lists_all);

/* The spans that touch `window`, ordered by track and then by time. Spans of one track that a picture of the window
 * cannot tell apart are joined, so their number follows the pixels. */
path_spans critical_path_spans(struct pool *pool, const struct critical_path *path, struct interval window);

typedef VEC(struct dependency_row) dependency_rows;

/* Counts the dependencies between chains. */
dependency_rows critical_path_dependencies(struct pool *pool, const struct critical_path *path);
