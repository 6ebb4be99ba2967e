/* folder.h - the folder of one capture, LOGDIR/plugins/profile/TIME, and the deleting of old ones.
 *
 * A host's bytes go to NAME.part, which no viewer lists, and become NAME.xplane.pb when all hosts have ended. A capture
 * of a series also has a receipt: a hidden file that names the series and the folder, and is locked while the capture
 * runs. Only such a folder is ever pruned, and of its files only those of the series' hosts. */
#pragma once

#include <limits.h>

#include "capture/plan.h"

struct folder {
    const struct capture_plan *plan;
    const char *root; /* LOGDIR/plugins/profile, absolute */
    const char *name;
    char path[PATH_MAX]; /* as reached from the plan's logdir */
    int descriptor, receipt;
    bool is_made;
    bool *has_landed; /* by target */
};

/* Makes the logdir, and returns its absolute path. Fails with ERR_IO unless it can be written. */
const char *folder_prepare(struct pool *pool, const char *logdir);

/* When `pool` is freed, whatever has not landed is removed, and so is the folder if that leaves it empty. */
struct folder *folder_new(struct pool *pool, const struct capture_plan *plan);

/* These never fail(). They return a descriptor, or true; otherwise errno says why. */
int folder_open_part(const struct folder *folder, size_t target);
bool folder_land_part(struct folder *folder, size_t target);
bool folder_adopt(struct folder *folder, size_t target); /* a file that the target wrote here itself */

/* Deletes this series' captures but for the newest `keep`, of which `landed` is one, and the remains of any that were
 * killed. One that began after `landed` always stays. Returns a sentence for each thing that it had to leave. */
text_list folder_prune(struct pool *pool, const struct capture_plan *plan, const char *landed, size_t keep);
