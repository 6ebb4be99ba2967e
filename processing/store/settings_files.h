/* settings_files.h - finds and reads the ridgeline.ini files that describe a run. Any thread may call this. */
#pragma once

#include "processing/model/run_settings.h"
#include "processing/store/side_files.h"

/* Applies every settings file beside or above the profile at `path`, the farthest first, so that the nearest has the
 * last word. The values are copied into `pool`. Fails, naming the file and the line, if a file is malformed. */
void settings_files_apply(struct pool *pool, const char *path, struct search_roots roots,
                          struct run_settings *settings);

/* Returns the markers that the same files give. Every view depends on the markers, so a file that never mentions one
 * is not parsed, and its mistakes stay with the views that read the other settings. */
struct markers settings_files_read_markers(struct pool *pool, const char *path, struct search_roots roots);
