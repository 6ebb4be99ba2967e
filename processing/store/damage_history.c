#include "processing/store/damage_history.h"

#include <stdatomic.h>

#include "processing/io/file.h"

enum { RECORD_COUNT = 1 << 14 };

/* A record is a file's key plus its damage, so that one atomic word holds both. */
static _Atomic(uint64_t) records[RECORD_COUNT];

void damage_history_note(const char *real_path, uint64_t stamp, enum damage damage)
{
    uint64_t key = hash_text(real_path, stamp);
    atomic_store(&records[hash_text(real_path, 0) % RECORD_COUNT], key + damage);
}

enum damage catalog_file_damage(const struct catalog_file *file)
{
    uint64_t record = atomic_load(&records[hash_text(file->real_path, 0) % RECORD_COUNT]);
    if (!record)
        return file->sniff.damage;
    uint64_t damage = record - hash_text(file->real_path, file_version_of(file->real_path).stamp);
    return damage < DAMAGE_COUNT ? (enum damage)damage : file->sniff.damage;
}
