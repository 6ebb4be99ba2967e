/* archive.h - a file of plain data: coded metadata (base/codec.h), followed by large arrays as they lie in memory.
 *
 * As with a codec, one function describes the content for both writing and reading. The file begins with a header that
 * holds a key, and a checksum of the metadata. The metadata holds a checksum of each megabyte of each array. Reading
 * copies everything into memory and checks it, so nothing that later happens to the file can change an answer.
 *
 * Arrays are stored in the layout of the machine, so the key must cover the build of the program. */
#pragma once

#include "processing/base/codec.h"

struct archive_piece {
    char *data;
    size_t size;
    uint64_t offset, checksum; /* the offset is from the end of the metadata */
};

struct archive {
    struct codec codec;
    struct pool *scratch;
    const char *path;
    uint64_t key, metadata_bytes, array_bytes;
    VEC(struct archive_piece) pieces; /* when reading, those that are not filled yet */
};

typedef VEC(struct str) byte_runs;

static inline bool archive_is_reading(const struct archive *archive)
{
    return !archive->codec.out;
}

/* Begins writing. The arrays that are passed must stay as they are until the file has been written. */
struct archive *archive_new(struct pool *scratch, uint64_t key);

/* Ends writing, and returns the bytes of the file in order. */
byte_runs archive_bytes(struct archive *archive);

/* Whether the file's header has this key. */
bool archive_has_key(const char *path, uint64_t key);

/* Begins reading. What is read lives in `pool`. This and all later steps fail with ERR_CORRUPT if the file is missing,
 * damaged, replaced or has another key. */
struct archive *archive_open(struct pool *pool, struct pool *scratch, const char *path, uint64_t key);

/* Fills the large arrays that have been passed so far, on all cores. Until then their content must not be used. */
void archive_fill_arrays(struct archive *archive);

/* Ends reading, and fills the remaining arrays. */
void archive_read_arrays(struct archive *archive);

/* Writes `items` and returns it, or returns the array that is read. A NULL array stays NULL. */
void *archive_pass_array(struct archive *archive, const void *items, size_t count, size_t item_size);

/* Codes a value that holds no pointer. */
void archive_pass_value(struct archive *archive, void *value, size_t size);

#define CODE_VALUE(archive, place) archive_pass_value((archive), &(place), sizeof(place))

#define CODE_ARRAY(archive, place, count)                                                                              \
    do {                                                                                                               \
        void *passed = archive_pass_array((archive), (place), (count), sizeof *(place));                               \
        if (archive_is_reading(archive))                                                                               \
            (place) = passed;                                                                                          \
    } while (0)

/* Codes a VEC of plain data, with `padding` more items than it counts. */
#define CODE_VEC(archive, vec, padding)                                                                                \
    do {                                                                                                               \
        CODE_BELOW(&(archive)->codec, (vec).count, (uint64_t)1 << 48);                                                 \
        CODE_ARRAY(archive, (vec).items, (vec).count + (padding));                                                     \
    } while (0)
