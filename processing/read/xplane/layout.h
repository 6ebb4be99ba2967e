/* layout.h - finds the parts of an XSpace, and decodes no event. */
#pragma once

#include "processing/read/xplane/space.h"

/* Finds the planes, their metadata and their lines, without stepping into any line. */
void xspace_read_planes(struct xspace *space);

/* Does nothing for an event or an unknown field. */
void xline_fields_add(struct xline_fields *fields, const struct wire_field *field);

/* Steps over the line's next block: reads the fields on the way, counts the events and notes where they begin. Returns
 * false if no event was left. */
bool xline_scan_block(struct xline *line);
