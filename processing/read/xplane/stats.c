#include "processing/read/xplane/stats.h"

#include <math.h>

struct xstat stat_read(struct wire body)
{
    struct xstat stat = {0};
    for (struct wire_field field; wire_next(&body, &field) == WIRE_OK;)
        if (field.tag == STAT_METADATA_ID)
            stat.id = field.value;
        else if (field.tag == STAT_DOUBLE || field.tag == STAT_UNSIGNED || field.tag == STAT_SIGNED ||
                 field.tag == STAT_STRING || field.tag == STAT_BYTES || field.tag == STAT_REFERENCE)
            stat.value = field;
    return stat;
}

const struct xstat_type *stat_type_of(const struct xplane *plane, uint64_t id)
{
    static const struct xstat_type unknown = {{"", 0}, KEY_OTHER};
    const struct xstat_type *type = map_get_pointer(&plane->stat_types, id);
    return type ? type : &unknown;
}

const uint8_t *note_stat(const struct xplane *plane, const uint8_t *base, struct wire body, struct stat_places *places)
{
    uint64_t id = 0;
    const uint8_t *id_end = body.at < body.end && *body.at == STAT_METADATA_ID ? wire_varint(body.at + 1, &id) : NULL;
    if (!id_end || id_end > body.end) {
        id_end = NULL;
        id = stat_read(body).id;
    }
    enum key key = id < SMALL_IDS ? plane->small_keys[id] : stat_type_of(plane, id)->key;
    if (key < KEY_OTHER && body.end - base <= UINT32_MAX) {
        places->present |= KEY_BIT(key);
        places->of[key].offset = (uint32_t)(body.at - base);
        places->of[key].size = (uint32_t)(body.end - body.at);
    }
    return id_end;
}

uint64_t stat_integer(struct wire body)
{
    struct wire_field value = stat_read(body).value;
    wide_t parsed;
    if (value.tag == STAT_UNSIGNED || value.tag == STAT_SIGNED)
        return value.value;
    return value.tag == STAT_STRING && decimal_parse(wire_str(value.body), 0, &parsed) ? (uint64_t)parsed : UINT64_MAX;
}

bool stat_number(const struct xstat *stat, double *number)
{
    if (stat->value.tag == STAT_DOUBLE)
        memcpy(number, &stat->value.value, sizeof *number);
    else if (stat->value.tag == STAT_UNSIGNED)
        *number = (double)stat->value.value;
    else if (stat->value.tag == STAT_SIGNED)
        *number = (double)(int64_t)stat->value.value;
    else
        return false;
    return true;
}

struct str stat_text(const struct xplane *plane, const struct xstat *stat, char *digits)
{
    double number = 0;
    switch (stat->value.tag) {
    case STAT_DOUBLE:
        stat_number(stat, &number);
        if (!isfinite(number))
            return str_of(isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
        return str_between(digits, decimal_write_double(digits, number));
    case STAT_UNSIGNED:
        return str_between(digits, decimal_write_scaled(digits, stat->value.value, 0));
    case STAT_SIGNED:
        return str_between(digits, decimal_write(digits, (int64_t)stat->value.value));
    case STAT_STRING:
        return wire_str(stat->value.body);
    case STAT_REFERENCE:
        return stat_type_of(plane, stat->value.value)->name;
    default:
        return str_of("");
    }
}
