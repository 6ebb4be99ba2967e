/* settings_files.h - finds and reads the ridgeline.ini files that describe a run. Any thread may call this. */
#pragma once

#include "processing/model/run_settings.h"
#include "processing/store/side_files.h"

/* Applies every settings file beside or above the profile at `path`, the farthest first, so that the nearest has the
 * last word. The values are copied into `pool`. Fails, naming the file and the line, if a file is malformed. */
void settings_files_apply(struct pool *pool, const char *path, struct search_roots roots,
                          struct run_settings *settings);
