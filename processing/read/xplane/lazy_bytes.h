/* lazy_bytes.h - fetches the parts of an XSpace that are about to be read, when its host came from an index and the
 * file is in a bucket or compressed (io/mapping.h). */
#pragma once

#include "processing/io/archive.h"
#include "processing/read/xplane/space.h"

/* The outline of an XSpace is all that lies outside its lines and its programs, and so all that xspace_read_planes()
 * reads. Finding it in the file would take a request for each line, so the index says where it is. */
void xspace_write_outline(struct archive *archive, const struct xspace *space);
void xspace_fetch_outline(struct archive *archive, struct str file);

void xline_fetch_block(const struct xline *line, size_t number);
