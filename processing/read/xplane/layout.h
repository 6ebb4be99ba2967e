/* layout.h - the first pass over an XSpace, which decodes no event. */
#pragma once

#include "processing/read/xplane/space.h"

/* Finds the planes, their metadata and their lines, without stepping into any line. */
void xspace_read_planes(struct xspace *space);

/* Reads the name and the time of each line, counts its events and notes where its blocks begin. */
void xspace_scan_lines(struct xspace *space);
