#include "processing/io/build_id.h"

#include "processing/base/map.h"
#include "processing/base/system.h"
#include "processing/io/file.h"

static uint64_t content_id, stamp_id;

static void hash_content(void)
{
    static char block[1 << 16];
    content_id = hash_text(PACKAGE_VERSION, 0);
    ssize_t size;
    for (int64_t offset = 0; (size = file_read_at(SYSTEM_OWN_EXECUTABLE, offset, block, sizeof block)) > 0;
         offset += size)
        content_id = hash_bytes(block, (size_t)size, content_id);
}

uint64_t build_id_by_content(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, hash_content);
    return content_id;
}

static void hash_stamp(void)
{
    stamp_id = hash_text(PACKAGE_VERSION, file_info(SYSTEM_OWN_EXECUTABLE).stamp);
}

uint64_t build_id_by_stamp(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, hash_stamp);
    return stamp_id;
}
