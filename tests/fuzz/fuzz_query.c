/* The libFuzzer target for a folder of files and a query about them, by way of the catalog and the host cache.
 *
 * An input is a query on one line, and then for each file a line "@@NAME" and its bytes. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "processing/base/budget.h"
#include "tests/fuzz/asking.h"
#include "tests/fuzz/harness.h"

enum { MOST_FILES = 4, LONGEST_NAME = 100, LONGEST_VALUE = 200, MEMORY_LIMIT_BYTES = 1 << 30 };

#define FILE_MARK "\n@@"
#define SESSION "run"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

static char *served, *folder, *index_folder;

static void remove_folders(void)
{
    rmdir(folder);
    rmdir(served);
}

static void make_folders(void)
{
    const char *parent = getenv("TMPDIR");
    REQUIRE(asprintf(&served, "%s/fuzz-query-XXXXXX", parent ? parent : "/tmp") > 0 && mkdtemp(served));
    REQUIRE(asprintf(&folder, "%s/" SESSION, served) > 0 && mkdir(folder, 0700) == 0);
    REQUIRE(asprintf(&index_folder, "%s/.index", served) > 0);
    atexit(remove_folders);
    setenv("PATH", served, 1); /* Graphviz is given only numbers, and would take most of the time */
}

/* The part of `rest` before `separator`, or all of it. Both are taken off. */
static struct str take_until(struct str *rest, const char *separator)
{
    const char *end = rest->data + rest->size, *found = memmem(rest->data, rest->size, separator, strlen(separator));
    struct str part = str_between(rest->data, found ? found : end);
    *rest = str_between(found ? found + strlen(separator) : end, end);
    return part;
}

static const char *write_file(struct pool *pool, struct str part)
{
    struct str given = take_until(&part, "\n");
    char *name = text_copy(pool, (struct str){given.data, MIN(given.size, LONGEST_NAME)});
    for (char *at = name; *at; at++)
        if (*at == '/' || (at == name && *at == '.'))
            *at = '_';
    const char *path = text_format(pool, "%s/%s", folder, *name ? name : "_");
    FILE *file = fopen(path, "we");
    REQUIRE(file && fwrite(part.data, 1, part.size, file) == part.size && fclose(file) == 0);
    return path;
}

static void require_again(struct pool *pool, const struct query *query, struct str body)
{
    struct answer again = asking_ask(pool, SESSION, query);
    REQUIRE(again.is_given ? again.body.size == body.size && !memcmp(again.body.data, body.data, body.size)
                           : again.err.code == ERR_NO_MEMORY);
}

/* A view may refuse, and then this gives NULL. What it answers is well formed, and the same when its indexes are
 * already built. */
static const char *ask_twice(struct pool *keep, const struct query *query)
{
    asking_open(served, NULL, MEMORY_LIMIT_BYTES);
    struct pool *pool = pool_new(NULL);
    struct answer cold = asking_ask(pool, SESSION, query);
    REQUIRE(cold.is_given || (*cold.err.message && cold.err.code != ERR_CHANGED));
    if (cold.is_given) {
        REQUIRE(str_is_clean(cold.body));
        if (cold.is_json)
            harness_require_json(pool, cold.body);
        require_again(pool, query, cold.body);
    }
    const char *body = cold.is_given ? text_copy(keep, cold.body) : NULL;
    pool_free(pool);
    asking_close();
    return body;
}

/* It is the same too from summaries, which are written and then read back. */
static void ask_summaries(struct pool *keep, const struct query *query, const char *body)
{
    if (!route_find(keep, query->view)->is_stored && !text_is(query->view, "trend"))
        return;
    asking_open(served, index_folder, MEMORY_LIMIT_BYTES);
    struct pool *pool = pool_new(NULL);
    require_again(pool, query, str_of(body));
    pool_free(pool);
    asking_close();
    asking_remove_folder(index_folder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!folder)
        make_folders();
    struct pool *pool = pool_new(NULL);
    struct str rest = {(const char *)data, size};
    struct query query = query_parse(pool, take_until(&rest, FILE_MARK));
    text_list paths = {0};
    while (rest.size && paths.count < MOST_FILES)
        VEC_PUSH(pool, paths, write_file(pool, take_until(&rest, FILE_MARK)));
    const char *body = ask_twice(pool, &query);
    if (body)
        ask_summaries(pool, &query, body);
    VEC_EACH (path, paths)
        unlink(*path);
    pool_free(pool);
    REQUIRE(budget_used_bytes() == 0);
    return 0;
}

