/* folder.h - the folder of one capture, LOGDIR/plugins/profile/TIME, and the deletion of old captures.
 *
 * A host's bytes go to NAME.part, which no viewer lists. The file is renamed to NAME.xplane.pb when all hosts have
 * finished. A capture that is part of a series also has a marker: a hidden file that names the series and the folder,
 * and that is locked while the capture runs. Only folders with a marker are ever pruned, and only the files of the
 * series' hosts are deleted from them. */
#pragma once

#include <limits.h>

#include "capture/plan.h"

struct capture_folder {
    const struct capture_plan *plan;
    const char *root; /* LOGDIR/plugins/profile, absolute */
    const char *name;
    char path[PATH_MAX]; /* starts with the plan's logdir, so it may be relative */
    int descriptor, marker;
    bool is_made, is_damaged;
    bool *is_committed; /* for each target, whether its file has its final name */
};

/* Creates the log directory, and returns its absolute path. Fails with ERR_IO unless the directory is writable. */
const char *folder_prepare(struct pool *pool, const char *logdir);

/* Creates the folder. Freeing `pool` removes every file that has not been committed, and then the folder if it is
 * empty. */
struct capture_folder *folder_new(struct pool *pool, const struct capture_plan *plan);

/* The next three functions never fail(). On an error they return -1 or false, and set errno. */
int folder_open_part(const struct capture_folder *folder, size_t target);
bool folder_commit_part(struct capture_folder *folder, size_t target);
/* Keeps the file that the target itself wrote into the folder. Returns false if there is no such file. */
bool folder_adopt(struct capture_folder *folder, size_t target);

/* The path of a committed file. */
const char *folder_file_path(struct pool *pool, const struct capture_folder *folder, size_t target);

/* Undoes the commit of a file that turned out to be unreadable, so that the file is removed with the pool. */
void folder_reject(struct capture_folder *folder, size_t target);

/* Notes in the marker that a file is damaged, so that this capture never takes the place of a good one. */
void folder_mark_damaged(struct capture_folder *folder);

/* Deletes all but the newest `keep` captures of this series, and the remains of captures that were killed. `latest` is
 * the folder of the capture that has just finished, and counts towards `keep`. Damaged captures do not count. Captures
 * that started after `latest` are always kept. Returns a sentence for each folder that could not be deleted. */
text_list folder_prune(struct pool *pool, const struct capture_plan *plan, const char *latest, size_t keep);
