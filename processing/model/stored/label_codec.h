/* label_codec.h - writes a table of labels to an archive, or reads it into an empty table. */
#pragma once

#include "processing/io/archive.h"
#include "processing/model/label.h"

/* Labels keep their ids, and texts that shared an address still do. No label may be added to a table that was read. */
void label_table_code(struct archive *archive, struct label_table *table);
