#include "trace/host_space.h"

#include <errno.h>

#include "trace/error.h"

struct space_fragment {
    struct proto_input body;
    int64_t origin_ns;
};

static bool is_message(const struct proto_field *field, unsigned number)
{
    return field->number == number && field->type == PROTO_BYTES;
}

static size_t size_of(struct proto_input in)
{
    return (size_t)(in.end - in.at);
}

/* check_line() and check_plane() return the first malformed byte, or NULL if there is none. */
static const uint8_t *check_line(struct collected_space *space, struct proto_input in)
{
    for (struct proto_field field; ridgeline_next_field(&in, &field);)
        space->event_count += is_message(&field, XLINE_EVENT);
    return size_of(in) ? in.at : NULL;
}

static const uint8_t *check_plane(struct collected_space *space, struct proto_input in)
{
    space->plane_count++;
    for (struct proto_field field; ridgeline_next_field(&in, &field);) {
        const uint8_t *flaw = is_message(&field, XPLANE_LINE) ? check_line(space, field.body) : NULL;
        if (flaw)
            return flaw;
        space->has_origin |= is_message(&field, XPLANE_NAME) && size_of(field.body) == strlen(ORIGIN_PLANE) &&
                             memcmp(field.body.at, ORIGIN_PLANE, strlen(ORIGIN_PLANE)) == 0;
    }
    return size_of(in) ? in.at : NULL;
}

bool collected_check(struct collected_space *space)
{
    struct proto_input in = space->bytes;
    const uint8_t *flaw = NULL;
    for (struct proto_field field; !flaw && ridgeline_next_field(&in, &field);)
        flaw = is_message(&field, XSPACE_PLANE) ? check_plane(space, field.body) : NULL;
    /* Plug-ins that are built from XLA append a zero byte. */
    if (!flaw && size_of(in) == 1 && *in.at == 0)
        space->bytes.end--;
    else if (!flaw && size_of(in))
        flaw = in.at;
    return !flaw || ridgeline_fail(EPROTO, "what it collected is not an XSpace: byte %zu of %zu is malformed",
                                   (size_t)(flaw - space->bytes.at), size_of(space->bytes));
}

static void put_line(struct proto_output *out, const void *context)
{
    struct space_fragment line = *(const struct space_fragment *)context;
    for (struct proto_field field; ridgeline_next_field(&line.body, &field);) {
        /* A line may begin a little before the capture. A line that begins decades earlier is not on the wall clock,
         * and is left as it is. */
        if (field.number == XLINE_TIMESTAMP_NS && field.type == PROTO_VARINT &&
            (int64_t)field.value > line.origin_ns / 2)
            put_integer(out, XLINE_TIMESTAMP_NS, field.value - (uint64_t)line.origin_ns);
        else
            put_raw(out, field.whole.at, size_of(field.whole));
    }
}

static void put_parts(struct proto_output *out, struct space_fragment whole, unsigned number, put_fn *put)
{
    for (struct proto_field field; ridgeline_next_field(&whole.body, &field);)
        if (is_message(&field, number))
            put_message(out, number, put, &(struct space_fragment){field.body, whole.origin_ns});
        else
            put_raw(out, field.whole.at, size_of(field.whole));
}

static void put_plane(struct proto_output *out, const void *context)
{
    put_parts(out, *(const struct space_fragment *)context, XPLANE_LINE, put_line);
}

void collected_put(struct proto_output *out, const void *context)
{
    const struct collected_space *space = context;
    if (space->has_origin) {
        put_raw(out, space->bytes.at, size_of(space->bytes));
        return;
    }
    put_parts(out, (struct space_fragment){space->bytes, space->epoch_start_ns}, XSPACE_PLANE, put_plane);
    ridgeline_put_origin(out, space->epoch_start_ns, space->epoch_stop_ns);
}
