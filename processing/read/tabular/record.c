#include "processing/read/tabular/record.h"

#include <ctype.h>

static bool starts(struct str text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static struct str after(struct str text, size_t size)
{
    return (struct str){text.data + size, text.size - size};
}

char *tabular_key(struct pool *pool, struct str text)
{
    char *key = text_copy(pool, text), *out = key;
    for (size_t i = 0; i < text.size; i++)
        if (isalnum((unsigned char)text.data[i]))
            *out++ = (char)tolower((unsigned char)text.data[i]);
    *out = '\0';
    return key;
}

const struct tabular_cell *tabular_find(const struct tabular_record *record, const char *key)
{
    VEC_EACH (cell, record->cells)
        if (text_is(cell->key, key))
            return cell;
    return NULL;
}

const char *tabular_cell_text(struct pool *pool, struct str text)
{
    static const char *const blanks[] = {" ", "\t", "\r", "\n", "\u00a0", "\ufeff"};
    bool is_bare = text.size && text.data[0] > ' ' && text.data[0] <= '~' && text.data[text.size - 1] > ' ' &&
                   text.data[text.size - 1] <= '~';
    for (size_t before = SIZE_MAX; !is_bare && before != text.size;) {
        before = text.size;
        for (size_t i = 0; i < COUNT_OF(blanks); i++) {
            size_t size = strlen(blanks[i]);
            if (starts(text, blanks[i]))
                text = after(text, size);
            if (text.size >= size && starts(after(text, text.size - size), blanks[i]))
                text.size -= size;
        }
    }
    if (text.size > 2 && starts(text, "=\"") && text.data[text.size - 1] == '"')
        text = (struct str){text.data + 2, text.size - 3};
    else if (starts(text, "'"))
        text = (struct str){text.data + 1, text.size - 1 - (text.size > 1 && text.data[text.size - 1] == '\'')};
    return text.size ? text_clean(pool, text) : "";
}

void tabular_add_cell(struct pool *pool, struct tabular_record *record, const char *heading, const char *text)
{
    VEC_PUSH(pool, record->cells, (struct tabular_cell){tabular_key(pool, str_of(heading)), heading, text});
}
