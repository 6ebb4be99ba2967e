#include "processing/store/oom_history.h"

#include <string.h>

#include "processing/base/error.h"

enum { MOST_REFUSALS = 256 };

struct refusal {
    uint64_t key, last_use;
    size_t needed_bytes;
};

static struct refusal refusals[MOST_REFUSALS];
static uint64_t use_count;

/* That of this key, or else the one to give it. */
static struct refusal *slot_of(uint64_t key)
{
    struct refusal *stalest = refusals;
    for (struct refusal *each = refusals; each < refusals + MOST_REFUSALS; each++) {
        if (each->key == key)
            return each;
        stalest = each->last_use < stalest->last_use ? each : stalest;
    }
    return stalest;
}

void oom_history_note(uint64_t key, size_t needed_bytes)
{
    size_t known_bytes = oom_history_needed_bytes(key);
    *slot_of(key) = (struct refusal){key, ++use_count, MAX(needed_bytes, known_bytes)};
}

size_t oom_history_needed_bytes(uint64_t key)
{
    struct refusal *slot = slot_of(key);
    if (slot->key != key)
        return 0;
    slot->last_use = ++use_count;
    return slot->needed_bytes;
}

void oom_history_forget_all(void)
{
    memset(refusals, 0, sizeof refusals);
}
