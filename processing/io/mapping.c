#include "processing/io/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_MAPPINGS = 32768 };

/* The signal handler reads this table, so it is fixed in size and takes no lock. */
static struct region {
    _Atomic(char *) base;
    atomic_size_t bytes;
} regions[MAX_MAPPINGS];

static size_t page_bytes;
static pthread_once_t handler_installed = PTHREAD_ONCE_INIT;

struct mapping {
    char *base;
    size_t bytes;
    struct region *region;
};

static void on_bus_error(int signal_number, siginfo_t *info, void *unused)
{
    (void)unused;
    for (size_t i = 0; i < MAX_MAPPINGS; i++) {
        char *base = atomic_load(&regions[i].base);
        size_t bytes = atomic_load(&regions[i].bytes), offset = (uintptr_t)info->si_addr - (uintptr_t)base;
        if (!base || offset >= bytes)
            continue;
        offset -= offset % page_bytes;
        if (mmap(base + offset, bytes - offset, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
            MAP_FAILED)
            return;
    }
    signal(signal_number, SIG_DFL);
}

static void install_handler(void)
{
    page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, NULL);
}

static void unmap(void *object)
{
    struct mapping *mapping = object;
    if (mapping->region) {
        atomic_store(&mapping->region->bytes, 0);
        atomic_store(&mapping->region->base, NULL);
    }
    if (mapping->base)
        munmap(mapping->base, mapping->bytes);
}

/* Returns 0 or an errno. The file is mapped over a reservation one page longer, which is the padding. */
static int map_file(struct mapping *mapping, int file, size_t *size)
{
    struct stat status;
    if (fstat(file, &status))
        return errno;
    *size = (size_t)status.st_size;
    mapping->bytes = (*size / page_bytes + 2) * page_bytes;
    char *base = mmap(NULL, mapping->bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED)
        return errno;
    mapping->base = base;
    if (*size && mmap(base, *size, PROT_READ, MAP_PRIVATE | MAP_FIXED, file, 0) == MAP_FAILED)
        return errno;
    for (size_t i = 0; i < MAX_MAPPINGS; i++) {
        char *vacant = NULL;
        if (atomic_compare_exchange_strong(&regions[i].base, &vacant, base)) {
            mapping->region = &regions[i];
            atomic_store(&regions[i].bytes, mapping->bytes);
            return 0;
        }
    }
    return EMFILE;
}

struct str mapping_open(struct pool *pool, const char *path)
{
    pthread_once(&handler_installed, install_handler);
    struct mapping *mapping = pool_defer(pool, sizeof *mapping, unmap);
    size_t size = 0;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int problem = file < 0 ? errno : map_file(mapping, file, &size);
    if (file >= 0)
        close(file);
    if (problem)
        fail(ERR_IO, "it cannot be read: %s", strerror(problem));
    return (struct str){mapping->base, size};
}

struct str mapping_copy(struct pool *pool, struct str bytes)
{
    char *copy = pool_alloc(pool, bytes.size + MAPPING_PADDING, 1);
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    return (struct str){copy, bytes.size};
}
