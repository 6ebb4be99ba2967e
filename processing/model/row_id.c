#include "processing/model/row_id.h"

enum { ID_DIGITS = 16 };

static const char hex_digits[] = "0123456789abcdef";

const char *row_id_text(struct pool *pool, uint64_t id)
{
    if (!id)
        return NULL;
    char text[ID_DIGITS];
    for (int i = ID_DIGITS - 1; i >= 0; i--, id >>= 4)
        text[i] = hex_digits[id & 15];
    return text_copy(pool, (struct str){text, ID_DIGITS});
}

uint64_t row_id_parse(struct str text)
{
    if (text.size != ID_DIGITS)
        return 0;
    uint64_t id = 0;
    for (size_t i = 0; i < ID_DIGITS; i++) {
        const char *digit = memchr(hex_digits, text.data[i], sizeof hex_digits - 1);
        if (!digit)
            return 0;
        id = id << 4 | (uint64_t)(digit - hex_digits);
    }
    return id;
}

size_t row_groups_match(row_groups groups, struct row_group own)
{
    size_t count = 0;
    VEC_EACH (group, groups)
        if (group->id == own.id) {
            *group = own;
            count++;
        }
    return count;
}
