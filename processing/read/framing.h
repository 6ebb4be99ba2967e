/* framing.h - the damage that a profile shows at its two ends or in its outermost fields.
 *
 * A check makes at most a few hundred small reads, whatever the file's size. It reports only what is certain, so a file
 * that passes may still prove damaged when it is loaded. Any thread may call it. */
#pragma once

#include "processing/read/sniff.h"

enum damage framing_check(const char *path, int64_t size_bytes, struct sniff sniff);
