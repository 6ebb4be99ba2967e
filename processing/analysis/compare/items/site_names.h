/* site_names.h - names for an op that stay the same when its program is compiled again, so that runs can be compared.
 */
#pragma once

#include "processing/derive/op_site.h"
#include "processing/semantics/stacks/operations.h"

/* The op's shapes, without layouts and operands' names. Returns "" if they are unknown. */
const char *site_shape(struct pool *pool, const struct host *host, const struct op_site *site);

struct stable_name {
    const char
        *scope; /* without the jitted function in front, which may be renamed, and without counters as in "batch#12" */
    const char *kind; /* such as "dot_general (dot fusion)" or "aten::mm" */
    const char *shape;
    struct op_contents contents;
};

/* The names are indexed by the site's number. They are built on first use and kept with the host. */
const struct stable_name *host_stable_names(const struct host *host);
