#include "processing/read/tabular/number.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_NUMBER_BYTES = 80 };

/* The length of the separator at `at`, if it is of a kind that only ever groups thousands; otherwise 0. */
static size_t spacer_length(const char *at)
{
    static const char *const spacers[] = {" ", "'", "_", "\u00a0", "\u202f", "\u2009", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(spacers); i++)
        if (text_starts(at, spacers[i]))
            return strlen(spacers[i]);
    return 0;
}

/* Reads `text` with `mark` as the decimal mark. Returns NaN if the text is then no number. */
static double read_with_mark(const char *text, char mark)
{
    static const char digits[] = "0123456789", minus[] = "\u2212";
    char plain[MAX_NUMBER_BYTES + 1], *out = plain;
    if (strlen(text) > MAX_NUMBER_BYTES)
        return NAN;
    if (*text == '-' || text_starts(text, minus))
        *out++ = '-';
    text += text_starts(text, minus) ? strlen(minus) : (size_t)(*text == '-' || *text == '+');

    size_t size = strspn(text, digits);
    bool may_group = size >= 1 && size <= 3 && *text != '0';
    for (;;) {
        memcpy(out, text, size);
        out += size;
        text += size;
        size_t gap = *text == (mark == '.' ? ',' : '.') ? 1 : spacer_length(text);
        if (!may_group || !gap || strspn(text + gap, digits) != 3)
            break;
        text += gap;
        size = 3;
    }
    if (*text == mark) {
        *out++ = '.';
        text++;
    }
    if (text[strspn(text, "0123456789eE+-")])
        return NAN;
    memcpy(out, text, strlen(text) + 1);
    char *end;
    double value = strtod(plain, &end);
    return end == plain || *end ? NAN : value;
}

char tabular_decimal_evidence(const char *text)
{
    bool as_point = !isnan(read_with_mark(text, '.')), as_comma = !isnan(read_with_mark(text, ','));
    return (char)(as_point == as_comma ? 0 : as_point ? '.' : ',');
}

static bool is_no_value(const char *text)
{
    static const char *const words[] = {"nan", "na",  "n/a",      "#n/a", "null",   "none",
                                        "nil", "inf", "infinity", "-",    "\u2013", "\u2014"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    return false;
}

double tabular_number(char decimal_mark, const struct tabular_record *record, const struct tabular_cell *cell)
{
    if (!cell || (!is_digit(*cell->text) && is_no_value(cell->text)))
        return NAN;
    size_t plain = strspn(cell->text, "0123456789");
    if (plain && cell->text[plain] == '.' && decimal_mark == '.')
        plain += 1 + strspn(cell->text + plain + 1, "0123456789");
    if (plain && plain <= MAX_NUMBER_BYTES && !cell->text[plain])
        return strtod(cell->text, NULL);
    double as_point = read_with_mark(cell->text, '.'), as_comma = read_with_mark(cell->text, ',');
    if (isnan(as_point) && isnan(as_comma))
        fail(ERR_CORRUPT, "line %zu: \"%.60s\" in the column %.60s is not a number", record->line, cell->text,
             cell->heading);
    if (isnan(as_point) || isnan(as_comma) || as_point == as_comma)
        return isnan(as_point) ? as_comma : as_point;
    if (!decimal_mark)
        fail(ERR_CORRUPT,
             "line %zu: \"%s\" in the column %.60s may be %g or %g, and the file's other numbers do not settle it. "
             "Save it with one decimal mark, and without separators of thousands",
             record->line, cell->text, cell->heading, as_point, as_comma);
    return decimal_mark == '.' ? as_point : as_comma;
}
