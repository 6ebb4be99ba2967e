/* side_files.h - where to look for the files that accompany a capture: settings, power logs and benchmark reports.
 *
 * All three are found the same way. The search starts in the capture's own folder and climbs, out of a profiler's
 * RUN/plugins/profile/TIME and then up to the path that the user gave. Any thread may call these. */
#pragma once

#include "processing/io/folder.h"

struct search_roots {
    text_list paths;  /* those that were searched for profiles */
    bool is_confined; /* true for a server, which must never read outside those paths */
};

/* The folders to search for the side files of the profile at `path`, nearest first, as absolute paths. A symbolic link
 * to a profile counts where the link is. */
text_list side_file_folders(struct pool *pool, const char *path, struct search_roots roots);

struct side_file {
    const char *name, *path;
    struct file_info info; /* with symbolic links followed; its type is FILE_REGULAR or FILE_FOLDER */
};

typedef VEC(struct side_file) side_file_list;

/* The files and folders in `folder` that are not hidden and whose names are wanted. `is_wanted` may be NULL, for all.
 * They are sorted by name, with JSON files last, because tools write a table and a JSON file that repeats it. */
side_file_list side_files_in(struct pool *pool, const char *folder, bool (*is_wanted)(const char *name));

/* Fails with ERR_IO, naming `flag`, unless the path that was given with that flag is a file or a folder. */
void side_file_check_given(const char *flag, const char *path);
