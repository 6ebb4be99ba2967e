/* preview.h - what a long line says about itself, read from its two ends and its middle.
 *
 * Indexing an event needs the line's name and time, but writers put a display name after the events. Stepping over all
 * events to reach it would bring the whole file through the processor's cache one more time. Protobuf cannot be read
 * backwards, so a preview looks for a place at which events seem to begin, and reads on from there. That is a guess:
 * the line is scanned while it is indexed, and its true fields are then compared with those of the preview. */
#pragma once

#include "processing/read/xplane/space.h"

struct xline_preview {
    struct xline_fields fields;
    const uint8_t *middle;    /* where an event seems to begin */
    size_t event_count;       /* an estimate */
    wide_t first_ps, last_ps; /* the earliest start and the latest end that were seen, on the lines' clock */
};

/* Prepares each line for indexing, on all cores. A line gets a preview if `may_preview` and that saves time. Any other
 * is scanned. */
void xspace_survey_lines(struct xspace *space, bool may_preview);

/* The fields to index a line with. */
static inline const struct xline_fields *xline_expected_fields(const struct xline *line)
{
    return line->preview ? &line->preview->fields : &line->fields;
}

/* The name of the line's track, by these fields. */
struct str xline_track_name(const struct xline *line, const struct xline_fields *fields);

/* For a line that has been scanned to its end: gives its track its true name, and returns whether the true fields would
 * have given the same index as the expected ones. */
bool xline_confirm_preview(const struct xline *line);

/* Chooses time 0 among the bulk of the events, so that a few wild times cannot push the rest out of range. */
wide_t xspace_find_origin(const struct xspace *space);
