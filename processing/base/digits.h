/* digits.h - writes a whole number in decimal, inlined, for the loops that write millions of them. */
#pragma once

#include "processing/base/word.h"

#define ASCII_ZEROS ((uint64_t)0x3030303030303030)

/* The text of each number below 1000, with its first digit in the lowest byte and its size in the highest. */
extern const uint32_t short_numbers[1000];

/* The four digits of each half of a word, a byte for each and the first in the lowest. The divisions by 100 and by 10
 * are multiplications, which work on all parts of the word at once. */
HOT_INLINE uint64_t split_halves(uint64_t halves)
{
    uint64_t hundreds = halves * 10486 >> 20 & 0x7f0000007f, pairs = (halves << 16) - hundreds * (100 * 65536 - 1);
    uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000f;
    return (pairs << 8) - tens * (10 * 256 - 1);
}

HOT_INLINE uint64_t eight_digits(uint32_t value)
{
    return split_halves(value / 10000 | (uint64_t)(value % 10000) << 32);
}

/* Leaves out leading zeros, but not the last digit, which is byte `last`. */
HOT_INLINE char *write_significant(char *out, uint64_t digits, unsigned last)
{
    unsigned zeros = (unsigned)__builtin_ctzll(digits | (uint64_t)1 << 8 * last) / 8;
    store_word(out, (digits | ASCII_ZEROS) >> 8 * zeros);
    return out + last + 1 - zeros;
}

HOT_INLINE char *write_short(char *out, size_t value)
{
    store_word(out, short_numbers[value]);
    return out + (short_numbers[value] >> 24);
}

/* Writes a number below 1000 with its leading zeros. */
HOT_INLINE char *write_three(char *out, size_t value)
{
    store_word(out, (uint64_t)short_numbers[value] << 8 * (3 - (short_numbers[value] >> 24)) | ASCII_ZEROS);
    return out + 3;
}

/* Returns the end of the number. Up to seven bytes after it are overwritten. */
HOT_INLINE char *digits_write(char *out, uint64_t value)
{
    const uint64_t group = 100000000;
    if (value < 1000)
        return write_short(out, value);
    if (value < 1000000)
        return write_three(write_short(out, (uint32_t)value / 1000), (uint32_t)value % 1000);
    if (value < group)
        return write_significant(out, eight_digits((uint32_t)value), 7);
    uint64_t upper = value / group;
    if (UNLIKELY(upper >= group)) {
        out = write_significant(out, split_halves(upper / group), 3);
        store_word(out, eight_digits((uint32_t)(upper % group)) | ASCII_ZEROS);
        out += 8;
    } else {
        out = write_significant(out, eight_digits((uint32_t)upper), 7);
    }
    store_word(out, eight_digits((uint32_t)(value % group)) | ASCII_ZEROS);
    return out + 8;
}
