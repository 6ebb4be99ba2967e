/* catalog_internal.h - what the stages of a scan share: walk the folders, sniff the files, group them. */
#pragma once

#include "processing/model/host.h"
#include "processing/store/catalog.h"

/* A folder that holds candidates. */
struct folder {
    const char *path, *real_path;
    const char *name; /* of its session */
    file_list files, programs;
    VEC(struct catalog_skip) by_products; /* worth a mention only if the folder has no profile */
};

typedef VEC(struct folder *) folder_list;

/* catalog.c */
const char *catalog_id(struct pool *pool, const char *kind, const char *real_path);
void catalog_skip(struct catalog *catalog, const char *path, const char *reason);
/* Makes the hosts of a session that has none yet. A file that is there twice counts once. */
void catalog_fill_session(struct pool *pool, struct catalog_session *session, file_list files);

/* catalog_walk.c */
folder_list catalog_walk(struct catalog *catalog, struct pool *scratch);

/* catalog_group.c: adds the sessions of a folder whose files are sniffed, and skips what is not a profile. */
void catalog_group(struct catalog *catalog, struct pool *scratch, const struct folder *folder);

/* catalog_names.c */
bool name_is_candidate(const char *name);
bool name_is_xplane(const char *name);
bool name_is_program(const char *name);
/* The name, id and stage of the program in a file. */
struct program_source name_program(struct pool *pool, const char *name);
struct str name_without_compression(const char *name);
struct str name_stem(const char *name);
/* A sentence on why files of this name are not read, or NULL. */
const char *name_foreign_format(const char *name);
const char *name_by_product(const char *name);
/* A hash of the stem without the timestamps and process ids that PyTorch puts there. */
uint64_t name_worker(const char *stem);
/* A hash of the parts of a stem that are like "rank0" or "worker_3"; 0 if it has none. */
uint64_t name_numbered_roles(const char *stem);
/* The digits of the timestamp in a stem; empty if it has none. */
struct str name_timestamp(const char *stem);
