#include "processing/base/decimal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "processing/base/digits.h"

static const uint64_t powers_of_ten[] = {1,
                                         10,
                                         100,
                                         1000,
                                         10000,
                                         100000,
                                         1000000,
                                         10000000,
                                         100000000,
                                         1000000000,
                                         10000000000,
                                         100000000000,
                                         1000000000000,
                                         10000000000000,
                                         100000000000000,
                                         1000000000000000,
                                         10000000000000000,
                                         100000000000000000,
                                         1000000000000000000};

#define DIGIT_COUNT(n) (1 + ((n) > 9) + ((n) > 99))
#define PADDED_TEXT(n) ('0' * 0x10101 + ((n) / 100 | (n) / 10 % 10 << 8 | (n) % 10 << 16))
#define DIGITS_1(n) (PADDED_TEXT(n) >> (24 - 8 * DIGIT_COUNT(n)) | DIGIT_COUNT(n) << 24)
#define DIGITS_5(n) DIGITS_1(n), DIGITS_1((n) + 1), DIGITS_1((n) + 2), DIGITS_1((n) + 3), DIGITS_1((n) + 4)
#define DIGITS_25(n) DIGITS_5(n), DIGITS_5((n) + 5), DIGITS_5((n) + 10), DIGITS_5((n) + 15), DIGITS_5((n) + 20)
#define DIGITS_125(n) DIGITS_25(n), DIGITS_25((n) + 25), DIGITS_25((n) + 50), DIGITS_25((n) + 75), DIGITS_25((n) + 100)

const uint32_t short_numbers[1000] = {DIGITS_125(0),   DIGITS_125(125), DIGITS_125(250), DIGITS_125(375),
                                      DIGITS_125(500), DIGITS_125(625), DIGITS_125(750), DIGITS_125(875)};

#define SATURATED ((wide_t)1000000000000000000 * 1000000000000000000)

static bool take_exponent(const char **at, const char *end, long *exponent)
{
    bool negative = *at < end && **at == '-';
    *at += *at < end && (**at == '-' || **at == '+');
    const char *first = *at;
    long value = 0;
    for (; *at < end && is_digit(**at); ++*at)
        value = MIN(value * 10 + (**at - '0'), 100000);
    *exponent += negative ? -value : value;
    return *at > first;
}

static bool parse_any(const char *at, const char *end, long exponent, wide_t *value)
{
    wide_t digits = 0;
    bool seen_point = false, seen_digit = false;
    for (; at < end && (is_digit(*at) || (*at == '.' && !seen_point)); at++) {
        if (*at == '.') {
            seen_point = true;
            continue;
        }
        seen_digit = true;
        if (digits < SATURATED)
            digits = digits * 10 + (*at - '0');
        else
            exponent++;
        exponent -= seen_point;
    }
    if (at < end && (*at == 'e' || *at == 'E')) {
        at++;
        if (!take_exponent(&at, end, &exponent))
            return false;
    }
    for (; exponent > 0 && digits && digits < SATURATED; exponent--)
        digits *= 10;
    for (; exponent < 0 && digits; exponent++)
        digits = (digits + (exponent == -1 ? 5 : 0)) / 10;
    *value = MIN(digits, SATURATED);
    return seen_digit && at == end;
}

/* This is the fast path for nearly every number in a trace: up to 19 digits, which a power of ten in the table scales.
 */
static bool parse_short(const char *at, const char *end, long exponent, wide_t *value)
{
    uint64_t digits = 0;
    const char *first = at;
    for (; at < end && is_digit(*at); at++)
        digits = digits * 10 + (uint64_t)(*at - '0');
    if (at == first)
        return false;
    if (at < end && *at == '.')
        for (at++; at < end && is_digit(*at); at++, exponent--)
            digits = digits * 10 + (uint64_t)(*at - '0');
    if (at - first > 19 || (at < end && ((*at++ | 0x20) != 'e' || !take_exponent(&at, end, &exponent) || at < end)) ||
        labs(exponent) >= (long)COUNT_OF(powers_of_ten) - 1)
        return false;
    *value = exponent >= 0 ? (wide_t)digits * powers_of_ten[exponent]
                           : (digits + powers_of_ten[-exponent] / 2) / powers_of_ten[-exponent];
    return true;
}

bool decimal_parse(struct str text, int scale, wide_t *value)
{
    if (text.size == 0)
        return false;
    bool negative = text.data[0] == '-';
    const char *at = text.data + (negative || text.data[0] == '+'), *end = text.data + text.size;
    if (!parse_short(at, end, scale, value) && !parse_any(at, end, scale, value))
        return false;
    if (negative)
        *value = -*value;
    return true;
}

