#include "processing/read/xplane/blocks.h"

#include "processing/read/xplane/leading_fields.h"

void xline_apply_patches(const struct xline *line, size_t number, struct event_block *out)
{
    struct str patches = line->patches.items[number / CHUNK_BLOCKS];
    bool is_last = (number + 1) % CHUNK_BLOCKS == 0 || number + 1 == line->blocks.count;
    size_t end = is_last ? patches.size : line->blocks.items[number + 1].patches_at;
    out->tagged = out->drifted = 0;
    for (size_t at = line->blocks.items[number].patches_at; at < end;) {
        const uint8_t *patch = (const uint8_t *)patches.data + at;
        size_t row = patch[0];
        const uint8_t *after = patch + 2;
        uint64_t folded = packed_take(&after, patch[1] & 0xf), value = folded >> 1 ^ -(folded & 1);
        at += (size_t)(after - patch);
        switch ((enum patch_field)(patch[1] >> 4)) {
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
    struct leading_fields fields;
    fields.starts = out->starts;
    fields.ends = out->ends;
    fields.checks = false;
    leading_fields_read(&fields, line, number);
    if (fields.checksum != line->blocks.items[number].checksum)
        host_fail_as_overwritten(line->plane->space->host);
    const uint32_t *labels = line->type_labels->by_id;
    uint64_t id_mask = line->type_labels->id_limit - 1;
#pragma GCC unroll 8
    for (size_t i = 0; i < fields.count; i++)
        out->labels[i] = labels[fields.ids[i] & id_mask];
    xline_apply_patches(line, number, out);
}
