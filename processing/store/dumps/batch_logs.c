#include "processing/store/dumps/batch_logs.h"

#include "processing/read/file_names.h"
#include "processing/read/settings/batch_stats.h"

const char *batch_logs_read(struct pool *pool, const char *capture_path, struct search_roots roots)
{
    struct pool *scratch = pool_new(pool);
    struct buffer batches = {.pool = pool};
    text_list folders = side_file_folders(scratch, capture_path, roots);
    VEC_EACH (folder, folders) {
        /* The folders between a capture and its run hold only other captures, of which there may be thousands. */
        if (folder > folders.items && folder_is_below_run(*folder))
            continue;
        side_file_list files = side_files_in(scratch, roots.cache, *folder, name_is_batch_stats);
        VEC_EACH (file, files) {
            char text[BATCH_STATS_MAX_BYTES];
            if (file->info.type != FILE_REGULAR || side_file_leads_outside(scratch, file->path, *folder, roots))
                continue;
            ssize_t size = file_read_at(file->path, 0, text, sizeof text);
            batch_stats_read(scratch, (struct str){text, (size_t)MAX(size, 0)}, &batches);
        }
        if (files.count || !folder_is_below_run(*folder))
            break;
    }
    pool_free(scratch);
    return batches.size ? buffer_text(&batches) : NULL;
}
