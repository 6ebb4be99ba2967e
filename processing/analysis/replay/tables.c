/* tables.c - the tables of the replay feature. processing/analysis/tables/tables.def lists them. */
#include "processing/analysis/replay/critical_path.h"
#include "processing/analysis/replay/gain_row.h"
#include "processing/model/kernel/short_name_column.h"

#define ROW struct path_row
static const struct column critical_path_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE,
           "The innermost event's name, or the group's. A name in parentheses stands for time between events."),
    COLUMN("kind", CELL_TEXT, kind, UNIT_NONE,
           "What most of the row's time is spent on: `compute`, `communication`, `copy`, `launch`, `input`, `host` or "
           "`unexplained`."),
    COLUMN("on_path_ns", CELL_TIME, on_path_ps, UNIT_NS, "The row's self time on the critical path."),
    COLUMN("share", CELL_NUMBER, share, UNIT_SHARE, "That time divided by the path's length."),
    COLUMN("slack_ns", CELL_TIME, slack_ps, UNIT_NS,
           "How much longer the row's tightest run could take without delaying the end of a step."),
    COLUMN("id", CELL_ID, id, UNIT_NONE,
           "The id that `faster_row` takes, which for an op or a kernel is its id in `ops` or `kernels`."),
    SHORT_NAME_COLUMN("short_name", short_name, "name"),
};
DEFINE_TABLE(critical_path, "-on_path_ns", "What lies on the critical path.");
#undef ROW

#define ROW struct path_span
static const struct column path_spans_columns[] = {
    COLUMN("track", CELL_TEXT, track_id, UNIT_NONE, "The id of the track."),
    COLUMN("start_ns", CELL_TIME, start_ps, UNIT_NS, "When the path comes to the track."),
    COLUMN("end_ns", CELL_TIME, end_ps, UNIT_NS, "When the path leaves the track."),
};
DEFINE_TABLE(path_spans, NULL, "Where the critical path runs, by track and then by time.");
#undef ROW

#define ROW struct dependency_row
static const struct column dependencies_columns[] = {
    COLUMN("name", CELL_NAME, name, UNIT_NONE,
           "`launch`, `stream_wait`, `op_order`, `sync`, `full_queue`, `handoff`, `input_queue`, `transfer` or "
           "`collective`."),
    COLUMN("count", CELL_COUNT, count, UNIT_NONE, "How many such dependencies the graph has."),
    COLUMN("inferred", CELL_COUNT, inferred_count, UNIT_NONE,
           "How many of them the capture does not record, so that they are inferred from order and timing."),
    COLUMN("on_path", CELL_COUNT, on_path_count, UNIT_NONE, "How many of them the critical path follows."),
    COLUMN("inferred_on_path", CELL_COUNT, inferred_on_path_count, UNIT_NONE,
           "How many of those on the path are inferred."),
};
DEFINE_TABLE(dependencies, NULL, "The dependencies between threads, streams, devices and hosts, by type.");
#undef ROW

#define ROW struct gain_row
static const struct column gains_columns[] = {
    KEY_COLUMN("code", CELL_NAME, code, UNIT_NONE, "The finding's code, as in `overview`."),
    COLUMN("change", CELL_TEXT, change, UNIT_NONE, "The change that is replayed for the finding."),
    COLUMN("predicted_ns", CELL_TIME, predicted_ps, UNIT_NS, "The mean step after that change."),
    COLUMN("gain_ns", CELL_TIME, gain_ps, UNIT_NS,
           "How much shorter that is than the mean step of the unchanged replay."),
    COLUMN("gain_share", CELL_NUMBER, gain_share, UNIT_SHARE, "The gain divided by the unchanged replay's mean step."),
    COLUMN("what_if", CELL_TEXT, query, UNIT_NONE,
           "The parameters with which `what_if` makes the same prediction; null if it has none for the change."),
    COLUMN("reason", CELL_TEXT, reason, UNIT_NONE, "Why no gain is predicted; null if one is."),
};
DEFINE_TABLE(gains, NULL, "The predicted gain of each finding, in the findings' order.");
#undef ROW
