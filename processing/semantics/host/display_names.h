/* display_names.h - the part of a host event's name that is worth quoting in a sentence. */
#pragma once

#include "processing/base/text.h"

/* Drops the "$" that XLA's profiler puts in front of a Python frame. */
const char *name_without_frame_marker(const char *name);

/* Drops the leading folders of a Python file until the name has at most `most_bytes`, so that its line and function
 * survive shortening. Any other name is returned whole. */
const char *name_without_folders(const char *name, size_t most_bytes);
