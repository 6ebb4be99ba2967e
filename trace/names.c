#include "trace/names.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "trace/include/ridgeline-trace.h"

enum { MAX_NAMES = NAME_SLOTS / 2, POOL_BYTES = 8 << 20 };

/* The table uses open addressing. A slot holds the offset of its text in `pool` plus one, or 0 if the slot is empty. A
 * name's id is KNOWN_NAMES plus the index of its slot. Pages that are never touched cost no memory. */
static _Atomic(uint32_t) slots[NAME_SLOTS];
static char pool[POOL_BYTES];
static _Atomic(size_t) pool_used, name_count;

static uint32_t hash_of(const char *text, size_t size)
{
    uint64_t hash = size, word;
    for (; size >= sizeof word; text += sizeof word, size -= sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = (hash ^ word ^ hash >> 32) * 0x9e3779b97f4a7c15U;
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | (uint8_t)text[size - 1];
    return (uint32_t)((hash ^ word ^ hash >> 32) * 0x9e3779b97f4a7c15U >> 47);
}

static bool take(_Atomic(size_t) *used, size_t amount, size_t limit, size_t *before)
{
    *before = atomic_load_explicit(used, memory_order_relaxed);
    do {
        if (amount > limit - *before)
            return false;
    } while (!atomic_compare_exchange_weak(used, before, *before + amount));
    return true;
}

/* Copies the text into the pool, and returns the value for its slot, or 0 if there is no room. */
static uint32_t store_text(const char *text, size_t size)
{
    size_t place, number;
    if (!take(&pool_used, size + 1, POOL_BYTES, &place) || !take(&name_count, 1, MAX_NAMES, &number))
        return 0;
    memcpy(pool + place, text, size + 1);
    return (uint32_t)place + 1;
}

ridgeline_trace_name ridgeline_trace_intern(const char *text)
{
    text = text ? text : "(null)";
    size_t size = strlen(text);
    uint32_t copy = 0;
    for (uint32_t at = hash_of(text, size) % NAME_SLOTS;; at = (at + 1) % NAME_SLOTS) {
        uint32_t held = atomic_load_explicit(&slots[at], memory_order_acquire);
        if (!held) {
            copy = copy ? copy : store_text(text, size);
            if (!copy)
                return (ridgeline_trace_name){NAME_TOO_MANY};
            if (atomic_compare_exchange_strong(&slots[at], &held, copy))
                return (ridgeline_trace_name){KNOWN_NAMES + at};
        }
        if (strcmp(pool + held - 1, text) == 0)
            return (ridgeline_trace_name){KNOWN_NAMES + at};
    }
}

const char *ridgeline_name_text(uint32_t id)
{
    static const char *const known[KNOWN_NAMES] = {
        [NAME_TOO_MANY] = "(too many names)",
        [NAME_STEP_NUMBER] = "step_num",
        [NAME_IS_ROOT] = "_r",
        [NAME_PRODUCER] = "_p",
        [NAME_PRODUCER_TYPE] = "_pt",
        [NAME_CONSUMER] = "_c",
        [NAME_CONSUMER_TYPE] = "_ct",
        [NAME_COUNTER_VALUE] = "counter_value",
        [NAME_COUNTER_LINE] = "_counters_",
        [NAME_UNFINISHED] = "unfinished",
        [NAME_UNFINISHED_STEP] = "unfinished_step",
        [NAME_CLIPPED] = "ns_before_capture",
        [NAME_LOSS_LINE] = "Lost by the tracer",
        [NAME_HOST_LOSS] = "Host events dropped",
        [NAME_DEVICE_LOSS] = "Device events dropped",
        [NAME_LOST_EVENTS] = "dropped_events",
        [NAME_LOST_ARGUMENTS] = "dropped_arguments",
        [NAME_WARNING] = "tracer_warning",
    };
    if (id > 0 && id < KNOWN_NAMES)
        return known[id];
    uint32_t held = id > 0 && id < NAME_IDS ? atomic_load(&slots[id - KNOWN_NAMES]) : 0;
    return held ? pool + held - 1 : known[NAME_TOO_MANY];
}
