/* mapping.h - a file as read-only memory that stays safe to read if the file is cut while it is mapped.
 *
 * Pages that vanish read as zeros instead of raising SIGBUS. The bytes may therefore change at any time, so readers
 * check bounds on every pass. At least MAPPING_PADDING readable bytes follow the data, so that scanners may read
 * ahead. */
#pragma once

#include <stdatomic.h>

#include "processing/base/text.h"

enum { MAPPING_PADDING = 64 };

/* The file is unmapped when `pool` is freed. An object in a bucket is downloaded. Fails with ERR_IO, or with
 * ERR_CHANGED if the object is replaced meanwhile. A failure's message is written to follow "FILE: ". */
struct str mapping_open(struct pool *pool, const char *path);

/* Like mapping_open(), but the mapping of an object in a bucket is lazy: a byte reads as zero until it has been fetched
 * with one of the functions below. Any thread may call those. They fail as mapping_open() does, and do nothing if
 * `lazy` is NULL. */
struct str mapping_open_lazily(struct pool *pool, const char *path);

struct compressed_copy;

/* Makes a lazy mapping of a copy's bytes (compressed_copy.h), which lasts until `pool` is freed. */
struct str mapping_of_compressed(struct pool *pool, struct compressed_copy *copy);

struct mapping;

/* Returns the lazy mapping that holds the address, or NULL. */
const struct mapping *mapping_find_lazy(const void *address);

/* `progress` may be NULL, and otherwise goes from 0 to 1. */
void mapping_fetch_all(const struct mapping *lazy, _Atomic(float) *progress);

/* Fetches a part of the mapping with the padding after it, and reads ahead. A part that is there costs a few loads. */
void mapping_fetch(const struct mapping *lazy, struct str part);

/* Fetches parts, which must be in order, all at once. Each has its padding. */
void mapping_fetch_parts(const struct mapping *lazy, const struct str *parts, size_t count);

/* Returns a copy with the same padding, for bytes that did not come from a file. */
struct str mapping_copy(struct pool *pool, struct str bytes);
