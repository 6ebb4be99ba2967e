#include "processing/read/xplane/fast_path.h"

#include <endian.h>

#include "processing/base/system.h"
#include "processing/model/track_builder.h"
#include "processing/read/xplane/stats.h"
#include "processing/semantics/classify/counter_samples.h"

/* What the loop does about a stat: leave the event to events.c, note a link, or keep a device duration. */
enum { STAT_STOPS = 1, STAT_LINKS = 2, STAT_IS_DURATION = 4 };
enum { LONGEST_EVENT_BYTES = 2 + 127 };

void fast_path_begin(struct fast_path *path, const struct xline *line, wide_t line_ps, uint64_t label_keys)
{
    bool is_usable = line_ps == (int64_t)line_ps && !classify_is_counter_line(line->track->name);
    path->line = is_usable ? line : NULL;
    path->line_ps = (int64_t)line_ps;
    path->generation++;
    for (size_t id = 0; id < SMALL_IDS; id++) {
        uint64_t key = KEY_BIT(line->plane->small_keys[id]);
        path->stat_uses[id] = key & (label_keys | COUNTER_KEYS | KEY_BIT(KEY_RUN)) ? STAT_STOPS
                              : key & LINK_KEYS                                    ? STAT_LINKS
                              : key & KEY_BIT(KEY_DEVICE_DURATION) && track_has_column(line->track, TRACK_DRIFTS)
                                  ? STAT_IS_DURATION
                                  : 0;
    }
}

void fast_path_allow_type(struct fast_path *path, uint64_t metadata_id, const struct label *label)
{
    if (path->line && !label->flags && label->kind != KIND_ALLOCATION)
        path->types[metadata_id % FAST_PATH_TYPES] = (struct fast_path_type){metadata_id, path->generation, label->id};
}

/* Returns NULL for a varint of more than nine bytes, so the value is always below 2^63. */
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

/* Returns the union of the uses of the stats from `at` to `end`. `duration` receives the last device duration. */
HOT_INLINE unsigned read_stats(const struct fast_path *path, const uint8_t *at, const uint8_t *end,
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
        unsigned use = path->stat_uses[head >> 24];
        uses |= use;
        if (use == STAT_STOPS)
            return STAT_STOPS;
        if (use == STAT_IS_DURATION)
            *duration = (struct wire){at + 2, at + 2 + size};
        at += 2 + size;
    }
    return at == end ? uses : STAT_STOPS;
}

HOT_INLINE void read_events(const struct fast_path *path, struct xline_cursor *cursor, size_t end, bool has_pext)
{
    struct track *track = path->line->track;
    const struct span_writer spans = track_span_writer(track);
    const uint8_t *event_start = cursor->in.at, *line_end = cursor->in.end;
    int64_t previous_start_ps = cursor->start_ps, previous_end_ps = cursor->end_ps, last_ps = cursor->last_ps;
    size_t i = cursor->row;
    for (; i < end && line_end - event_start > LONGEST_EVENT_BYTES; i++) {
        if (event_start[0] != LINE_EVENT || event_start[1] >= 0x80 || event_start[2] != EVENT_METADATA_ID)
            break;
        __builtin_prefetch(event_start + 1024);
        const uint8_t *at = event_start + 4, *next = event_start + 2 + event_start[1];
        uint64_t id = event_start[3], offset, duration = 0;
        if (id >= 0x80 && !(at = read_varint(event_start + 3, &id, has_pext)))
            break;
        const struct fast_path_type *type = &path->types[id % FAST_PATH_TYPES];
        if (type->metadata_id != id || type->generation != path->generation || *at != EVENT_OFFSET_PS ||
            !(at = read_varint(at + 1, &offset, has_pext)))
            break;
        if (at < next && *at == EVENT_DURATION_PS && !(at = read_varint(at + 1, &duration, has_pext)))
            break;
        int64_t start_ps;
        if (__builtin_add_overflow(path->line_ps, (int64_t)offset, &start_ps) || start_ps >= TIME_LIMIT_PS ||
            duration >= TIME_LIMIT_PS)
            break;
        int64_t end_ps = start_ps + (int64_t)duration;
        if (start_ps <= previous_start_ps && (start_ps < previous_start_ps || end_ps > previous_end_ps))
            break;
        if (at != next) {
            struct wire stat = {0};
            unsigned uses = read_stats(path, at, next, &stat);
            if (uses & STAT_STOPS)
                break;
            if (uses & STAT_LINKS)
                xline_note_link(path->line, i);
            if (uses & STAT_IS_DURATION)
                cursor->drifted += track_set_device_duration(track, i, (int64_t)duration, stat_integer_fast(stat));
        }
        span_writer_set(&spans, i, type->label, start_ps, (int64_t)duration);
        previous_start_ps = start_ps;
        previous_end_ps = end_ps;
        last_ps = MAX(last_ps, end_ps);
        event_start = next;
    }
    *cursor =
        (struct xline_cursor){{event_start, line_end}, i, cursor->drifted, previous_start_ps, previous_end_ps, last_ps};
}

void fast_path_read(const struct fast_path *path, struct xline_cursor *cursor, size_t end)
{
    if (!path->line)
        return;
    if (system_has_fast_pext())
        read_events(path, cursor, end, true);
    else
        read_events(path, cursor, end, false);
}
