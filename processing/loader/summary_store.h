/* summary_store.h - gets one host's summary: from the blob store if it is there and fresh, and otherwise by loading
 * the host.
 *
 * A preview is a summary with only the few aggregates that the timeline needs, and takes about half as long to make.
 * It is a blob of its own, so writing the whole summary later disturbs no reader of the preview.
 *
 * Any thread may call these. */
#pragma once

#include "processing/aggregate/summary.h"
#include "processing/store/host_file.h"

struct stored_summary {
    const struct summary *summary;
    bool is_new, is_preview;
    const char *unsaved_reason; /* why a new summary exists only in memory, or NULL */
};

/* Whether a summary of this file was ever written. It may be stale. */
bool summary_store_has(struct pool *pool, const struct host_file *file);

/* A stored summary that is missing, stale or damaged is made again. Fails as the loading of the file does. */
struct stored_summary summary_store_get(struct pool *pool, const struct host_file *file);

/* Like summary_store_get(), but settles for a preview if the whole summary is not stored and little is lost by making
 * it later. With `retains_host`, a host that had to be loaded stays in memory for that purpose if there is room. */
struct stored_summary summary_store_get_preview(struct pool *pool, const struct host_file *file, bool retains_host);

/* Makes the summary again without looking at the stored one. */
struct stored_summary summary_store_rebuild(struct pool *pool, const struct host_file *file);
