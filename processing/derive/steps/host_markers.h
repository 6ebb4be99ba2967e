/* host_markers.h - steps from the markers that the user's program writes, or from events that the user names. */
#pragma once

#include "processing/derive/steps/marks.h"

enum marker_outcome {
    MARKERS_ABSENT,
    MARKERS_UNUSABLE, /* the host runs ahead, and the capture does not tell which work a marker launched */
    MARKERS_USED,
};

/* Fills `marks` from the markers on host threads, or else leaves it alone. With `needs_launches`, the markers are used
 * only if the capture records which work they launched. */
enum marker_outcome steps_from_host_markers(const struct step_finder *finder, bool needs_launches,
                                            struct step_marks *marks);

/* Fills `marks` from the events with NAMED_STEP_BIT: those on host threads, or else those on the first device that has
 * any. Returns false if there is none. */
bool steps_from_named_marker(const struct step_finder *finder, struct step_marks *marks);
