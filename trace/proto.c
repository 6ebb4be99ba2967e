#include "trace/proto.h"

/* Returns the size of the first character of the text, or 0 if that character is not valid UTF-8. */
static size_t character_size(const uint8_t *text, size_t left)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (text[0] < 0x80)
        return 1;
    size_t size = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
    if (text[0] < 0xc0 || text[0] > 0xf4 || size > left)
        return 0;
    uint32_t code = text[0] & 0x7f >> size;
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    return code < least[size] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ? 0 : size;
}

void ridgeline_put_text(struct proto_output *out, unsigned field, const char *text, size_t size)
{
    put_varint(out, field << 3 | PROTO_BYTES);
    put_varint(out, size);
    size_t written = 0;
    for (size_t at = 0; (out->file || out->memory) && at < size;) {
        size_t step = character_size((const uint8_t *)text + at, size - at);
        if (!step) {
            put_raw(out, text + written, at - written);
            put_byte(out, '?');
            written = at + 1;
        }
        at += step ? step : 1;
    }
    put_raw(out, text + written, size - written);
}

struct time_stat {
    unsigned id;
    const char *name;
    int64_t epoch_ns;
};

static void put_moment_metadata(struct proto_output *out, const void *context)
{
    const struct time_stat *moment = context;
    put_integer(out, XMETADATA_ID, moment->id);
    ridgeline_put_text(out, XMETADATA_NAME, moment->name, strlen(moment->name));
}

static void put_moment_entry(struct proto_output *out, const void *context)
{
    put_integer(out, XENTRY_KEY, ((const struct time_stat *)context)->id);
    put_message(out, XENTRY_VALUE, put_moment_metadata, context);
}

static void put_moment_stat(struct proto_output *out, const void *context)
{
    const struct time_stat *moment = context;
    put_integer(out, XSTAT_METADATA_ID, moment->id);
    put_integer(out, XSTAT_UNSIGNED, (uint64_t)moment->epoch_ns);
}

static void put_environment(struct proto_output *out, const void *context)
{
    ridgeline_put_text(out, XPLANE_NAME, ORIGIN_PLANE, strlen(ORIGIN_PLANE));
    for (int i = 0; i < 2; i++) {
        put_message(out, XPLANE_STAT_METADATA, put_moment_entry, (const struct time_stat *)context + i);
        put_message(out, XPLANE_STAT, put_moment_stat, (const struct time_stat *)context + i);
    }
}

void ridgeline_put_origin(struct proto_output *out, int64_t epoch_start_ns, int64_t epoch_stop_ns)
{
    const struct time_stat moments[] = {{1, "profile_start_time", epoch_start_ns},
                                        {2, "profile_stop_time", epoch_stop_ns}};
    put_message(out, XSPACE_PLANE, put_environment, moments);
}

static bool read_varint(struct proto_input *in, uint64_t *value)
{
    *value = 0;
    for (int shift = 0; shift < 64 && in->at < in->end; shift += 7) {
        *value |= (uint64_t)(*in->at & 0x7f) << shift;
        if (*in->at++ < 0x80)
            return true;
    }
    return false;
}

bool ridgeline_next_field(struct proto_input *in, struct proto_field *field)
{
    struct proto_input rest = *in;
    uint64_t tag;
    if (!read_varint(&rest, &tag) || tag >> 3 == 0)
        return false;
    *field = (struct proto_field){.number = tag >> 3, .type = tag & 7};
    bool is_fixed = field->type == PROTO_FIXED64 || field->type == PROTO_FIXED32;
    if (!is_fixed &&
        ((field->type != PROTO_VARINT && field->type != PROTO_BYTES) || !read_varint(&rest, &field->value)))
        return false;
    uint64_t size = field->type == PROTO_BYTES ? field->value : !is_fixed ? 0 : field->type == PROTO_FIXED64 ? 8 : 4;
    if (size > (uint64_t)(rest.end - rest.at))
        return false;
    field->body = (struct proto_input){rest.at, rest.at + size};
    field->whole = (struct proto_input){in->at, field->body.end};
    in->at = field->body.end;
    return true;
}
