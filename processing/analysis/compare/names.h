/* names.h - what stays the same about an op when its program is compiled again. */
#pragma once

#include "processing/derive/op_site.h"

/* "fusion.12", "loop_add_fusion_3.kd" and "dot.7.clone.1" lose what the compiler numbered. */
const char *name_without_number(struct pool *pool, const char *name);

/* Without layouts and operands' names; "" if unknown. */
const char *site_shape(struct pool *pool, const struct host *host, const struct op_site *site);

struct lasting_name {
    const char *scope; /* without the jitted function in front, which may be renamed, or counters as in "batch#12" */
    const char *kind;  /* such as "dot_general (dot fusion)" or "aten::mm" */
    const char *shape;
};

/* By the site's number. Kept with the host. */
const struct lasting_name *host_lasting_names(const struct host *host);
