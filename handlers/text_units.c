#include "handlers/text_units.h"

#include <math.h>

const char *format_time(struct pool *pool, double ns)
{
    double size = fabs(ns);
    const char *text = size >= 7200e9 ? text_format(pool, "%.1f h", size / 3600e9) : text_duration(pool, 1000 * size);
    return size == 0 ? "0" : ns < 0 ? text_format(pool, "-%s", text) : text;
}

const char *format_time_change(struct pool *pool, double ns)
{
    return text_format(pool, "%s%s", ns > 0 ? "+" : "", format_time(pool, ns));
}

static const char *format_with_prefix(struct pool *pool, double value, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t step = 0;
    for (; fabs(value) >= 999.5 && step + 1 < COUNT_OF(prefixes); step++)
        value /= 1000;
    return text_format(pool, "%.3g%s%s%s", value, step || *unit ? " " : "", prefixes[step], unit);
}

const char *format_number(struct pool *pool, double value)
{
    return format_with_prefix(pool, value, "");
}

const char *format_flop_rate(struct pool *pool, double value)
{
    return format_with_prefix(pool, value, "FLOP/s");
}

const char *format_byte_rate(struct pool *pool, double value)
{
    return format_with_prefix(pool, value, "B/s");
}

const char *format_share(struct pool *pool, double share)
{
    return text_format(pool, "%.1f%%", 100 * share);
}

const char *format_dollars(struct pool *pool, double dollars)
{
    return text_format(pool, dollars < 1 ? "$%.3g" : "$%.2f", dollars);
}

const char *format_whole(struct pool *pool, double count)
{
    return text_format(pool, "%.0f", count);
}

const char *format_if_known(struct pool *pool, value_formatter *format, double value)
{
    return isfinite(value) ? format(pool, value) : "";
}
