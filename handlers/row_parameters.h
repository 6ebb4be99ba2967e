/* row_parameters.h - the parameters that name a row, or the members of a group, by the table's key. */
#pragma once

#include "handlers/common_parameters.h"
#include "processing/model/row_id.h"

/* table_begin() reads `row`. A view whose table has a key lists this group in place of TABLE_GROUP. */
extern const struct parameter_spec row_parameter;
#define KEYED_TABLE_GROUP TABLE_GROUP, &row_parameter

/* Declares a view's parameter `within`. `groups` says which rows' ids it takes. */
#define WITHIN_PARAMETER(groups)                                                                                       \
    {                                                                                                                  \
        .name = "within", .type = PARAMETER_LIST, .meaning = "Ids separated by commas. " groups                        \
    }

/* The groups that a WITHIN_PARAMETER() names. A row must be in all of them. */
row_groups request_within(const struct request *request, const struct parameter_spec *spec);

/* Writes the member `within`, unless there are no groups. */
void write_within(struct buffer *out, row_groups groups);
