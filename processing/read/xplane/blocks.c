#include "processing/read/xplane/blocks.h"

#include "processing/base/system.h"

struct wire next_event(struct wire *in, const uint8_t **event_start)
{
    struct wire_field field;
    for (*event_start = in->at; wire_next(in, &field) == WIRE_OK; *event_start = in->at)
        if (field.tag == LINE_EVENT)
            return field.body;
    return (struct wire){in->at, in->at};
}

/* Reads an event that the tight loop cannot, and moves `*at` past it. */
static struct leading_fields read_other_event(const uint8_t **at, const uint8_t *line_end, struct offset_form form)
{
    struct wire in = {*at, line_end};
    const uint8_t *event_start;
    struct wire body = next_event(&in, &event_start);
    *at = in.at;
    return read_leading_fields_safely(body, line_end, form);
}

/* Times wrap around, because those of an event that has a patch may be anything. Returns the checksum. */
HOT_INLINE uint32_t read_block(const struct xline *line, size_t number, struct event_block *restrict out, bool has_pext)
{
    struct wire in = xline_from_block(line, number), peeked = in;
    const uint8_t *at = in.at, *short_end = short_events_end(in), *event_start;
    struct offset_form form = offset_form_of(next_event(&peeked, &event_start), in.end);
    size_t count = MIN(BLOCK_EVENTS, line->count - number * BLOCK_EVENTS);
    uint64_t checksum = 0, line_ps = (uint64_t)line->start_ps;
    const uint32_t *labels = line->type_labels->by_id;
    uint64_t id_mask = line->type_labels->id_limit - 1;
    for (size_t i = 0; i < count; i++) {
        struct leading_fields fields;
        if (UNLIKELY(at >= short_end || !is_short_event(at))) {
            const uint8_t *next = at;
            fields = read_other_event(&next, in.end, form);
            at = next;
        } else {
            __builtin_prefetch(at + 512);
            fields = read_leading_fields(at + 2, form, has_pext);
            at += 2 + at[1];
        }
        checksum = checksum_add(checksum, fields);
        out->starts[i] = (int64_t)(line_ps + fields.offset_ps);
        out->ends[i] = (int64_t)(line_ps + fields.offset_ps + fields.duration_ps);
        out->labels[i] = labels[fields.metadata_id & id_mask];
    }
    return checksum_fold(checksum);
}

WITH_PEXT static uint32_t read_block_with_pext(const struct xline *line, size_t number, struct event_block *out)
{
    return read_block(line, number, out, true);
}

static void apply_patches(const struct xline *line, size_t number, struct event_block *out)
{
    struct str patches = line->patches[number / CHUNK_BLOCKS];
    bool is_last = (number + 1) % CHUNK_BLOCKS == 0 || number + 1 == line->blocks.count;
    size_t end = is_last ? patches.size : line->blocks.items[number + 1].patches_at;
    out->tagged = out->drifted = 0;
    for (size_t at = line->blocks.items[number].patches_at; at < end;) {
        const uint8_t *patch = (const uint8_t *)patches.data + at;
        size_t row = patch[0];
        uint64_t folded;
        memcpy(&folded, patch + 3, sizeof folded);
        folded = le64toh(folded) & UINT64_MAX >> (64 - 8 * patch[2]);
        uint64_t value = folded >> 1 ^ -(folded & 1);
        at += 3 + (size_t)patch[2];
        switch ((enum patch_field)patch[1]) {
        case PATCH_LABEL:
            out->labels[row] = (uint32_t)value;
            break;
        case PATCH_START:
            out->starts[row] = out->ends[row] = (int64_t)value;
            break;
        case PATCH_DURATION:
            out->ends[row] = out->starts[row] + (int64_t)value;
            break;
        case PATCH_TAG:
            out->tags[row] = value;
            out->tagged |= (uint64_t)1 << row;
            break;
        case PATCH_DRIFT:
            out->drifts[row] = (int64_t)value;
            out->drifted |= (uint64_t)1 << row;
            break;
        }
    }
}

void xline_decode_block(const struct track *track, size_t number, struct event_block *out)
{
    const struct xline *line = track->reader_data;
    uint32_t checksum =
        system_has_fast_pext() ? read_block_with_pext(line, number, out) : read_block(line, number, out, false);
    if (checksum != line->blocks.items[number].checksum)
        host_fail_as_overwritten(line->plane->space->host);
    apply_patches(line, number, out);
}