static void write_digits(char *out, uint64_t value, int count)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
                                "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
                                "8081828384858687888990919293949596979899";
    for (; count >= 2; value /= 100) {
        count -= 2;
        memcpy(out + count, pairs + value % 100 * 2, 2);
    }
    if (count)
        out[0] = (char)('0' + value);
}

char *decimal_write(char *out, int64_t value)
{
    *out = '-';
    return digits_write(out + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

char *decimal_write_scaled(char *out, wide_t value, int scale)
{
    if (value < 0) {
        *out++ = '-';
        value = -value;
    }
    wide_t whole = value <= INT64_MAX ? (wide_t)((uint64_t)value / powers_of_ten[scale]) : value / powers_of_ten[scale];
    uint64_t fraction = (uint64_t)(value - whole * powers_of_ten[scale]);
    if (whole > INT64_MAX) {
        out = decimal_write(out, (int64_t)(whole / powers_of_ten[18]));
        write_digits(out, (uint64_t)(whole % powers_of_ten[18]), 18);
        out += 18;
    } else {
        out = decimal_write(out, (int64_t)whole);
    }
    if (fraction) {
        *out++ = '.';
        write_digits(out, fraction, scale);
        out += scale;
        while (out[-1] == '0')
            out--;
    }
    return out;
}

/* Returns `size` times 10^scale, rounded to even as printf does. `size` is below 2^52, and `scale` is at most 26. */
static uint64_t scale_exactly(double size, int scale)
{
    int exponent;
    unsigned __int128 product = (uint64_t)(frexp(size, &exponent) * 0x1p53);
    int first = MIN(scale, 18);
    product *= (powers_of_ten[first] >> first) * (powers_of_ten[scale - first] >> (scale - first));
    int shift = 53 - exponent - scale;
    if (shift <= 0)
        return (uint64_t)(product << -shift);
    uint64_t whole = (uint64_t)(product >> shift);
    unsigned __int128 half = (unsigned __int128)1 << (shift - 1), rest = product & (2 * half - 1);
    return whole + (rest > half || (rest == half && whole % 2));
}

/* Writes what "%.15g" gives if that reads back as the same number, and otherwise what "%.17g" gives. `size` is a
 * fraction between 10^-8 and 10^14. */
static char *write_fraction(char *out, double size)
{
    static const double exact_tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                        1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    /* `power` starts as the power of ten of the first digit, or up to two less. */
    int power = MAX((ilogb(size) * 1233 >> 12) - 1, -8), count = 17;
    while (power < 13 && size * exact_tens[13 - power] >= 1.0000001e14)
        power++;
    uint64_t digits = scale_exactly(size, 16 - power);
    if (digits >= powers_of_ten[17])
        digits = scale_exactly(size, 16 - ++power);
    uint64_t fewer = scale_exactly(size, 14 - power);
    if ((double)fewer / exact_tens[14 - power] == size) {
        digits = fewer;
        count = 15;
    }
    if (digits == powers_of_ten[count]) {
        digits /= 10;
        power++;
    }
    for (; digits % 10 == 0; count--)
        digits /= 10;
    if (power < 0 && power >= -4) {
        memset(out, '0', 5);
        out[1] = '.';
        write_digits(out + 1 - power, digits, count);
        return out + 1 - power + count;
    }
    int before_point = MAX(power, 0) + 1;
    write_digits(out + 1, digits, count);
    memmove(out, out + 1, (size_t)before_point);
    out[before_point] = '.';
    out += count + (count > before_point);
    if (power >= 0)
        return out;
    memcpy(out, (const char[]){'e', '-', '0', (char)('0' - power)}, 4);
    return out + 4;
}

char *decimal_write_double(char *out, double value)
{
    if (!isfinite(value))
        return out + snprintf(out, DECIMAL_MAX_BYTES, "null");
    if (fabs(value) < 9e18 && value == trunc(value))
        return decimal_write(out, (int64_t)value);
    if (fabs(value) > 1.1e-8 && fabs(value) < 9e13) {
        *out = '-';
        return write_fraction(out + (value < 0), fabs(value));
    }
    int size = snprintf(out, DECIMAL_MAX_BYTES, "%.15g", value);
    if (strtod(out, NULL) != value)
        size = snprintf(out, DECIMAL_MAX_BYTES, "%.17g", value);
    return out + size;
}