struct mutation {
    struct pool *pool;
    struct str files;
    unsigned dice;
};

static size_t roll(struct mutation *mutation, size_t sides)
{
    return (size_t)rand_r(&mutation->dice) % sides;
}

/* Ops, modules, hosts and devices are named in the files. */
static const char *word_of_files(struct mutation *mutation)
{
    const char *first = mutation->files.data, *last = first + mutation->files.size;
    const char *start = first + roll(mutation, mutation->files.size + 1), *end = start;
    while (start > first && isprint((unsigned char)start[-1]) && start[-1] != '"')
        start--;
    while (end < last && isprint((unsigned char)*end) && *end != '"')
        end++;
    return text_copy(mutation->pool, (struct str){start, MIN((size_t)(end - start), LONGEST_VALUE)});
}

static const char *new_value(struct mutation *mutation, const char *old)
{
    static const char *const values[] = {"",
                                         "0",
                                         "1",
                                         "-1",
                                         "0.001",
                                         "1e30",
                                         "-1e30",
                                         "2147483647",
                                         "4294967295",
                                         "9223372036854775807",
                                         ",",
                                         "all",
                                         "csv",
                                         "text",
                                         "host",
                                         "op",
                                         "category",
                                         "module",
                                         "scope",
                                         "source",
                                         "kind",
                                         "cause",
                                         "kernel",
                                         "sample",
                                         "measured",
                                         "name",
                                         "-name",
                                         "-count",
                                         "bf16:1M,hbm:1e21",
                                         "capacity:1M,interconnect:1M",
                                         "0-0,0-d0,1-0"};
    switch (roll(mutation, 6)) {
    case 0:
        return values[roll(mutation, COUNT_OF(values))];
    case 1:
        return text_format(mutation->pool, "%zu", roll(mutation, (size_t)2 << roll(mutation, 28)));
    case 2: {
        const char *track = text_format(mutation->pool, "0-%s%zu", roll(mutation, 4) ? "" : "d", roll(mutation, 16));
        return roll(mutation, 2) ? track : text_format(mutation->pool, "%s-%zu", track, roll(mutation, 9));
    }
    case 3:
        return word_of_files(mutation);
    default: {
        char *value = pool_alloc(mutation->pool, LONGEST_VALUE + 1, 1);
        size_t size = strnlen(old, LONGEST_VALUE);
        memcpy(value, old, size);
        value[LLVMFuzzerMutate((uint8_t *)value, MAX(size, 1), LONGEST_VALUE)] = '\0';
        return value;
    }
    }
}

/* Another view, or another value for one of the view's parameters. Parameters that it does not take are dropped. */
static struct str mutate_query(struct mutation *mutation, struct str text)
{
    struct pool *pool = mutation->pool;
    struct query query = query_parse(pool, text);
    const struct request old = {.parameters = query.parameters.items, .parameter_count = query.parameters.count};
    const struct route *route = &routes[roll(mutation, route_count)];
    bool keeps_view = roll(mutation, 4);
    for (size_t i = 0; keeps_view && i < route_count; i++)
        route = text_is(routes[i].name, query.view) ? &routes[i] : route;
    text_list keys = route_parameter_names(pool, route);

    struct buffer out = {.pool = pool};
    buffer_add_text(&out, route->name);
    size_t chosen = keeps_view && keys.count ? roll(mutation, keys.count) : SIZE_MAX;
    for (size_t i = 0, written = 0; i < keys.count; i++) {
        const char *value = request_text(&old, keys.items[i]);
        if (i == chosen)
            value = value && roll(mutation, 4) == 0 ? NULL : new_value(mutation, value ? value : "");
        if (value)
            buffer_add_format(&out, "%c%s=%s", written++ ? '&' : '?', keys.items[i], value);
    }
    return buffer_str(&out);
}

/* The query is a sliver of the input, and would hardly ever be hit by chance. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    struct mutation mutation = {.files = {(const char *)data, size}, .dice = seed};
    if (roll(&mutation, 2))
        return LLVMFuzzerMutate(data, size, most);
    mutation.pool = pool_new(NULL);
    struct str old = take_until(&mutation.files, FILE_MARK), query = mutate_query(&mutation, old);
    if (size - old.size + query.size <= most) {
        memmove(data + query.size, data + old.size, size - old.size);
        memcpy(data, query.data, query.size);
        size = size - old.size + query.size;
    }
    pool_free(mutation.pool);
    return size;
}
