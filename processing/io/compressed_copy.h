/* compressed_copy.h - bytes that an archive keeps in small zstd frames, so that any part of them can be had without
 * decompressing the rest.
 *
 * A frame is decompressed once, on first use, to its place in a range of memory as large as all the bytes. Only the
 * frames that have been used count against the memory limit. Any thread may fetch. */
#pragma once

#include "processing/io/archive.h"

struct compressed_copy;

/* Compresses `bytes` on all cores. */
void compressed_copy_write(struct archive *archive, struct str bytes);

/* The copy lives in the archive's pool, and can be fetched from at once. */
struct compressed_copy *compressed_copy_read(struct archive *archive);

/* A byte reads as zero until it has been fetched. At least a page of zeros follows the last byte. */
struct str compressed_copy_bytes(const struct compressed_copy *copy);

/* `part` begins among the copy's bytes, and may reach beyond them. A part that is there costs a load for each frame. */
void compressed_copy_fetch(struct compressed_copy *copy, struct str part);
