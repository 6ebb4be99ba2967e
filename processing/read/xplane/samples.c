#include "processing/read/xplane/samples.h"

#include <math.h>

#include "processing/model/track_builder.h"
#include "processing/semantics/classify/counter_samples.h"

/* The value of a numeric stat, or of a number written as a string; otherwise NaN. */
static double number_of(const struct xplane *plane, const struct xstat *stat)
{
    enum { PLACES = 9 };
    char digits[DECIMAL_MAX_BYTES];
    double number;
    wide_t scaled;
    if (stat_number(stat, &number))
        return number;
    return decimal_parse(stat_text(plane, stat, digits), PLACES, &scaled) ? (double)scaled / 1e9 : NAN;
}

HOT_INLINE double number_at(const struct xplane *plane, struct known_stats stats, enum key key)
{
    if (!known_has(stats, key))
        return NAN;
    uint64_t value;
    struct wire body = known_body(stats, key);
    if (read_short_integer(body, &value) && value <= INT64_MAX)
        return (double)(int64_t)value;
    if (body.end - body.at == 3 + sizeof value && body.at[0] == STAT_METADATA_ID && body.at[1] < SMALL_IDS &&
        body.at[2] == STAT_DOUBLE) {
        double number;
        value = load_word(body.at + 3);
        memcpy(&number, &value, sizeof number);
        return number;
    }
    struct xstat stat = stat_read(body);
    return number_of(plane, &stat);
}

static struct counter_sample sample_of(const struct xline *line, size_t row, int64_t start_ps, double value)
{
    return (struct counter_sample){start_ps, value, sample_origin_at(line->track, row)};
}

static struct counter_series *find_allocator(struct counter_set *set, const struct xplane *plane,
                                             struct known_stats stats)
{
    enum key key = known_has(stats, KEY_ALLOCATOR) ? KEY_ALLOCATOR : (enum key)FACT_DEVICE;
    struct str raw = known_has(stats, key) ? wire_str(known_body(stats, key)) : str_of("");
    struct map_slot *slot = map_claim(set->pool, &set->by_key, hash_bytes(raw.data, raw.size, 0));
    if (!slot->pointer) {
        char digits[DECIMAL_MAX_BYTES];
        struct xstat allocator = stat_read(wire_of(raw));
        const char *name = text_clean(set->pool, stat_text(plane, &allocator, digits));
        name = !*name ? "device" : is_digit(*name) ? text_format(set->pool, "device %s", name) : name;
        slot->pointer = counter_add_series(set, plane->process, allocator_track_name(set->pool, name));
    }
    return slot->pointer;
}

/* The stats that make an allocator's sample. */
#define SAMPLE_KEYS                                                                                                    \
    (MEMORY_KEYS | KEY_BIT(KEY_BYTES_RESERVED) | KEY_BIT(KEY_FRAGMENTATION) | KEY_BIT(KEY_ADDRESS) |                   \
     KEY_BIT(KEY_ALLOCATOR) | KEY_BIT(FACT_DEVICE))

static uint64_t hash_sample_stats(struct known_stats stats, uint64_t hash)
{
    enum { SHORT_BYTES = 16 };
    uint8_t joined[KEY_OTHER * (1 + SHORT_BYTES)], *end = joined;
    for (uint64_t keys = stats.places->present & SAMPLE_KEYS; keys; keys &= keys - 1) {
        struct str body = wire_str(known_body(stats, (enum key)__builtin_ctzll(keys)));
        if (body.size > SHORT_BYTES) {
            hash = hash_bytes(body.data, body.size, hash);
            continue;
        }
        *end = (uint8_t)body.size;
        memcpy(end + 1, body.data, SHORT_BYTES);
        end += 1 + body.size;
    }
    return hash_bytes(joined, (size_t)(end - joined), hash);
}

/* The result has no series if the event gives no sample. */
static struct recent_sample read_memory(struct counter_set *set, const struct xplane *plane, const struct label *label,
                                        struct known_stats stats)
{
    struct memory_arguments arguments = {
        .allocated_bytes = number_at(plane, stats, KEY_BYTES_IN_USE),
        .reserved_bytes = number_at(plane, stats, KEY_BYTES_RESERVED),
        .bytes = number_at(plane, stats, KEY_BYTES_CHANGED),
        .fragmentation = number_at(plane, stats, KEY_FRAGMENTATION),
        .address = known_has(stats, KEY_ADDRESS) ? known_integer(stats, KEY_ADDRESS) : NO_ADDRESS,
    };
    struct memory_event event;
    double in_use_bytes;
    if (!memory_event_make(label, arguments, &event, &in_use_bytes))
        return (struct recent_sample){0};
    struct counter_series *series = find_allocator(set, plane, stats);
    return (struct recent_sample){.series = series, .id = counter_intern_event(series, &event, in_use_bytes)};
}

void samples_add_memory(struct counter_set *set, struct recent_samples *cache, const struct xline *line, size_t row,
                        int64_t start_ps, const struct label *label, struct known_stats stats)
{
    uint64_t hash = hash_sample_stats(stats, hash_number((uintptr_t)set) + label->id);
    struct recent_sample *recent = &cache->slots[hash % COUNT_OF(cache->slots)];
    if (recent->hash != hash) {
        *recent = read_memory(set, line->plane, label, stats);
        recent->hash = hash;
    }
    if (recent->series)
        counter_add_memory(recent->series,
                           (struct memory_sample){start_ps, sample_origin_at(line->track, row), recent->id});
}

void samples_add_counters(struct counter_set *set, const struct xline *line, size_t row, int64_t start_ps,
                          const struct label *label, struct wire event)
{
    const struct xplane *plane = line->plane;
    bool on_counter_line = classify_is_counter_line(line->track->name);
    for (struct wire_field field; wire_next(&event, &field) == WIRE_OK;) {
        if (field.tag != EVENT_STAT)
            continue;
        struct xstat stat = stat_read(field.body);
        struct str name = classify_counter_name(stat_type_of(plane, stat.id)->name, label->name, on_counter_line);
        double value = name.size ? number_of(plane, &stat) : NAN;
        if (isfinite(value))
            counter_add(counter_find(set, plane->process, name), sample_of(line, row, start_ps, value));
    }
}
