#include "processing/read/xplane/plain.h"

#include <endian.h>

#include "processing/base/system.h"

enum { STAT_STOPS = 1, STAT_LINKS = 2, STAT_IS_DURATION = 4, LONGEST_EVENT_BYTES = 2 + 127 };

void plain_begin(struct plain_lane *lane, const struct line *line, wide_t line_ps, uint64_t label_keys)
{
    bool is_usable = line_ps == (int64_t)line_ps && !classify_is_counter_line(line->track->name);
    lane->line = is_usable ? line : NULL;
    lane->line_ps = (int64_t)line_ps;
    lane->visit++;
    for (size_t id = 0; id < SMALL_IDS; id++) {
        uint64_t key = KEY_BIT(line->plane->small_keys[id]);
        lane->stat_uses[id] = key & (label_keys | COUNTER_KEYS | KEY_BIT(KEY_RUN)) ? STAT_STOPS
                              : key & LINK_KEYS                                    ? STAT_LINKS
                              : key & KEY_BIT(KEY_DEVICE_DURATION) && track_has_column(line->track, TRACK_DRIFTS)
                                  ? STAT_IS_DURATION
                                  : 0;
    }
}

void plain_vouch(struct plain_lane *lane, uint64_t metadata_id, const struct label *label)
{
    if (lane->line && !label->flags && label->kind != KIND_ALLOCATION)
        lane->types[metadata_id % PLAIN_TYPES] = (struct plain_type){metadata_id, lane->visit, label->id};
}

/* NULL if it has more than nine bytes, so the value is below 2^63. */
HOT_INLINE const uint8_t *read_varint(const uint8_t *at, uint64_t *value, bool has_pext)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word = le64toh(word);
    uint64_t stops = ~word & 0x8080808080808080;
    *value = wire_join_septets(word & (stops ^ (stops - 1)), has_pext);
    if (stops)
        return at + (__builtin_ctzll(stops) >> 3) + 1;
    *value |= (uint64_t)at[8] << 56;
    return at[8] < 0x80 ? at + 9 : NULL;
}

/* Returns the uses of the stats from `at` to `end`, and the body of the last that is a duration. */
HOT_INLINE unsigned read_stats(const struct plain_lane *lane, const uint8_t *at, const uint8_t *end,
                               struct wire *duration)
{
    unsigned uses = 0;
    while (at < end) {
        uint32_t head;
        memcpy(&head, at, sizeof head);
        head = le32toh(head);
        size_t size = (head >> 8) & 0xff;
        if ((head & 0x80ff80ff) != (EVENT_STAT | STAT_METADATA_ID << 16) || size < 3)
            return STAT_STOPS;
        unsigned use = lane->stat_uses[head >> 24];
        uses |= use;
        if (use == STAT_STOPS)
            return STAT_STOPS;
        if (use == STAT_IS_DURATION)
            *duration = (struct wire){at + 2, at + 2 + size};
        at += 2 + size;
    }
    return at == end ? uses : STAT_STOPS;
}

HOT_INLINE void read_events(const struct plain_lane *lane, struct line_cursor *cursor, size_t end, bool has_pext)
{
    struct track *track = lane->line->track;
    const struct span_writer spans = track_span_writer(track);
    const uint8_t *place = cursor->in.at, *line_end = cursor->in.end;
    int64_t previous_start_ps = cursor->start_ps, previous_end_ps = cursor->end_ps, last_ps = cursor->last_ps;
    size_t i = cursor->record;
    for (; i < end && line_end - place > LONGEST_EVENT_BYTES; i++) {
        if (place[0] != LINE_EVENT || place[1] >= 0x80 || place[2] != EVENT_METADATA_ID)
            break;
        __builtin_prefetch(place + 1024);
        const uint8_t *at = place + 4, *next = place + 2 + place[1];
        uint64_t id = place[3], offset, duration = 0;
        if (id >= 0x80 && !(at = read_varint(place + 3, &id, has_pext)))
            break;
        const struct plain_type *type = &lane->types[id % PLAIN_TYPES];
        if (type->metadata_id != id || type->visit != lane->visit || *at != EVENT_OFFSET_PS ||
            !(at = read_varint(at + 1, &offset, has_pext)))
            break;
        if (at < next && *at == EVENT_DURATION_PS && !(at = read_varint(at + 1, &duration, has_pext)))
            break;
        int64_t start_ps;
        if (__builtin_add_overflow(lane->line_ps, (int64_t)offset, &start_ps) || start_ps >= TIME_LIMIT_PS ||
            duration >= TIME_LIMIT_PS)
            break;
        int64_t end_ps = start_ps + (int64_t)duration;
        if (start_ps <= previous_start_ps && (start_ps < previous_start_ps || end_ps > previous_end_ps))
            break;
        if (at != next) {
            struct wire stat = {0};
            unsigned uses = read_stats(lane, at, next, &stat);
            if (uses & STAT_STOPS)
                break;
            if (uses & STAT_LINKS)
                line_note_link(lane->line, i);
            if (uses & STAT_IS_DURATION)
                cursor->drifted += track_set_device_duration(track, i, (int64_t)duration, integer_of(stat));
        }
        span_writer_set(&spans, i, type->label, start_ps, (int64_t)duration);
        previous_start_ps = start_ps;
        previous_end_ps = end_ps;
        last_ps = MAX(last_ps, end_ps);
        place = next;
    }
    *cursor = (struct line_cursor){{place, line_end}, i, cursor->drifted, previous_start_ps, previous_end_ps, last_ps};
}

void plain_read(const struct plain_lane *lane, struct line_cursor *cursor, size_t end)
{
    if (!lane->line)
        return;
    if (system_has_fast_pext())
        read_events(lane, cursor, end, true);
    else
        read_events(lane, cursor, end, false);
}
