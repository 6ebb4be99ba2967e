/* damage_history.h - the damage that loads and checks have found, kept after the hosts have left memory.
 *
 * The table has a fixed size, so a record may displace another. Any thread may call these. */
#pragma once

#include "processing/store/catalog.h"

/* `stamp` is that of the file's struct file_version. */
void damage_history_note(const char *real_path, uint64_t stamp, enum damage damage);

/* What a load or a check of the file as it is now has found, or else what the scan saw. */
enum damage catalog_file_damage(const struct catalog_file *file);
