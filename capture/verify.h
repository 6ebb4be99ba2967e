/* verify.h - checks that the viewer can read a file that a capture has just saved. */
#pragma once

#include "processing/base/pool.h"

enum saved_file_state { SAVED_WHOLE, SAVED_DAMAGED, SAVED_UNREADABLE };

/* Loads the file and frees it again. Unless the file is whole, `err` says what is wrong with it. A file that is too
 * large for the memory at hand cannot be checked, and counts as whole. */
enum saved_file_state verify_saved_file(struct pool *pool, const char *path, struct error *err);
