/* stored.h - keeps what the reader knows of an XSpace with the host's index. */
#pragma once

#include "processing/io/archive.h"
#include "processing/model/host.h"

/* The `code` function of the format: see formats.h. The planes and their metadata are few, and are read from the file
 * again. */
void xplane_code(struct archive *archive, struct host *host, struct str file);
