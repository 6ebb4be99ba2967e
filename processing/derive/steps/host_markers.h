/* host_markers.h - steps from the markers that the user's program writes, or from events that the user names. */
#pragma once

#include "processing/derive/steps/marks.h"

enum marker_outcome {
    MARKERS_ABSENT,
    MARKERS_UNUSABLE, /* too many, or the host runs ahead and the capture does not tell which work is whose */
    MARKERS_USED,
};

/* Fills `marks` from the markers on host threads, unless there are more than `most_markers`, or else leaves it alone.
 */
enum marker_outcome steps_from_host_markers(const struct step_finder *finder, size_t most_markers,
                                            struct step_marks *marks);

/* Fills `marks` from the events with NAMED_STEP_BIT: those on host threads, or else those on the first device that has
 * any. Returns false if there is none, or if the turns cannot be timed, in which case only `basis` is set. */
bool steps_from_named_marker(const struct step_finder *finder, struct step_marks *marks);
