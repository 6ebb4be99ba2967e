#include "processing/read/tabular/tabular_text.h"

#include <ctype.h>

#include "processing/io/mapping.h"
#include "processing/read/chrome_json/value.h"

enum { MAX_TITLE_ROWS = 50, LEAST_KNOWN_COLUMNS = 2, MAX_OBJECT_DEPTH = 4, MAX_RECORDS = 50000, BATCH_ROWS = 256 };

struct reading {
    struct pool *pool;
    struct tabular_text table;
    bool (*is_known)(const char *key);
    tabular_visit_fn *visit; /* if not NULL, it gets the records, and the sheet does not */
    void *context;
};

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

static bool starts(struct str text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static struct str after(struct str text, size_t size)
{
    return (struct str){text.data + size, text.size - size};
}

/* Surrogates, which no key or number holds, come out as bytes that text_clean() replaces. */
static struct str from_utf16(struct pool *pool, struct str bytes, bool is_big_endian)
{
    struct buffer out = {.pool = pool};
    for (size_t i = 0; i + 1 < bytes.size; i += 2) {
        unsigned unit =
            (unsigned)(unsigned char)bytes.data[i + !is_big_endian] << 8 | (unsigned char)bytes.data[i + is_big_endian];
        if (unit >= 0x800)
            buffer_add_char(&out, (char)(0xe0 | unit >> 12));
        if (unit >= 0x80)
            buffer_add_char(&out, (char)(unit >= 0x800 ? 0x80 | (unit >> 6 & 0x3f) : 0xc0 | unit >> 6));
        buffer_add_char(&out, (char)(unit >= 0x80 ? 0x80 | (unit & 0x3f) : unit));
    }
    return buffer_str(&out);
}

/* A copy, which cannot change while it is read. */
struct str tabular_decode(struct pool *pool, struct str bytes)
{
    if (starts(bytes, "PK\3\4") || starts(bytes, "\xd0\xcf\x11\xe0"))
        fail(ERR_CORRUPT, "it is a workbook or an archive. Save the sheet as CSV");
    if (starts(bytes, "\x1f\x8b"))
        fail(ERR_CORRUPT, "it is compressed. Unpack it with gunzip");
    if (starts(bytes, "\xff\xfe") || starts(bytes, "\xfe\xff"))
        bytes = from_utf16(pool, after(bytes, 2), starts(bytes, "\xfe"));
    else if (bytes.size > 1 && !bytes.data[0] != !bytes.data[1])
        bytes = from_utf16(pool, bytes, !bytes.data[0]);
    while (starts(bytes, "\xef\xbb\xbf"))
        bytes = after(bytes, 3);
    while (bytes.size && (bytes.data[bytes.size - 1] == '\x1a' || !bytes.data[bytes.size - 1]))
        bytes.size--;
    if (bytes.size && memchr(bytes.data, 0, bytes.size))
        fail(ERR_CORRUPT, "it holds a NUL byte, so it is not text");
    if (!bytes.size)
        fail(ERR_CORRUPT, "it is empty");
    return mapping_copy(pool, bytes);
}

/* Without the white space around it, and without what makes a spreadsheet keep it as text: 'x or ="x". */
static const char *cell_text(struct pool *pool, struct str text)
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

static void add_record(struct reading *reading, struct tabular_record record)
{
    if (reading->table.records.count == MAX_RECORDS)
        fail(ERR_CORRUPT, "it has more than %d rows", MAX_RECORDS);
    VEC_PUSH(reading->pool, reading->table.records, record);
}

/* Delimited text */

struct cursor {
    const char *at, *end;
    size_t line;
    char delimiter;
    bool has_open_quote;
    struct buffer field;
};

static bool ends_field(const struct cursor *cursor, const char *at)
{
    return at == cursor->end || *at == cursor->delimiter || *at == '\n' || *at == '\r';
}

static void take_quoted(struct cursor *cursor)
{
    for (cursor->at++; cursor->at < cursor->end; cursor->at++) {
        if (*cursor->at == '"' && (++cursor->at == cursor->end || *cursor->at != '"'))
            return;
        cursor->line += *cursor->at == '\n';
        buffer_add_char(&cursor->field, *cursor->at);
    }
    cursor->has_open_quote = true;
}

/* Returns whether the row ended with a line break. */
static bool take_row(struct pool *pool, struct cursor *cursor, text_list *fields)
{
    fields->count = 0;
    for (;; cursor->at++) {
        cursor->field.size = 0;
        while (cursor->at < cursor->end && *cursor->at == ' ')
            cursor->at++;
        if (cursor->at < cursor->end && *cursor->at == '"')
            take_quoted(cursor);
        for (; !ends_field(cursor, cursor->at); cursor->at++)
            buffer_add_char(&cursor->field, *cursor->at);
        VEC_PUSH(pool, *fields, cell_text(pool, buffer_str(&cursor->field)));
        if (cursor->at == cursor->end)
            return false;
        if (*cursor->at != cursor->delimiter)
            break;
    }
    while (*cursor->at == '\r' && cursor->at + 1 < cursor->end && (cursor->at[1] == '\n' || cursor->at[1] == '\r'))
        cursor->at++;
    cursor->at++;
    cursor->line++;
    return true;
}

/* 0 for a row that holds a number, which no header does. */
static size_t count_known(const struct reading *reading, text_list fields)
{
    size_t count = 0;
    VEC_EACH (field, fields)
        if (is_digit(**field))
            return 0;
    VEC_EACH (field, fields)
        count += **field && reading->is_known(tabular_key(reading->pool, str_of(*field)));
    return count;
}

/* The one that finds the most known columns in a row near the top. */
static char choose_delimiter(const struct reading *reading, struct str text)
{
    char best = 0;
    size_t most = LEAST_KNOWN_COLUMNS - 1;
    text_list fields = {0};
    for (const char *each = ",\t;|"; *each; each++) {
        struct cursor cursor = {
            .at = text.data, .end = text.data + text.size, .delimiter = *each, .field = {.pool = reading->pool}};
        for (size_t row = 0; row < MAX_TITLE_ROWS && cursor.at < cursor.end; row++) {
            take_row(reading->pool, &cursor, &fields);
            size_t count = count_known(reading, fields);
            if (count > most) {
                most = count;
                best = *each;
            }
        }
    }
    if (!best)
        fail(ERR_CORRUPT,
             "none of its first %d lines is a header with known columns between commas, tabs, semicolons or bars",
             MAX_TITLE_ROWS);
    return best;
}

static struct tabular_record row_of(struct pool *pool, const struct tabular_record *header, text_list fields,
                                    size_t line)
{
    struct tabular_record record = {.line = line, .is_short = fields.count < header->cells.count};
    VEC_RESERVE(pool, record.cells, fields.count);
    for (size_t i = 0; i < fields.count; i++) {
        if (!*fields.items[i])
            continue;
        if (i >= header->cells.count)
            fail(ERR_CORRUPT,
                 "line %zu has %zu cells, but its header on line %zu has %zu. A cell that holds the delimiter, such as "
                 "a decimal comma, needs quotes",
                 line, fields.count, header->line, header->cells.count);
        const struct tabular_cell *column = &header->cells.items[i];
        VEC_PUSH(pool, record.cells, (struct tabular_cell){column->key, column->heading, fields.items[i]});
    }
    return record;
}

static struct tabular_record header_of(struct pool *pool, text_list fields, size_t line)
{
    struct tabular_record header = {.line = line};
    VEC_EACH (field, fields) {
        const char *heading = text_copy(pool, str_of(*field));
        VEC_PUSH(pool, header.cells, (struct tabular_cell){tabular_key(pool, str_of(heading)), heading, heading});
    }
    return header;
}

static bool repeats(const struct tabular_record *header, text_list fields)
{
    for (size_t i = 0; i < MIN(fields.count, header->cells.count); i++)
        if (!text_is(fields.items[i], header->cells.items[i].heading))
            return false;
    return fields.count == header->cells.count;
}

static char read_delimited(struct reading *reading, struct str text)
{
    struct pool *pool = reading->pool;
    struct cursor cursor = {.at = text.data,
                            .end = text.data + text.size,
                            .line = 1,
                            .delimiter = choose_delimiter(reading, text),
                            .field = {.pool = pool}};
    struct tabular_record header = {0};
    text_list fields = {0};
    struct pool *batch = NULL;
    for (size_t row = 0; cursor.at < cursor.end; row++) {
        if (reading->visit && row % BATCH_ROWS == 0) {
            pool_free(batch);
            reading->pool = batch = pool_new(pool);
            fields = (text_list){0};
        }
        size_t line = cursor.line;
        bool is_ended = take_row(reading->pool, &cursor, &fields);
        /* A log may end anywhere in its last line. */
        if (cursor.has_open_quote && (!reading->visit || cursor.line > line))
            fail(ERR_CORRUPT, "line %zu opens a quote that is never closed. The file may be cut short", line);
        if (*fields.items[0] == '#' && fields.count < header.cells.count)
            continue;
        /* Reports that were joined end to end each keep their header. */
        if (repeats(&header, fields))
            continue;
        struct tabular_record record = {.line = line};
        if (count_known(reading, fields) >= LEAST_KNOWN_COLUMNS) {
            header = header_of(pool, fields, line);
        } else if (reading->visit && fields.count == 1 && *fields.items[0]) {
            VEC_PUSH(reading->pool, record.cells, (struct tabular_cell){"", "", fields.items[0]});
            record.is_short = true;
        } else if (header.line) {
            /* The last cell of a row that was cut short may have lost digits. */
            fields.count -= !is_ended && fields.count < header.cells.count;
            record = row_of(reading->pool, &header, fields, line);
        }
        record.is_unended = !is_ended;
        if (record.cells.count && !reading->visit)
            add_record(reading, record);
        else if (record.cells.count && !reading->visit(reading->context, &record))
            break;
    }
    pool_free(batch);
    reading->pool = pool;
    return cursor.delimiter;
}

/* JSON */

static void add_members(struct reading *reading, struct tabular_record *record, struct scanner scanner,
                        struct token object, int depth)
{
    struct buffer scratch = {.pool = reading->pool};
    for (struct items items = items_of(scanner, object); items_take(&items);) {
        if (items.value.type == TOKEN_OBJECT && depth < MAX_OBJECT_DEPTH)
            add_members(reading, record, scanner, items.value, depth + 1);
        if (items.value.type == TOKEN_OBJECT || items.value.type == TOKEN_ARRAY)
            continue;
        const char *heading = text_clean(reading->pool, value_text(&scratch, scanner, items.key));
        const char *text = cell_text(reading->pool, value_text(&scratch, scanner, items.value));
        if (*text)
            VEC_PUSH(reading->pool, record->cells,
                     (struct tabular_cell){tabular_key(reading->pool, str_of(heading)), heading, text});
    }
}

/* The end of a comment or of a Markdown fence that starts at `at`, or NULL. */
static const char *skip_remark(const char *at, const char *end)
{
    if (*at != '#' && *at != '/' && *at != '`')
        return NULL;
    const char *line_end = memchr(at, '\n', (size_t)(end - at));
    return line_end ? line_end : end;
}

/* Objects one after another, with or without the brackets and commas of an array. Python's NaN and Infinity pass. */
static void read_json(struct reading *reading, struct str text)
{
    struct scanner scanner = {.end = text.data + text.size, .lenient = true};
    size_t line = 1;
    for (const char *at = text.data, *next; at < scanner.end; at = next) {
        struct token object = {0};
        const char *remark_end = skip_remark(at, scanner.end);
        next = remark_end ? remark_end : at + 1;
        if (*at == '{')
            next = scan_value(&scanner, at, IN_ARRAY, 0, &object);
        if (!next || (!remark_end && !is_space(*at) && !strchr("{[],", *at)))
            fail(ERR_CORRUPT, "line %zu is not the start of a whole JSON object%s", line,
                 scanner.hit_end ? ". The file may be cut short" : "");
        if (*at == '{') {
            struct tabular_record record = {.line = line};
            add_members(reading, &record, scanner, object, 0);
            add_record(reading, record);
        }
        for (; at < next; at++)
            line += *at == '\n';
    }
}

bool tabular_is_json(struct str text)
{
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        const char *remark_end = skip_remark(at, end);
        if (!remark_end && !is_space(*at) && *at != '[')
            return *at == '{' || *at == ']';
        at = remark_end ? remark_end : at + 1;
    }
    return false;
}

