/* file.h - what is at a path, and reading and writing its bytes. Any thread may call these.
 *
 * Files come and go while a server runs, so a missing or unreadable file is an ordinary result here and not a failure.
 * To read a whole file in place, see mapping.h. */
#pragma once

#include <sys/types.h>

#include "processing/base/text.h"

enum file_type { FILE_MISSING, FILE_REGULAR, FILE_FOLDER, FILE_LINK, FILE_SPECIAL };

struct file_info {
    enum file_type type;
    int error_number; /* for FILE_MISSING: why it could not be examined */
    int64_t size_bytes;
    int64_t modified_s, modified_ns; /* since 1970, and the fraction of that second */
    uint64_t change_time;            /* a hash of when it last changed in any way, which no program can set */
    uint64_t node;                   /* equal for all the paths that lead to one file */
    uint64_t stamp;                  /* changes when the file is written or replaced */
};

/* Follows symbolic links, so the type is never FILE_LINK. */
struct file_info file_info(const char *path);

/* Describes a symbolic link itself, and anything else as file_info() does. */
struct file_info file_link_info(const char *path);

/* A file at one moment. All members are zero if there was no file. */
struct file_version {
    uint64_t stamp;    /* changes when the file is written or replaced */
    uint64_t identity; /* changes when it is replaced, even by a file that reuses its inode */
    int64_t size_bytes;
};

struct file_version file_version_of(const char *path);

/* Reads up to `capacity` bytes from `offset`. Returns how many it read, which is fewer only at the end of the file, or
 * a negated errno. It never waits for a pipe that has taken the file's place. */
ssize_t file_read_at(const char *path, int64_t offset, void *out, size_t capacity);

/* Replaces the file with the `parts`, one after another. It does so in one step, so that a reader sees either the old
 * bytes or the new ones. The bytes are first written to "PATH.HASH.part", which a killed process may leave behind.
 * Returns 0 or an errno. */
int file_write_atomically(struct pool *scratch, const char *path, const struct str *parts, size_t count);

/* These two serve caches, to which it makes no difference if they have no effect. */
void file_delete(const char *path);
void file_touch(const char *path);
