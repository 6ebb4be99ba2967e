#include "processing/read/xplane/labels.h"

#include <inttypes.h>

#include "processing/semantics/device/copy_route.h"
#include "processing/semantics/kernel/inner_lines.h"

#define FACT_BITS (KEY_BIT(FACT_COUNT) - 1)

/* The stats whose values may be part of a label. */
static uint64_t text_keys(const struct xline *line)
{
    return line->track->role == ROLE_INSIDE_KERNEL ? FACT_BITS | KEY_BIT(KEY_MESSAGE) : FACT_BITS;
}

uint64_t xline_label_keys(const struct xline *line)
{
    return LABEL_KEYS | (line->track->role == ROLE_THREAD ? KEY_BIT(FACT_TENSOR_SHAPES) : text_keys(line));
}

/* Turns a serialized MemoryAccessBreakdown into the text of FACT_MEMORY_BREAKDOWN. */
static struct str breakdown_text(struct pool *pool, struct wire in)
{
    enum {
        ACCESS = WIRE_TAG(1, WIRE_BYTES),
        ACCESS_TYPE = WIRE_TAG(1, WIRE_VARINT),
        ACCESS_SPACE = WIRE_TAG(2, WIRE_VARINT),
        ACCESS_BYTES = WIRE_TAG(3, WIRE_VARINT),
        READ = 1,
        WRITE = 2,
        MAX_SPACES = 16
    };
    struct {
        uint64_t space, read_bytes, written_bytes;
    } totals[MAX_SPACES] = {0};
    size_t count = 0;
    for (struct wire_field access; wire_next(&in, &access) == WIRE_OK;) {
        uint64_t type = 0, space = 0, bytes = 0;
        for (struct wire_field field; access.tag == ACCESS && wire_next(&access.body, &field) == WIRE_OK;) {
            type = field.tag == ACCESS_TYPE ? field.value : type;
            space = field.tag == ACCESS_SPACE ? field.value : space;
            bytes = field.tag == ACCESS_BYTES ? field.value : bytes;
        }
        size_t at = 0;
        while (at < count && totals[at].space != space)
            at++;
        if (at == MAX_SPACES || (type != READ && type != WRITE))
            continue;
        count = MAX(count, at + 1);
        totals[at].space = space;
        *(type == READ ? &totals[at].read_bytes : &totals[at].written_bytes) += bytes;
    }
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        text = text_format(pool, "%s%s%" PRIu64 ":%" PRIu64 ":%" PRIu64, text, i ? "," : "", totals[i].space,
                           totals[i].read_bytes, totals[i].written_bytes);
    return str_of(text);
}