static char find_decimal_mark(const struct tabular_text *table, char delimiter)
{
    size_t points = 0, commas = 0;
    bool holds_comma = false;
    VEC_EACH (record, table->records)
        VEC_EACH (cell, record->cells) {
            char mark = tabular_decimal_evidence(cell->text);
            points += mark == '.';
            commas += mark == ',';
            holds_comma |= is_digit(*cell->text) && strchr(cell->text, ',');
        }
    /* A version or a list of axes may look like a number of the other kind. */
    if (points > 3 * commas || commas > 3 * points)
        return points > commas ? '.' : ',';
    /* Semicolons come from where commas are decimal marks, and points may group thousands. */
    return !points && !holds_comma && delimiter != ';' ? '.' : 0;
}

struct tabular_text tabular_read(struct pool *pool, struct str bytes, bool (*is_known)(const char *key))
{
    struct reading reading = {.pool = pool, .is_known = is_known};
    struct str text = tabular_decode(pool, bytes);
    char delimiter = 0;
    if (tabular_is_json(text))
        read_json(&reading, text);
    else
        delimiter = read_delimited(&reading, text);
    reading.table.decimal_mark = find_decimal_mark(&reading.table, delimiter);
    return reading.table;
}

char tabular_walk(struct pool *pool, struct str text, bool (*is_known)(const char *key), tabular_visit_fn *visit,
                  void *context)
{
    struct reading reading = {.pool = pool, .is_known = is_known, .visit = visit, .context = context};
    return read_delimited(&reading, text);
}
