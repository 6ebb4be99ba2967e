/* system.h - what differs between operating systems. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* The cores that this process may use. */
unsigned system_core_count(void);

/* Whether the processor has x86's PEXT, other than in the slow microcode of AMD's before Zen 3. */
static inline bool system_has_fast_pext(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("bmi2") && !__builtin_cpu_is("amdfam15h") && !__builtin_cpu_is("amdfam17h");
#else
    return false;
#endif
}

/* Physical memory, or the container's limit where that is lower. */
size_t system_memory_bytes(void);

/* Zeroed pages straight from the kernel, or NULL. `dense` says that all of them will be written, so that huge pages
 * pay: the first touch of small pages costs more than decoding the events that go in them. */
void *system_pages_new(size_t bytes, bool dense);
void *system_pages_resize(void *pages, size_t old_bytes, size_t new_bytes);
void system_pages_free(void *pages, size_t bytes);

/* Call before any thread starts. glibc would make eight heaps a core for the connections' threads, and what lies free
 * in one is of no use to the others, so a busy server would keep growing. */
void system_heap_share(void);
/* For many loads in a row. The first touch of a page costs as much as decoding into it, so each should get the pages of
 * the one before. */
void system_heap_keep_pages(void);
/* Returns freed blocks to the system. glibc keeps them, which would carry the process past its limit. */
void system_heap_trim(void);

/* Does what stat() does, and also gives the time at which the file was created, or 0 if that is not recorded. */
int system_stat_with_birth(const char *path, struct stat *status, uint64_t *birth_ns);

#define SYSTEM_OWN_EXECUTABLE "/proc/self/exe"
