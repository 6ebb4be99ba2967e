/* build_id.h - numbers that tell this build of the program from any other, for the keys of caches. Another build may
 * compute other results, so it must not reuse what this one has cached. Any thread may call these. */
#pragma once

#include <stdint.h>

/* A hash of the executable's bytes, so its copies on other machines agree. The first call reads the whole file. */
uint64_t build_id_by_content(void);

/* A hash of the executable's size, inode and time. It costs one system call, and is good for this machine only. */
uint64_t build_id_by_stamp(void);
