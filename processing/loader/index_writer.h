/* index_writer.h - writes the indexes and summaries of the hosts that a server has loaded, off the path of any request.
 *
 * One thread waits until requests pause, and then writes for each large host that is still in memory. If a session
 * was opened from previews, the thread first makes the whole summaries of all its hosts. It waits for a pause again
 * whenever requests come, and holds no host while it waits. Whatever goes wrong only leaves a file unwritten. */
#pragma once

#include "processing/store/session_version.h"

/* Call these two while no request runs. Stopping waits for the file that is being written, and drops the rest. */
void index_writer_start(void);
void index_writer_stop(void);

/* Counts a request as running until `pool` is freed. Any thread may call this and the next, which do nothing unless the
 * writer has been started. */
void index_writer_note_request(struct pool *pool);

/* Asks the writer to look at the hosts of a session. `version` is NULL for a request without one. */
void index_writer_offer(const struct session_version *version, bool has_previews);
