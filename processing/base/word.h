/* word.h - little-endian numbers at any address. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

#include "processing/base/error.h"

HOT_INLINE uint64_t load_word(const void *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

HOT_INLINE void store_word(void *at, uint64_t word)
{
    word = htole64(word);
    memcpy(at, &word, sizeof word);
}

/* A packed number takes as few bytes as it needs, from 1 to 8, and its size is kept elsewhere. Eight bytes are written
 * or read. */

HOT_INLINE size_t packed_size(uint64_t value)
{
    return ((size_t)__builtin_clzll(value | 1) ^ 63) / 8 + 1;
}

HOT_INLINE uint8_t *packed_put(uint8_t *at, uint64_t value)
{
    store_word(at, value);
    return at + packed_size(value);
}

HOT_INLINE uint64_t packed_take(const uint8_t **at, size_t size)
{
    static const uint64_t masks[] = {
        0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff, UINT64_MAX};
    uint64_t word = load_word(*at);
    *at += size;
    return word & masks[size];
}