static const struct label *make_label(struct pool *scratch, const struct xline *line, uint64_t metadata_id,
                                      struct known_stats own)
{
    const struct xplane *plane = line->plane;
    const struct xevent_type *type = map_get_pointer(&plane->event_types, metadata_id);
    struct label_draft draft = {0};
    struct stat_places places = {0};
    struct str display_name = {0};
    struct wire in = type ? type->metadata : (struct wire){0};
    struct known_stats stats = {in.at, &places};
    uint64_t own_keys = own.places ? own.places->present : 0;
    for (struct wire_field field; wire_next(&in, &field) == WIRE_OK;)
        if (field.tag == METADATA_NAME)
            draft.name = wire_str(field.body);
        else if (field.tag == METADATA_DISPLAY_NAME)
            display_name = wire_str(field.body);
        else if (field.tag == METADATA_STAT)
            note_stat(plane, stats.base, field.body, &places);
    char digits[FACT_COUNT][DECIMAL_MAX_BYTES];
    for (unsigned fact = 0; fact < FACT_COUNT; fact++) {
        struct known_stats holder = own_keys & KEY_BIT(fact) ? own : stats;
        if (!known_has(holder, (enum key)fact))
            continue;
        struct xstat stat = stat_read(known_body(holder, (enum key)fact));
        if (fact == FACT_PROGRAM && stat.value.tag == STAT_SIGNED)
            stat.value.tag = STAT_UNSIGNED;
        if (fact == FACT_MEMORY_BREAKDOWN)
            draft.facts[fact] = breakdown_text(scratch, stat.value.body);
        else
            draft.facts[fact] = stat_text(plane, &stat, digits[fact]);
    }
    if ((own_keys | places.present) & KEY_BIT(FACT_COPY_DETAILS)) {
        /* The details that are dropped may differ from copy to copy. */
        draft.facts[FACT_COPY_BYTES] = classify_copy_size(draft.facts[FACT_COPY_DETAILS]);
        draft.facts[FACT_COPY_DETAILS] = copy_details_memory(draft.facts[FACT_COPY_DETAILS]);
    }
    if (display_name.size) {
        if (display_name.size != draft.name.size || memcmp(display_name.data, draft.name.data, draft.name.size) != 0)
            draft.facts[FACT_LONG_NAME] = draft.name;
        draft.name = display_name;
    }
    char message_digits[DECIMAL_MAX_BYTES];
    struct str message = {0};
    if (line->track->role == ROLE_INSIDE_KERNEL && inner_name_is_number(draft.name)) {
        struct known_stats holder = own_keys & KEY_BIT(KEY_MESSAGE) ? own : stats;
        message = draft.facts[FACT_OP_NAME];
        if (known_has(holder, KEY_MESSAGE)) {
            struct xstat stat = stat_read(known_body(holder, KEY_MESSAGE));
            message = stat_text(plane, &stat, message_digits);
        }
    }
    if (message.size) {
        draft.name = message;
    } else if (!type) {
        draft.name = str_of(text_format(scratch, "(unnamed event %" PRIu64 ")", metadata_id));
        draft.flags = LABEL_UNNAMED;
    }
    bool has_correlation = own_keys & KEY_BIT(KEY_CORRELATION);
    return label_classify(plane->space->host->labels, &draft, line->track->role, has_correlation);
}

const struct label *xline_find_label(struct pool *scratch, struct map *known, const struct xline *line,
                                     uint64_t metadata_id, struct known_stats own)
{
    uint64_t present = own.places ? own.places->present & (text_keys(line) | KEY_BIT(KEY_CORRELATION)) : 0;
    uint64_t hash = hash_pair(hash_pair((uintptr_t)line->plane + line->track->role, metadata_id), present);
    for (uint64_t rest = present & text_keys(line) & ~KEY_BIT(FACT_COPY_DETAILS); rest; rest &= rest - 1) {
        struct str bytes = wire_str(known_body(own, (enum key)__builtin_ctzll(rest)));
        hash = hash_bytes(bytes.data, bytes.size, hash);
    }
    if (present & KEY_BIT(FACT_COPY_DETAILS)) {
        char digits[DECIMAL_MAX_BYTES];
        struct xstat details = stat_read(known_body(own, (enum key)FACT_COPY_DETAILS));
        struct str text = stat_text(line->plane, &details, digits);
        struct str size = classify_copy_size(text), memory = copy_details_memory(text);
        hash = hash_bytes(memory.data, memory.size, hash_bytes(size.data, size.size, hash));
    }
    struct map_slot *slot = map_claim(scratch, known, hash);
    if (!slot->pointer)
        slot->pointer = (void *)make_label(scratch, line, metadata_id, own);
    return slot->pointer;
}

/* Writers number the types of a plane from 1. The events of a type with a far higher id get patches. */
struct type_labels *xplane_type_labels(struct xplane *plane, enum role role)
{
    if (!plane->type_labels[role]) {
        struct pool *pool = plane->space->host->pool;
        struct type_labels *table = NEW(pool, struct type_labels);
        table->id_limit = SMALL_IDS;
        while (table->id_limit < 2 * plane->event_types.count)
            table->id_limit *= 2;
        table->by_id = pool_alloc(pool, table->id_limit, sizeof *table->by_id);
        plane->type_labels[role] = table;
    }
    return plane->type_labels[role];
}
