/* load.h - turns the bytes of any supported format into a finished host. The content decides the format, not the name.
 */
#pragma once

#include "processing/io/archive.h"
#include "processing/io/file.h"
#include "processing/model/host.h"

/* A zeroed value is valid. */
struct load_options {
    struct markers markers;   /* applied to the labels */
    _Atomic(float) *progress; /* or NULL */
    bool will_be_drawn;       /* as in struct host; it changes only what is done when */
};

/* The host lives in `pool`, which the caller must free after a failure too. `file` must be padded (io/mapping.h) and
 * must live as long as the pool. A failure's message is written to follow "FILE: ". */
struct host *load_host(struct pool *pool, struct str file, struct load_options options);

/* A host with no events, for a session that has only compiled programs. */
struct host *load_empty_host(struct pool *pool);

struct program_file {
    const char *name, *real_path;
    struct file_version version;
};

typedef VEC(struct program_file) program_files;

/* Adds the programs that the host does not have yet, without opening their files. Call this before any other thread
 * sees the host. */
void load_program_files(struct host *host, program_files files);

/* Writes a host that load_host() returned to an archive. `computed` is as in host_code(). */
void store_host(struct archive *archive, const struct host *host, struct track *const *computed, size_t computed_count);

/* Reads from an archive what load_host() would return for the same file and markers. */
struct host *load_stored_host(struct archive *archive, struct str file, struct markers markers);
