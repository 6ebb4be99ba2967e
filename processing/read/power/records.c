#include "processing/read/power/records.h"

#include "processing/io/mapping.h"
#include "processing/read/chrome_json/value.h"
#include "processing/read/power/columns.h"

enum { MAX_DEPTH = 4 };

struct json_walk {
    struct pool *pool; /* of one document */
    struct scanner scanner;
    tabular_visit_fn *visit;
    void *context;
    size_t line;
    bool is_done;
};

static const char *text_of(const struct json_walk *walk, struct token token)
{
    struct buffer scratch = {.pool = walk->pool};
    return text_clean(walk->pool, value_text(&scratch, walk->scanner, token));
}

static void add_cell(const struct json_walk *walk, struct tabular_record *record, const char *heading, const char *text)
{
    if (*text)
        VEC_PUSH(walk->pool, record->cells,
                 (struct tabular_cell){tabular_key(walk->pool, str_of(heading)), heading, text});
}

/* A member goes by its path, such as "temperature.mem", if that is known, and else by its own name. amd-smi writes a
 * number as {"value": 143, "unit": "W"}. */
static void add_members(const struct json_walk *walk, struct tabular_record *record, struct token object,
                        const char *parent, int depth)
{
    for (struct items items = items_of(walk->scanner, object); items_take(&items);) {
        const char *name = text_of(walk, items.key), *path = text_format(walk->pool, "%s%s", parent, name), *text;
        if (items.value.type == TOKEN_ARRAY)
            continue;
        if (items.value.type == TOKEN_OBJECT) {
            struct token value = value_member(walk->scanner, items.value, "value");
            struct token unit = value_member(walk->scanner, items.value, "unit");
            if (value.type == TOKEN_ABSENT || unit.type == TOKEN_ABSENT) {
                if (depth < MAX_DEPTH)
                    add_members(walk, record, items.value, text_format(walk->pool, "%s.", path), depth + 1);
                continue;
            }
            text = text_format(walk->pool, "%s %s", text_of(walk, value), text_of(walk, unit));
        } else {
            text = text_of(walk, items.value);
        }
        add_cell(walk, record, power_column_is_known(tabular_key(walk->pool, str_of(path))) ? path : name, text);
    }
}

static bool is_card(const char *name)
{
    return text_starts(name, "card") && is_digit(name[4]);
}

/* `outer` holds the time that an enclosing object gave, and the card that it named. */
static void walk_value(struct json_walk *walk, struct token value, const struct tabular_record *outer, int depth)
{
    if (depth > MAX_DEPTH || (value.type != TOKEN_OBJECT && value.type != TOKEN_ARRAY))
        return;
    bool is_object = value.type == TOKEN_OBJECT, has_devices = !is_object;
    struct tabular_record record = {.line = walk->line};
    VEC_EACH (cell, outer->cells)
        VEC_PUSH(walk->pool, record.cells, *cell);
    for (struct items items = items_of(walk->scanner, value); is_object && items_take(&items);) {
        const char *name = text_of(walk, items.key);
        if (power_column_of(tabular_key(walk->pool, str_of(name))).meaning == MEANS_TIME &&
            record.cells.count < MAX_DEPTH)
            add_cell(walk, &record, name, text_of(walk, items.value));
        has_devices |= is_card(name) || text_is(name, "gpu_data");
    }
    if (!has_devices) {
        add_members(walk, &record, value, "", 0);
        walk->is_done |= !walk->visit(walk->context, &record);
        return;
    }
    size_t shared = record.cells.count;
    for (struct items items = items_of(walk->scanner, value); !walk->is_done && items_take(&items);) {
        const char *name = is_object ? text_of(walk, items.key) : "gpu_data";
        record.cells.count = shared;
        if (is_card(name))
            add_cell(walk, &record, "gpu_index", name);
        if (is_card(name) || text_is(name, "gpu_data"))
            walk_value(walk, items.value, &record, depth + 1);
    }
}

/* Objects one after another. The brackets and commas of an array around them are passed over, so that a log that was
 * cut keeps its whole objects. */
static void walk_json(struct pool *pool, struct str text, tabular_visit_fn *visit, void *context)
{
    struct json_walk walk = {
        .scanner = {.end = text.data + text.size, .lenient = true}, .visit = visit, .context = context, .line = 1};
    for (const char *at = text.data, *next; at < walk.scanner.end && !walk.is_done; at = next) {
        next = at + 1;
        if (!is_space(*at) && !strchr("[],", *at)) {
            walk.pool = pool_new(pool);
            struct token object = {0};
            struct tabular_record lone = {.line = walk.line, .is_short = true};
            next = *at == '{' ? scan_value(&walk.scanner, at, IN_ARRAY, 0, &object) : at + strcspn(at, "{\r\n");
            if (!next && !walk.scanner.hit_end)
                fail(ERR_CORRUPT, "line %zu is not the start of a whole JSON object", walk.line);
            lone.is_unended = !next;
            if (next && *at == '{') {
                walk_value(&walk, object, &(struct tabular_record){0}, 0);
            } else {
                VEC_PUSH(walk.pool, lone.cells,
                         (struct tabular_cell){"", "", next ? text_clean(walk.pool, str_between(at, next)) : "{"});
                walk.is_done = !visit(context, &lone) || !next;
            }
            pool_free(walk.pool);
        }
        for (; next && at < next; at++)
            walk.line += *at == '\n';
    }
}

/* A script may write the date, or a warning, before each document. */
static bool holds_json(struct str text)
{
    struct str head = {text.data, MIN(text.size, 1024)};
    return tabular_is_json(text) || str_find(head, "{\"card") || str_find(head, "\n{") || str_find(head, "\n[\n");
}

static bool is_dmon(struct str text)
{
    struct str line = {text.data, strcspn(text.data, "\r\n")};
    return *text.data == '#' && str_find(line, " pwr") && !str_find(line, ",");
}

/* The table with commas for its blanks, without the "#" of its header, and with the line of units left as a remark. */
static struct str dmon_as_csv(struct pool *pool, struct str text)
{
    struct buffer out = {.pool = pool};
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        struct str line = {at, strcspn(at, "\n")};
        bool is_units = *at == '#' && !str_find(line, " pwr");
        at = is_units ? line.data + line.size : at + strspn(at, "# ");
        for (; at < line.data + line.size; at++)
            if (*at != ' ')
                buffer_add_char(&out, *at);
            else if (!strchr(" \r\n", at[1]))
                buffer_add_char(&out, ',');
        if (at < end)
            buffer_add_char(&out, *at++);
    }
    return mapping_copy(pool, buffer_str(&out));
}

char power_walk(struct pool *pool, struct str text, tabular_visit_fn *visit, void *context)
{
    struct pool *scratch = pool_new(pool);
    char delimiter = 0;
    if (holds_json(text))
        walk_json(scratch, text, visit, context);
    else
        delimiter = tabular_walk(scratch, is_dmon(text) ? dmon_as_csv(scratch, text) : text, power_column_is_known,
                                 visit, context);
    pool_free(scratch);
    return delimiter;
}
