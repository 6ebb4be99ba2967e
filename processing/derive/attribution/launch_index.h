/* launch_index.h - joins the work on streams to the host's launches by their tags.
 *
 * Tags mostly rise with time on a thread and on a stream. So the launches are sorted by tag, and each search begins
 * where the previous one ended. That reads memory in order, whereas a hash table would miss the processor's cache each
 * time. */
#pragma once

#include "processing/derive/attribution/builder.h"

/* Keeps only the first launch of each tag, and fills `launch_tags`, `launches_by_tag` and `launch_of`. All threads must
 * have been read. */
void index_launches(struct attribution_builder *builder);
