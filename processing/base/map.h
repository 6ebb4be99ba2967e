/* map.h - a hash table from 64-bit keys to 64-bit values. A zeroed map is empty. Only one thread at a time may
 * write.
 *
 * A text or compound key is replaced by its 64-bit XXH3 hash. Among a million distinct keys, the chance that any two
 * collide is 3 in 10^8. */
#pragma once

#include <string.h>
#include <xxhash.h>

#include "processing/base/pool.h"

struct map_slot {
    uint64_t key;
    union {
        uint64_t value; /* 0 marks a free slot */
        void *pointer;
    };
};

struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

static inline uint64_t hash_bytes(const void *bytes, size_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, size, seed);
}

static inline uint64_t hash_text(const char *text, uint64_t seed)
{
    return hash_bytes(text, strlen(text), seed);
}

static inline uint64_t hash_number(uint64_t x)
{
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
    return x ^ x >> 32;
}

static inline uint64_t hash_pair(uint64_t a, uint64_t b)
{
    return hash_number(hash_number(a + 0x9e3779b97f4a7c15) + b);
}

static inline struct map_slot *map_probe(const struct map *map, uint64_t key)
{
    size_t mask = map->capacity - 1, at = hash_number(key) & mask;
    while (map->slots[at].value && map->slots[at].key != key)
        at = (at + 1) & mask;
    return &map->slots[at];
}

/* Returns the value for `key`, or 0 if there is none. */
static inline uint64_t map_get(const struct map *map, uint64_t key)
{
    return map->capacity ? map_probe(map, key)->value : 0;
}

static inline void *map_get_pointer(const struct map *map, uint64_t key)
{
    return map->capacity ? map_probe(map, key)->pointer : NULL;
}

/* Makes room for `count` entries in all. */
void map_reserve(struct pool *pool, struct map *map, size_t count);

/* Returns the slot for `key`, which is valid until the map next changes. A slot whose value is 0 is new, and the
 * caller must give it another value. */
static inline struct map_slot *map_claim(struct pool *pool, struct map *map, uint64_t key)
{
    if (UNLIKELY((map->count + 1) * 3 > map->capacity * 2))
        map_reserve(pool, map, map->count + 1);
    struct map_slot *slot = map_probe(map, key);
    map->count += !slot->value;
    slot->key = key;
    return slot;
}

/* Numbers keys 0, 1, 2... as they are first seen, so that a map can index an array that grows beside it. */
static inline size_t map_number(struct pool *pool, struct map *map, uint64_t key)
{
    struct map_slot *slot = map_claim(pool, map, key);
    if (!slot->value)
        slot->value = map->count;
    return slot->value - 1;
}
