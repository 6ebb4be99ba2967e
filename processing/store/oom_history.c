#include "processing/store/oom_history.h"

#include <string.h>

#include "processing/base/error.h"

enum { MAX_RECORDS = 256 };

struct oom_record {
    uint64_t key, last_use;
    size_t needed_bytes;
};

static struct oom_record records[MAX_RECORDS];
static uint64_t use_count;

/* Returns the key's record, or else the least recently used one, which may be overwritten. */
static struct oom_record *slot_of(uint64_t key)
{
    struct oom_record *oldest = records;
    for (struct oom_record *each = records; each < records + MAX_RECORDS; each++) {
        if (each->key == key)
            return each;
        oldest = each->last_use < oldest->last_use ? each : oldest;
    }
    return oldest;
}

void oom_history_note(uint64_t key, size_t needed_bytes)
{
    size_t known_bytes = oom_history_needed_bytes(key);
    *slot_of(key) = (struct oom_record){key, ++use_count, MAX(needed_bytes, known_bytes)};
}

size_t oom_history_needed_bytes(uint64_t key)
{
    struct oom_record *slot = slot_of(key);
    if (slot->key != key)
        return 0;
    slot->last_use = ++use_count;
    return slot->needed_bytes;
}

void oom_history_forget_all(void)
{
    memset(records, 0, sizeof records);
}
