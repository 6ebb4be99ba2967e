/* module_rows.h - the rows of the table `modules`. */
#pragma once

#include "processing/analysis/program/modules.h"

struct module_row {
    const char *name, *program_id, **stages;
    int64_t size_bytes;
    wide_t self_ps;
};

typedef VEC(struct module_row) module_rows;

/* The main module comes first. */
module_rows module_rows_build(struct pool *pool, const struct selection *selection);
