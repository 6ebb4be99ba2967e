/* labels.h - the label of an event of an XSpace, from the metadata of its type and from its own stats. */
#pragma once

#include "processing/read/xplane/stats.h"

/* The stats that give an event of this line a label of its own. */
uint64_t xline_label_keys(const struct xline *line);

/* `own` is zeroed for the label of the type alone. `known` is one thread's cache of labels, and grows in `scratch`. */
const struct label *xline_find_label(struct pool *scratch, struct map *known, const struct xline *line,
                                     uint64_t metadata_id, struct known_stats own);

/* The plane's table for the lines of a role, which is added on first use. One thread at a time may call this. */
struct type_labels *xplane_type_labels(struct xplane *plane, enum role role);
