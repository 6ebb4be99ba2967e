#include "processing/store/settings_files.h"

#include "processing/io/mapping.h"
#include "processing/io/path.h"
#include "processing/read/settings/settings_file.h"

void settings_files_apply(struct pool *pool, const char *path, struct search_roots roots, struct run_settings *settings)
{
    struct pool *scratch = pool_new(pool);
    text_list folders = side_file_folders(scratch, path, roots);
    for (size_t i = folders.count; i-- > 0;) {
        const char *file = path_join(scratch, folders.items[i], RUN_SETTINGS_FILE);
        if (file_info(file).type == FILE_REGULAR)
            settings_file_read(pool, settings, mapping_open(scratch, file), file);
    }
    pool_free(scratch);
}
