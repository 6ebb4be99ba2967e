/* step_timeline.h - the timeline of a report: the events of a typical step, on a few hosts.
 *
 * The events are the answer of the view "excerpt", which only a report has. static/report/excerpt.js makes tiles of
 * them at any zoom. */
#pragma once

#include "server/report/report_builder.h"

enum { STEP_TIMELINE_BYTES = 1100 << 10 }; /* the most that step_timeline_add() takes of the file's room */

/* Replies of the views of these names, parsed. `hosts` may be NULL. */
struct step_timeline_sources {
    const json_t *timeline, *overview, *hosts;
};

/* Adds the answers `timeline` and, if there are events, `excerpt` and the page. Returns the ids of the events whose
 * details are most worth having, the best first. */
text_list step_timeline_add(struct report_builder *builder, struct step_timeline_sources sources);
