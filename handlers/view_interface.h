/* view_interface.h - what a view takes and gives. Each view's file defines its interface as NAME_interface. */
#pragma once

#include "handlers/parameters.h"
#include "processing/analysis/tables/table_catalog.h"

/* A place in a reply where the rows of a table appear. */
struct view_table {
    enum table_id id;
    /* Keys separated by dots. A path that ends in "[]" is a list of rows. Any other path is an object that has one
     * row's columns among its members, and "" is the reply itself. */
    const char *path;
    const char *condition; /* when the reply has it, such as "with `group=step`"; or NULL */
};

struct view_interface {
    const struct parameter_spec *const *parameters; /* use PARAMETERS(); NULL for none */
    const struct view_table *tables;                /* use TABLES(); NULL for none */
    bool is_plain_text;                             /* the reply is never JSON */
};

#define TABLES(...) ((const struct view_table[]){__VA_ARGS__, {0}})
