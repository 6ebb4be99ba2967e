#include "processing/read/xplane/fast_path.h"

#include "processing/base/system.h"
#include "processing/model/track_builder.h"
#include "processing/read/xplane/stats.h"
#include "processing/semantics/classify/counter_samples.h"

/* What the loop does about a stat: leave the event to events.c, note a link, or keep a device duration. The id of a run
 * is a link, but stops the loop at an op, for which it is a tag too. */
enum { STAT_STOPS = 1, STAT_LINKS = 2, STAT_IS_DURATION = 4, STAT_IS_RUN = 8 };

static uint8_t use_of(const struct xline *line, uint64_t key_bit, uint64_t label_keys)
{
    if (key_bit & (label_keys | COUNTER_KEYS))
        return STAT_STOPS;
    if (key_bit & LINK_KEYS)
        return key_bit == KEY_BIT(KEY_RUN) ? STAT_LINKS | STAT_IS_RUN : STAT_LINKS;
    return key_bit == KEY_BIT(KEY_DEVICE_DURATION) && line->track->role == ROLE_OPS ? STAT_IS_DURATION : 0;
}

void fast_path_begin(struct fast_path *path, const struct xline *line, wide_t line_ps, uint64_t label_keys)
{
    bool is_usable = line_ps == line->start_ps && !classify_is_counter_line(line->track->name);
    path->line = is_usable ? line : NULL;
    for (size_t id = 0; id < SMALL_IDS; id++)
        path->stat_uses[id] = use_of(line, KEY_BIT(line->plane->small_keys[id]), label_keys);
}

void fast_path_allow_type(struct fast_path *path, uint64_t metadata_id, const struct label *label)
{
    if (path->line && !label->flags && label->kind != KIND_ALLOCATION)
        path->types[metadata_id % FAST_PATH_TYPES] =
            (struct fast_path_type){(uint64_t)path->line->type_labels->number << 32 | metadata_id, label->traits};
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
        if (UNLIKELY((head & 0x80ff80ff) != (EVENT_STAT | STAT_METADATA_ID << 16) || size < 3))
            return STAT_STOPS;
        unsigned use = path->stat_uses[head >> 24];
        uses |= use;
        if (use == STAT_IS_DURATION)
            *duration = (struct wire){at + 2, at + 2 + size};
        at += 2 + size;
    }
    return at == end ? uses : STAT_STOPS;
}

/* Returns false, having changed nothing, if the stats make the event other than simple. */
HOT_INLINE bool keep_stats(const struct fast_path *path, struct xline_cursor *cursor, size_t row, uint32_t traits,
                           struct leading_fields fields, const uint8_t *end)
{
    struct wire stat = {0};
    unsigned uses = read_stats(path, fields.end, end, &stat);
    if (UNLIKELY(uses & (traits & KIND_BIT(KIND_OP) ? STAT_STOPS | STAT_IS_RUN : STAT_STOPS)))
        return false;
    cursor->linked |= (uint64_t)((uses & STAT_LINKS) != 0) << row % BLOCK_EVENTS;
    int64_t drift_ps =
        uses & STAT_IS_DURATION ? drift_between((int64_t)fields.duration_ps, stat_integer_fast(stat)) : 0;
    if (UNLIKELY(drift_ps)) {
        patch_add(&cursor->patches, row, PATCH_DRIFT, (uint64_t)drift_ps);
        cursor->drifted++;
    }
    return true;
}

/* Whether read_leading_fields() read the truth, given that the id is that of an allowed type. `offset_bits` are the
 * continuation bits that the offsets of the block have. */
HOT_INLINE bool has_usual_form(const uint8_t *at, struct leading_fields fields, struct offset_form form,
                               uint64_t offset_bits)
{
    return at[2] == EVENT_METADATA_ID && fields.offset_at[-2] < 0x80 && fields.offset_at[-1] == EVENT_OFFSET_PS &&
           (load_word(fields.offset_at) & form.mask & CONTINUATION_BITS) == offset_bits &&
           (form.size < 9 || fields.offset_at[8] == form.high >> 56);
}

HOT_INLINE void read_events(const struct fast_path *path, struct xline_cursor *cursor, size_t end, bool has_pext)
{
    const uint8_t *at = cursor->in.at, *short_end = short_events_end(cursor->in);
    const struct offset_form form = cursor->form;
    uint64_t offset_bits = (form.size < 9 ? form.mask >> 8 : form.mask) & CONTINUATION_BITS;
    uint64_t checksum = cursor->checksum, table = (uint64_t)path->line->type_labels->number << 32;
    int64_t previous_start_ps = cursor->start_ps, previous_end_ps = cursor->end_ps, line_ps = path->line->start_ps;
    int64_t latest_end_ps = cursor->latest_end_ps;
    uint32_t traits = cursor->traits;
    size_t row = cursor->row;
    if ((wide_t)line_ps + (form.high | (((uint64_t)1 << 56) - 1)) >= TIME_LIMIT_PS)
        return;
    for (; row < end && at < short_end && is_short_event(at); row++) {
        __builtin_prefetch(at + 1024);
        const uint8_t *next = at + 2 + at[1];
        struct leading_fields fields = read_leading_fields(at + 2, form, has_pext);
        const struct fast_path_type *type = &path->types[fields.metadata_id % FAST_PATH_TYPES];
        if (UNLIKELY(type->key != (table | fields.metadata_id) || !has_usual_form(at, fields, form, offset_bits)))
            break;
        int64_t start_ps = line_ps + (int64_t)fields.offset_ps, end_ps = start_ps + (int64_t)fields.duration_ps;
        if (UNLIKELY(start_ps <= previous_start_ps) && (start_ps < previous_start_ps || end_ps > previous_end_ps))
            break;
        if (fields.end != next && !keep_stats(path, cursor, row, type->traits, fields, next))
            break;
        checksum = checksum_add(checksum, fields);
        traits |= type->traits;
        previous_start_ps = start_ps;
        previous_end_ps = end_ps;
        latest_end_ps = MAX(latest_end_ps, end_ps);
        at = next;
    }
    cursor->in.at = at;
    cursor->row = row;
    cursor->start_ps = previous_start_ps;
    cursor->end_ps = previous_end_ps;
    cursor->latest_end_ps = latest_end_ps;
    cursor->checksum = checksum;
    cursor->traits = traits;
}

WITH_PEXT static void read_events_with_pext(const struct fast_path *path, struct xline_cursor *cursor, size_t end)
{
    read_events(path, cursor, end, true);
}

void fast_path_read(const struct fast_path *path, struct xline_cursor *cursor, size_t end)
{
    if (!path->line)
        return;
    if (system_has_fast_pext())
        read_events_with_pext(path, cursor, end);
    else
        read_events(path, cursor, end, false);
}
