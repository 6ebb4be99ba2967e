#include "processing/read/power/stamp.h"

#include <ctype.h>
#include <strings.h>

#include "processing/base/decimal.h"

#define YEAR_2100_NS (4102444800 * SECOND_NS)

enum { DIGITS_KEPT = 9, SPREADSHEET_DAYS_TO_1970 = 25569 };

struct digit_run {
    int64_t value;
    int digits;
};

struct timestamp_parts {
    struct digit_run date[3];
    size_t date_count;
    int month; /* from a name, or 0 */
    bool has_time, has_zone, is_am, is_pm, has_dots;
    int64_t hour, rest_ns, zone_ns;
};

/* Takes a run of digits. Only the first DIGITS_KEPT of them count toward the value. */
static struct digit_run take_number(const char **at, int most_digits)
{
    struct digit_run number = {0};
    for (; is_digit(**at) && number.digits < most_digits; ++*at)
        if (number.digits++ < DIGITS_KEPT)
            number.value = number.value * 10 + (**at - '0');
    return number;
}

static bool take_time(const char **at, struct timestamp_parts *parts)
{
    parts->has_time = true;
    parts->hour = take_number(at, 2).value;
    *at += **at == ':';
    struct digit_run minute = take_number(at, 2), second = {0}, fraction = {0};
    *at += **at == ':' && is_digit((*at)[1]);
    second = take_number(at, 2);
    if ((**at == '.' || **at == ',') && is_digit((*at)[1])) {
        ++*at;
        fraction = take_number(at, 100);
    }
    for (int digits = fraction.digits; digits < DIGITS_KEPT; digits++)
        fraction.value *= 10;
    parts->rest_ns = minute.value * MINUTE_NS + second.value * SECOND_NS + fraction.value;
    return minute.digits == 2 && minute.value < 60 && second.value <= 60 && (second.digits || !fraction.digits) &&
           !is_digit(**at);
}

static bool take_offset(const char **at, int64_t *zone_ns)
{
    int sign = *(*at)++ == '-' ? -1 : 1;
    struct digit_run hours = take_number(at, strspn(*at, "0123456789") == 3 ? 1 : 2);
    *at += **at == ':';
    struct digit_run minutes = take_number(at, 2);
    *zone_ns = sign * (hours.value * 60 + minutes.value) * MINUTE_NS;
    return hours.digits && hours.value <= 14 && minutes.digits != 1 && minutes.value < 60 && !is_digit(**at);
}

bool stamp_parse_zone(const char *text, int64_t *zone_ns)
{
    bool is_named = strncasecmp(text, "UTC", 3) == 0 || strncasecmp(text, "GMT", 3) == 0;
    text += is_named ? 3 : 0;
    *zone_ns = 0;
    if (*text == '+' || *text == '-')
        return take_offset(&text, zone_ns) && !*text;
    return is_named ? !*text : strcasecmp(text, "Z") == 0;
}

/* Takes a month, AM, PM or UTC. Other words are skipped: weekdays, "T", and the abbreviations of time zones, which mean
 * different things in different countries. */
static void take_word(const char **at, struct timestamp_parts *parts)
{
    static const char months[] = "janfebmaraprmayjunjulaugsepoctnovdec";
    const char *word = *at;
    while (isalpha((unsigned char)**at))
        ++*at;
    size_t size = (size_t)(*at - word);
    for (size_t i = 0; i < 12 && size >= 3; i++)
        if (strncasecmp(word, months + 3 * i, 3) == 0)
            parts->month = (int)i + 1;
    parts->is_am |= size == 2 && strncasecmp(word, "am", 2) == 0;
    parts->is_pm |= size == 2 && strncasecmp(word, "pm", 2) == 0;
    parts->has_zone |= (size == 1 && *word == 'Z') ||
                       (size == 3 && (strncasecmp(word, "UTC", 3) == 0 || strncasecmp(word, "GMT", 3) == 0));
}

static bool take_digits(const char **at, struct timestamp_parts *parts)
{
    size_t size = strspn(*at, "0123456789");
    if (!parts->has_time && ((*at)[size] == ':' || (size == 6 && parts->date_count == 3)))
        return take_time(at, parts);
    if (parts->date_count == 0 && (size == 8 || size == 14)) {
        for (int i = 0; i < 3; i++)
            parts->date[parts->date_count++] = take_number(at, i ? 2 : 4);
        return true;
    }
    if (parts->date_count == 3 || size > 4)
        return false;
    parts->date[parts->date_count++] = take_number(at, 4);
    parts->has_dots |= **at == '.';
    return true;
}

