#include "trace/host_space.h"

#include <errno.h>

#include "trace/error.h"

struct part {
    struct input body;
    int64_t origin_ns;
};

static bool is_message(const struct input_field *field, unsigned number)
{
    return field->number == number && field->type == PROTO_BYTES;
}

static size_t size_of(struct input in)
{
    return (size_t)(in.end - in.at);
}

/* These return where the bytes stop making sense, or NULL. */
static const uint8_t *check_line(struct collected *space, struct input in)
{
    for (struct input_field field; ridgeline_next_field(&in, &field);)
        space->event_count += is_message(&field, XLINE_EVENT);
    return size_of(in) ? in.at : NULL;
}

static const uint8_t *check_plane(struct collected *space, struct input in)
{
    space->plane_count++;
    for (struct input_field field; ridgeline_next_field(&in, &field);) {
        const uint8_t *flaw = is_message(&field, XPLANE_LINE) ? check_line(space, field.body) : NULL;
        if (flaw)
            return flaw;
        space->has_origin |= is_message(&field, XPLANE_NAME) && size_of(field.body) == strlen(ORIGIN_PLANE) &&
                             memcmp(field.body.at, ORIGIN_PLANE, strlen(ORIGIN_PLANE)) == 0;
    }
    return size_of(in) ? in.at : NULL;
}

bool collected_check(struct collected *space)
{
    struct input in = space->bytes;
    const uint8_t *flaw = NULL;
    for (struct input_field field; !flaw && ridgeline_next_field(&in, &field);)
        flaw = is_message(&field, XSPACE_PLANE) ? check_plane(space, field.body) : NULL;
    if (!flaw && size_of(in) == 1 && *in.at == 0) /* plug-ins that are built from XLA add this byte */
        space->bytes.end--;
    else if (!flaw && size_of(in))
        flaw = in.at;
    return !flaw || ridgeline_fail(EPROTO, "what it collected is not an XSpace: byte %zu of %zu is malformed",
                                   (size_t)(flaw - space->bytes.at), size_of(space->bytes));
}

static void put_line(struct output *out, const void *context)
{
    struct part line = *(const struct part *)context;
    for (struct input_field field; ridgeline_next_field(&line.body, &field);) {
        /* A line may begin a little before the capture. One that begins decades before is not on the wall clock. */
        if (field.number == XLINE_TIMESTAMP_NS && field.type == PROTO_VARINT &&
            (int64_t)field.value > line.origin_ns / 2)
            put_integer(out, XLINE_TIMESTAMP_NS, field.value - (uint64_t)line.origin_ns);
        else
            put_raw(out, field.whole.at, size_of(field.whole));
    }
}

static void put_parts(struct output *out, struct part whole, unsigned number, put_fn *put)
{
    for (struct input_field field; ridgeline_next_field(&whole.body, &field);)
        if (is_message(&field, number))
            put_message(out, number, put, &(struct part){field.body, whole.origin_ns});
        else
            put_raw(out, field.whole.at, size_of(field.whole));
}

static void put_plane(struct output *out, const void *context)
{
    put_parts(out, *(const struct part *)context, XPLANE_LINE, put_line);
}

void collected_put(struct output *out, const void *context)
{
    const struct collected *space = context;
    if (space->has_origin) {
        put_raw(out, space->bytes.at, size_of(space->bytes));
        return;
    }
    put_parts(out, (struct part){space->bytes, space->epoch_start_ns}, XSPACE_PLANE, put_plane);
    ridgeline_put_origin(out, space->epoch_start_ns, space->epoch_stop_ns);
}
