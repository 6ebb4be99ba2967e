#include "processing/base/system.h"

#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "processing/base/error.h"

unsigned system_core_count(void)
{
    cpu_set_t allowed;
    long count = sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
    const char *given = getenv("RIDGELINE_THREADS"); // NOLINT(concurrency-mt-unsafe)
    long most = given ? strtol(given, NULL, 10) : 0;
    return (unsigned)MAX(most > 0 ? MIN(count, most) : count, 1);
}

size_t system_memory_bytes(void)
{
    static const char *const limits[] = {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"};
    size_t bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        FILE *file = fopen(limits[i], "re");
        if (!file)
            continue;
        char line[32];
        size_t limit = fgets(line, sizeof line, file) ? strtoull(line, NULL, 10) : 0;
        fclose(file);
        if (limit > 0)
            bytes = MIN(bytes, limit);
    }
    return bytes;
}

/* A huge page must begin at a multiple of its size. So more is mapped than is needed, and both ends are given back. */
static void *map_for_huge_pages(size_t bytes, int protection)
{
    const size_t huge_bytes = 2 << 20, page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    size_t extra_bytes = bytes >= huge_bytes ? huge_bytes : 0;
    char *pages = mmap(NULL, bytes + extra_bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    if (extra_bytes) {
        size_t before_bytes = -(uintptr_t)pages % huge_bytes;
        if (before_bytes)
            munmap(pages, before_bytes);
        pages += before_bytes;
        munmap(pages + (bytes + page_bytes - 1) / page_bytes * page_bytes, extra_bytes - before_bytes);
    }
    return pages;
}

void *system_pages_new(size_t bytes, bool dense)
{
    void *pages = map_for_huge_pages(bytes, PROT_READ | PROT_WRITE);
    if (pages && dense)
        madvise(pages, bytes, MADV_HUGEPAGE);
    return pages;
}

void *system_pages_reserve(size_t bytes)
{
    return map_for_huge_pages(bytes, PROT_READ);
}

void *system_pages_resize(void *pages, size_t old_bytes, size_t new_bytes)
{
    void *moved = mremap(pages, old_bytes, new_bytes, MREMAP_MAYMOVE);
    return moved == MAP_FAILED ? NULL : moved;
}

void system_pages_populate(void *start, size_t bytes)
{
    /* Older headers lack the name, and kernels before 5.14 refuse it, which is harmless. */
    enum { POPULATE_WRITE = 23 };
    size_t skipped_bytes = -(uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
    if (bytes > skipped_bytes)
        madvise((char *)start + skipped_bytes, bytes - skipped_bytes, POPULATE_WRITE);
}

void system_pages_free(void *pages, size_t bytes)
{
    munmap(pages, bytes);
}

void system_heap_share(void)
{
#ifdef __GLIBC__
    mallopt(M_ARENA_MAX, (int)system_core_count()); // NOLINT(concurrency-mt-unsafe)
    mallopt(M_MMAP_THRESHOLD, 2 << 20);             // NOLINT(concurrency-mt-unsafe)
    mallopt(M_TRIM_THRESHOLD, 16 << 20);            // NOLINT(concurrency-mt-unsafe)
#endif
}

void system_heap_trim(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

int system_stat_with_birth(const char *path, struct stat *status, uint64_t *birth_ns)
{
    struct statx wide;
    *birth_ns = 0;
    /* The seccomp rules of older container runtimes forbid statx(). */
    if (statx(AT_FDCWD, path, 0, STATX_BASIC_STATS | STATX_BTIME, &wide) != 0)
        return stat(path, status);
    *status = (struct stat){.st_mode = wide.stx_mode,
                            .st_size = (off_t)wide.stx_size,
                            .st_ino = wide.stx_ino,
                            .st_mtim = {wide.stx_mtime.tv_sec, wide.stx_mtime.tv_nsec}};
    if (wide.stx_mask & STATX_BTIME)
        *birth_ns = (uint64_t)wide.stx_btime.tv_sec * 1000000000 + wide.stx_btime.tv_nsec;
    return 0;
}
