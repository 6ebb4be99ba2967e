/* host_codec.h - writes a finished host to an archive, or reads one back.
 *
 * The archive's checksums and key are what make the content trustworthy: the key covers the build of the program, so
 * only this code can have written it. Numbers that become pointers are still checked against their ranges. */
#pragma once

#include "processing/io/archive.h"
#include "processing/model/host.h"

/* Writing leaves the host unchanged. `computed` are tracks that were made from the host and should be kept with it; the
 * lanes of all tracks are built if they have not been. Reading fills an empty host, and gives it those tracks as its
 * `stored_tracks`. The reader, its data, the programs and the counters' gauges are left to the caller. */
void host_code(struct archive *archive, struct host *host, struct track *const *computed, size_t computed_count);