static bool take_parts(const char *at, struct timestamp_parts *parts)
{
    while (*at) {
        if (is_digit(*at)) {
            if (!take_digits(&at, parts))
                return false;
        } else if (isalpha((unsigned char)*at)) {
            take_word(&at, parts);
        } else if (parts->has_time && (*at == '+' || *at == '-') && is_digit(at[1])) {
            parts->has_zone = true;
            if (!take_offset(&at, &parts->zone_ns))
                return false;
        } else {
            at++;
        }
    }
    return parts->has_time;
}

/* The number of days since 1970, or -1 for an invalid date. */
static int64_t days_of(struct digit_run written_year, int64_t month, int64_t day)
{
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    int64_t year = written_year.value + (written_year.digits == 2 ? 2000 : 0);
    bool is_leap = year % 4 == 0;
    if (year < 1970 || year > 2099 || month < 1 || month > 12 || day < 1 ||
        day > before[month] - before[month - 1] + (is_leap && month == 2))
        return -1;
    return (year - 1970) * 365 + (year - 1969) / 4 + before[month - 1] + (is_leap && month > 2) + day - 1;
}

static int64_t date_of(const struct timestamp_parts *parts, bool is_day_first, bool *has_ambiguous_date)
{
    const struct digit_run *date = parts->date;
    if (parts->date_count + (parts->month > 0) != 3)
        return -1;
    bool is_year_first = date[0].digits == 4;
    if (parts->month)
        return days_of(date[!is_year_first], parts->month, date[is_year_first].value);
    if (is_year_first)
        return days_of(date[0], date[1].value, date[2].value);
    *has_ambiguous_date = !parts->has_dots;
    is_day_first |= parts->has_dots;
    return days_of(date[2], date[is_day_first].value, date[!is_day_first].value);
}

static bool is_compact_date(const char *text)
{
    return strspn(text, "0123456789") == 14 && text_starts(text, "20");
}

static bool parse_number(const char *text, int64_t unit_ns, struct log_timestamp *stamp)
{
    char plain[DECIMAL_MAX_BYTES];
    size_t size = strlen(text), whole = strcspn(text, ".,");
    wide_t billionths;
    if (size >= sizeof plain || is_compact_date(text))
        return false;
    memcpy(plain, text, size + 1);
    plain[whole] = '.';
    if (!decimal_parse((struct str){plain, size}, 9, &billionths) || billionths < -(wide_t)DAY_NS ||
        billionths / SECOND_NS >= YEAR_2100_NS)
        return false;
    wide_t count = billionths / SECOND_NS;
    if (!unit_ns && count >= 36526 && count < 73050 && size > whole + 5 && size <= whole + 13) {
        *stamp = (struct log_timestamp){.clock = LOG_LOCAL, /* a spreadsheet's count of days, to the millisecond */
                                        .time_ns = (int64_t)((billionths * 86400 + 500000) / 1000000 * 1000000) -
                                                   SPREADSHEET_DAYS_TO_1970 * DAY_NS};
        return true;
    }
    if (!unit_ns)
        unit_ns = count >= 100000000000000000 ? 1
                  : count >= 100000000000000  ? 1000
                  : count >= 100000000000     ? 1000000
                                              : SECOND_NS;
    wide_t time_ns = count * unit_ns + billionths % SECOND_NS * unit_ns / SECOND_NS;
    if (time_ns >= YEAR_2100_NS)
        return false;
    *stamp = (struct log_timestamp){.clock = time_ns >= 900000000 * SECOND_NS ? LOG_UTC : LOG_ELAPSED,
                                    .time_ns = (int64_t)time_ns};
    return true;
}

bool timestamp_parse(const char *text, int64_t unit_ns, bool is_day_first, struct log_timestamp *stamp)
{
    *stamp = (struct log_timestamp){0};
    if (!strchr(text, ':') && parse_number(text, unit_ns, stamp))
        return true;
    struct timestamp_parts parts = {0};
    if (!take_parts(text, &parts) || parts.hour > (parts.is_am || parts.is_pm ? 12 : 23))
        return false;
    if (parts.is_am || parts.is_pm)
        parts.hour = parts.hour % 12 + (parts.is_pm ? 12 : 0);
    stamp->time_ns = parts.hour * 60 * MINUTE_NS + parts.rest_ns;
    stamp->clock = LOG_TIME_OF_DAY;
    if (!parts.date_count && !parts.month)
        return true;
    int64_t days = date_of(&parts, is_day_first, &stamp->has_ambiguous_date);
    stamp->time_ns += days * DAY_NS - parts.zone_ns;
    stamp->clock = parts.has_zone ? LOG_UTC : LOG_LOCAL;
    return days >= 0;
}
