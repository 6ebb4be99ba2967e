/* blob_store.h - the cache on disk: a folder of files whose content the store does not know.
 *
 * A blob is named by a hash of the path of the host file that it was made from, and by its kind, so a new blob of a
 * file replaces the old one. Whoever writes a blob puts blob_source_hash() and checksums inside it, and checks both
 * before trusting it. Blobs are written atomically, so several processes may share the folder, and any blob may be
 * deleted at any time. Any thread may call these, except where noted.
 *
 * The markers of the flags and the settings files are part of the name. All the other markers that requests choose
 * share four more names for each file, so that clients can neither fill the disk nor replace an index. */
#pragma once

#include "processing/store/host_file.h"

/* Call it while there is only one thread. `folder` is NULL for the user's cache. Nothing is created yet. */
void blob_store_open(const char *folder);

/* Returns NULL if no folder was given and the user has no home. The functions below need a folder. */
const char *blob_store_folder(void);

/* `kind` is the suffix of the blob's file: one word in lower case, which blob_pruning.c must list. */
const char *blob_path(struct pool *pool, const struct host_file *file, const char *kind);

/* A hash of all that a blob of this file depends on: the file, its programs, its markers and this build of the program.
 * It is the same on every machine that mounts the file. Returns 0 if the file cannot be read. */
uint64_t blob_source_hash(const struct host_file *file);

/* Creates the folder if need be, and prunes the user's cache from time to time. Returns 0 or an errno. */
int blob_write(struct pool *scratch, const char *path, const struct str *parts, size_t count);

/* Keeps a blob that has been read from being pruned soon. */
void blob_note_use(const char *path);
