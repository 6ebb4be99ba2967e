/* layout.h - the first pass over an XSpace, which decodes no event. */
#pragma once

#include "processing/read/xplane/space.h"

/* Finds the planes, their metadata and their lines. Counts the events of each line and notes its checkpoints. */
void xspace_read_layout(struct xspace *space);
