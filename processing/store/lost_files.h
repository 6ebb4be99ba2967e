/* lost_files.h - the files that a profiler evidently meant to write, but that a scan skipped because they hold nothing
 * readable. A list of texts has a sentence for each file, which gives the file's path and what is wrong with the file.
 */
#pragma once

#include "processing/store/catalog.h"

/* Sets the `lost_files` of each session, as the last stage of a scan. */
void lost_files_assign(struct catalog *catalog);

/* The lost files in the folders of the session's hosts, except those of another capture in the same folder. */
text_list lost_files_of_session(struct pool *pool, const struct catalog *catalog,
                                const struct catalog_session *session);

/* The lost files that belong to no session, and the folders that could not be listed. */
text_list lost_files_without_session(struct pool *pool, const struct catalog *catalog);
