#include "processing/io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "processing/base/map.h"
#include "processing/base/system.h"

static struct file_info describe(int result, const struct stat *status)
{
    if (result != 0)
        return (struct file_info){.type = FILE_MISSING, .error_number = errno};
    int64_t parts[] = {status->st_size, (int64_t)status->st_ino, status->st_mtim.tv_sec, status->st_mtim.tv_nsec};
    return (struct file_info){.type = S_ISREG(status->st_mode)   ? FILE_REGULAR
                                      : S_ISDIR(status->st_mode) ? FILE_FOLDER
                                      : S_ISLNK(status->st_mode) ? FILE_LINK
                                                                 : FILE_SPECIAL,
                              .size_bytes = status->st_size,
                              .modified_s = status->st_mtim.tv_sec,
                              .modified_ns = status->st_mtim.tv_nsec,
                              .change_time = hash_pair(status->st_ctim.tv_sec, status->st_ctim.tv_nsec),
                              .node = hash_pair(status->st_dev, status->st_ino),
                              .stamp = hash_bytes(parts, sizeof parts, 0)};
}

struct file_info file_info(const char *path)
{
    struct stat status;
    return describe(stat(path, &status), &status);
}

struct file_info file_link_info(const char *path)
{
    struct stat status;
    return describe(lstat(path, &status), &status);
}

struct file_version file_version_of(const char *path)
{
    struct stat status;
    uint64_t birth_ns;
    struct file_info info = describe(system_stat_with_birth(path, &status, &birth_ns), &status);
    if (info.type == FILE_MISSING)
        return (struct file_version){0};
    uint64_t identity = hash_pair(status.st_ino, birth_ns);
    return (struct file_version){hash_pair(identity, info.stamp), identity, info.size_bytes};
}

ssize_t file_read_at(const char *path, int64_t offset, void *out, size_t capacity)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return -errno;
    ssize_t size = 0;
    while (size >= 0 && (size_t)size < capacity) {
        ssize_t got = pread(descriptor, (char *)out + size, capacity - (size_t)size, offset + size);
        if (got == 0)
            break;
        if (got > 0)
            size += got;
        else if (errno != EINTR)
            size = -errno;
    }
    close(descriptor);
    return size;
}

static int write_and_close(int descriptor, const struct str *parts, size_t count)
{
    int error = 0;
    for (const struct str *part = parts; part < parts + count; part++)
        for (size_t done = 0; !error && done < part->size;) {
            ssize_t size = write(descriptor, part->data + done, part->size - done);
            error = size < 0 && errno != EINTR ? errno : 0;
            done += (size_t)MAX(size, 0);
        }
    return close(descriptor) != 0 && !error ? errno : error;
}

int file_write_atomically(struct pool *scratch, const char *path, const struct str *parts, size_t count)
{
    /* Other threads, and processes on other machines that share the folder, may be writing the same file. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t unique = hash_pair(hash_bytes(&now, sizeof now, (uintptr_t)&now), (uint64_t)getpid());
    const char *temporary = text_format(scratch, "%s.%016" PRIx64 ".part", path, unique);
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return errno;
    int error = write_and_close(descriptor, parts, count);
    if (!error && rename(temporary, path) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    return error;
}

void file_delete(const char *path)
{
    unlink(path);
}

void file_touch(const char *path)
{
    utimensat(AT_FDCWD, path, NULL, 0);
}
