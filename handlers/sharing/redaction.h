/* redaction.h - takes out of a text what should not leave the machine in a file or a comment that others will read. */
#pragma once

#include "processing/base/text.h"

/* Stands for the value of a property that property_is_shareable() refuses. */
#define WITHHELD_VALUE "(withheld)"

/* Whether the value of a host's or a run's property may be shared. A trace can carry any metadata, and a run's settings
 * any environment variable, so only what is known to describe the hardware and the software is. */
bool property_is_shareable(const char *key, const char *value);

/* Adds `text` with each absolute path cut down to its file's name, as in "…/train.py". A path inside an installed
 * package keeps the package's part. Names that only look like paths, such as "/device:TPU:0" and "/encoder/dense",
 * stay. A long backend_config of an HLO instruction is dropped, because it can hold a kernel's code and its paths,
 * encoded. */
void redaction_add_text(struct buffer *out, struct str text);

const char *redact_text(struct pool *pool, const char *text);
