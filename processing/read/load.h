/* load.h - bytes of any supported format in, a finished host out. The format is told by content. */
#pragma once

#include "processing/io/file.h"
#include "processing/model/host.h"

/* The host lives in `pool`; free that on failure too. `file` is padded (mapping.h) and lives as long as the pool.
 * `progress` may be NULL. Messages read as the end of "FILE: ...". */
struct host *load_host(struct pool *pool, struct str file, _Atomic(float) *progress);

/* A host with no events, for a session that has only compiled programs. */
struct host *load_empty_host(struct pool *pool);

struct program_file {
    const char *name, *real_path;
    struct file_version version;
};

typedef VEC(struct program_file) program_files;

/* Adds those that the host lacks, before anyone else sees it. No file is opened yet. */
void load_program_files(struct host *host, program_files files);
