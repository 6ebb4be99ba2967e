#include "processing/analysis/tables/table_catalog.h"

#define TABLE(name, tag) extern const struct table_schema name##_schema;
#include "processing/analysis/tables/tables.def"
#undef TABLE

static const struct table_schema *const schemas[TABLE_COUNT] = {
#define TABLE(name, tag) &name##_schema,
#include "processing/analysis/tables/tables.def"
#undef TABLE
};

const struct table_schema *table_schema_of(enum table_id id)
{
    return schemas[id];
}
