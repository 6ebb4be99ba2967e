#include "processing/analysis/compare/names.h"

#include <ctype.h>

#include "processing/derive/attribution/attribution.h"

enum { MAX_TEXT_BYTES = 2000, MAX_SHAPE_BYTES = 400 };

const char *name_without_number(struct pool *pool, const char *name)
{
    char *copy = text_copy(pool, str_of(text_shorten(pool, name, MAX_TEXT_BYTES)));
    for (size_t size = strlen(copy), before = 0; size != before; copy[size] = '\0') {
        size_t digits = before = size;
        while (digits && is_digit(copy[digits - 1]))
            digits--;
        if (digits > 1 && digits < size && strchr("._", copy[digits - 1]))
            size = digits - 1;
        else if (text_ends_any_case(copy, ".clone") || text_ends_any_case(copy, ".kd"))
            size = (size_t)(strrchr(copy, '.') - copy);
    }
    return copy;
}

/* PyTorch numbers the instances of each module's class as it meets them, so "Linear_12" is "Linear". */
static struct str without_instance(struct str name)
{
    size_t size = name.size;
    while (size && is_digit(name.data[size - 1]))
        size--;
    bool is_instance = size > 1 && size < name.size && name.data[size - 1] == '_' && isupper((unsigned char)*name.data);
    return (struct str){name.data, is_instance ? size - 1 : name.size};
}

static const char *site_plain_scope(struct pool *pool, const struct op_site *site)
{
    struct buffer out = {.pool = pool};
    const char *rest = text_shorten(pool, site->scope, MAX_TEXT_BYTES);
    for (struct str name; (name = scope_take_name(&rest)).size;) {
        if (!out.size && (text_starts(name.data, "jit(") || text_starts(name.data, "pjit(")))
            continue;
        name = site->origin == SITE_OPERATOR ? without_instance(name) : name;
        buffer_add_text(&out, out.size ? "/" : "");
        for (size_t i = 0; i < name.size; i++)
            if (!is_digit(name.data[i]) || !out.size || out.data[out.size - 1] != '#')
                buffer_add_char(&out, name.data[i]);
    }
    return buffer_text(&out);
}

/* Adds each "f32[8,128]" up to the first space outside brackets, and returns where that is. */
static const char *add_arrays(struct buffer *out, const char *at)
{
    size_t first = out->size;
    for (int depth = 0; *at && (*at != ' ' || depth > 0) && out->size < MAX_SHAPE_BYTES; at++) {
        size_t type = strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789"), size = type;
        if (type && at[type] == '[' && at[size += strspn(at + type, "[0123456789,<=")] == ']') {
            buffer_add_text(out, out->size > first ? ", " : "");
            buffer_add(out, (struct str){at, size + 1});
            at += size;
        } else if (type) {
            at += type - 1;
        } else {
            depth += (*at == '(' || *at == '{') - (*at == ')' || *at == '}');
        }
    }
    return at;
}

/* "[[8, 128], [], [128]]" becomes "[8,128], [128]". */
static void add_input_sizes(struct buffer *out, const char *at)
{
    while ((at = strchr(at, '[')) && out->size < MAX_SHAPE_BYTES) {
        size_t size = strspn(++at, "0123456789, ");
        if (!is_digit(*at) || at[size] != ']')
            continue;
        buffer_add_text(out, out->size ? ", [" : "[");
        for (size_t i = 0; i <= size; i++)
            if (at[i] != ' ')
                buffer_add_char(out, at[i]);
    }
}

const char *site_shape(struct pool *pool, const struct host *host, const struct op_site *site)
{
    struct buffer out = {.pool = pool};
    if (site->origin == SITE_OPERATOR && site->label)
        add_input_sizes(&out, site->label->facts[FACT_SHAPES]);
    if (out.size && *site->precision)
        return text_format(pool, "%s %s", site->precision, buffer_text(&out));
    const char *hlo = site->origin == SITE_HLO ? site_hlo(pool, host, site) : NULL;
    const char *result = hlo ? strstr(hlo, " = ") : NULL;
    if (!result)
        return buffer_text(&out);
    const char *rest = add_arrays(&out, result + 3);
    /* A product's result does not show what it sums over. Other ops' operands change with each fusion. */
    if (*rest == ' ' && site->cost->matrix_flops > 0) {
        struct buffer operands = {.pool = pool};
        add_arrays(&operands, rest + 1);
        if (operands.size)
            buffer_add_format(&out, " from %s", buffer_text(&operands));
    }
    return buffer_text(&out);
}

static const char *site_kind(struct pool *pool, const struct op_site *site)
{
    if (site->origin != SITE_HLO)
        return name_without_number(pool, *site->framework_op ? site->framework_op : site->name);
    /* Collectives that the compiler has combined list all their origins, in brackets. */
    bool is_named = *site->framework_op && *site->framework_op != '(';
    const char *op = name_without_number(pool, is_named ? site->framework_op : site->name);
    return !*site->category || text_is(op, site->category) ? op : text_format(pool, "%s (%s)", op, site->category);
}

struct naming {
    struct pool *pool;
    const struct host *host;
    struct lasting_name *names;
};

static void name_sites(void *context, size_t first, size_t end)
{
    const struct naming *naming = context;
    const struct op_site *const *sites = host_attribution(naming->host)->sites.items;
    struct pool *texts = pool_new(naming->pool), *scratch = pool_new(naming->pool);
    for (size_t i = first; i < end; i++)
        naming->names[i] = (struct lasting_name){text_copy(texts, str_of(site_plain_scope(scratch, sites[i]))),
                                                 text_copy(texts, str_of(site_kind(scratch, sites[i]))),
                                                 text_copy(texts, str_of(site_shape(scratch, naming->host, sites[i])))};
    pool_free(scratch);
}

static void *build_lasting_names(struct pool *pool, const void *host)
{
    size_t count = host_attribution(host)->sites.count;
    struct naming naming = {pool, host, NEW_ARRAY(pool, struct lasting_name, count)};
    parallel_for_ranges(count, name_sites, &naming);
    return naming.names;
}

const struct lasting_name *host_lasting_names(const struct host *host)
{
    return host_memoize(host, build_lasting_names);
}
