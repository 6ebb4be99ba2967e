/* system.h - what differs between operating systems. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* The cores that this process may use, and no more than $RIDGELINE_THREADS. */
unsigned system_core_count(void);

/* Whether the processor has AVX2, and the bit instructions that came with it. */
static inline bool system_has_avx2(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}

/* Marks a function that may run only if system_has_avx2(), so that the compiler may use those instructions. */
#ifdef __x86_64__
#define WITH_AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))
#else
#define WITH_AVX2
#endif

/* Physical memory, or the container's limit where that is lower. */
size_t system_memory_bytes(void);

/* Returns zeroed pages straight from the kernel, or NULL. `dense` says that all of them will be written, so that
 * huge pages are worth it: the first touch of a small page costs more than decoding the events that go in it. */
void *system_pages_new(size_t bytes, bool dense);
/* Returns read-only zeros to map a file over, or NULL. They are aligned so that the kernel can map the file's cached
 * pages as huge pages, which spares most page faults and misses of the TLB. */
void *system_pages_reserve(size_t bytes);
void *system_pages_resize(void *pages, size_t old_bytes, size_t new_bytes);
/* Says that these bytes are about to be written. Getting their pages at once costs half as much as a fault for each. */
void system_pages_populate(void *start, size_t bytes);

void system_pages_free(void *pages, size_t bytes);

/* Limits malloc to one heap for each core. Call it before any thread starts. By default glibc makes up to eight for
 * each core, and free memory in one heap is of no use to the others, so a busy server would keep growing. It also makes
 * malloc keep freed pages. The first touch of a page costs as much as decoding into it, so each load should reuse the
 * pages of the one before. */
void system_heap_share(void);
/* Returns freed blocks to the system. Otherwise glibc keeps them, which would carry the process past its memory
 * limit. */
void system_heap_trim(void);

/* Does what stat() does, and also gives the time at which the file was created, or 0 if that is not recorded. */
int system_stat_with_birth(const char *path, struct stat *status, uint64_t *birth_ns);

#define SYSTEM_OWN_EXECUTABLE "/proc/self/exe"
