#include "processing/semantics/kernel/short_names.h"

#include <ctype.h>

#include "processing/base/map.h"

enum { SHORT_BYTES = 72, MAX_WORD_BYTES = 24, MAX_ROUNDS = 4, MAX_EXAMINED_BYTES = 4096, MAX_KEPT_WORDS = 12 };

#define ANONYMOUS "(anonymous namespace)"

static bool is_name_char(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static bool is_cpp_function(const char *name)
{
    size_t size = strlen(name);
    bool has_parameters = size && name[size - 1] == ')' && strchr(name, '(');
    return text_starts(name, "void ") || (has_parameters && strchr(name, '*')) ||
           (strstr(name, "::") && (has_parameters || strchr(name, '<')) && !strchr(name, '/') && !strstr(name, ": "));
}

/* Words that nearly every kernel of a library has, or that only say how its arguments are passed. */
static bool is_noise(struct str word)
{
    static const char *const words[] = {"void",
                                        "const",
                                        "unsigned",
                                        "char",
                                        "int",
                                        "true",
                                        "false",
                                        "lambda",
                                        "operator",
                                        "Array",
                                        "array",
                                        "tuple",
                                        "type",
                                        "enable_if",
                                        "integral_constant",
                                        "at",
                                        "native",
                                        "c10",
                                        "std",
                                        "detail",
                                        "templates",
                                        "cuda",
                                        "cutlass",
                                        "gpu_kernel_impl",
                                        "gpu_kernel_impl_nocast",
                                        "OffsetCalculator",
                                        "TrivialOffsetCalculator",
                                        "LoadWithoutCast",
                                        "StoreWithoutCast",
                                        "AUnaryFunctor",
                                        "BUnaryFunctor",
                                        "BinaryFunctor",
                                        "func_wrapper_t",
                                        "ReduceOp",
                                        "TensorEvaluator",
                                        "TensorAssignOp",
                                        "TensorMap",
                                        "Tensor",
                                        "MakePointer",
                                        "GpuDevice",
                                        "TensorCwiseBinaryOp",
                                        "TensorCwiseUnaryOp"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (str_is(word, words[i]))
            return true;
    return is_digit(*word.data) || (word.size > 9 && memcmp(word.data, "_GLOBAL__", 9) == 0);
}

struct name_parts {
    struct str function;
    struct str words[MAX_KEPT_WORDS]; /* the distinct words of its template arguments that are no noise */
    size_t word_count;
    struct buffer arguments; /* its whole template arguments, without namespaces and parameters */
};

static void keep_word(struct name_parts *parts, struct str word)
{
    for (size_t i = 0; i < parts->word_count; i++)
        if (parts->words[i].size == word.size && memcmp(parts->words[i].data, word.data, word.size) == 0)
            return;
    if (parts->word_count < MAX_KEPT_WORDS && !is_noise(word))
        parts->words[parts->word_count++] = word;
}

/* The function is the last word outside any brackets before the parameters, so a return type is passed over. */
static void split_signature(struct name_parts *parts, const char *at, const char *end)
{
    for (size_t angles = 0, parentheses = 0; at < end;) {
        struct str word = {at, 0};
        while (at + word.size < end && is_name_char(at[word.size]))
            word.size++;
        if (!word.size && text_starts(at, ANONYMOUS "::"))
            word.size = strlen(ANONYMOUS);
        at += word.size;
        if (word.size && text_starts(at, "::")) {
            at += 2;
        } else if (word.size && !angles) {
            parts->function = word;
            parts->word_count = parts->arguments.size = 0;
        } else if (word.size && !parentheses) {
            keep_word(parts, word);
            buffer_add(&parts->arguments, word);
        } else if (!word.size) {
            char c = *at++;
            if (c == '(' && !angles)
                return;
            angles += c == '<' && !parentheses;
            parentheses += c == '(';
            if (angles && !parentheses && !(c == ' ' && *at == '>'))
                buffer_add_char(&parts->arguments, c);
            angles -= c == '>' && !parentheses && angles;
            parentheses -= c == ')' && parentheses;
        }
    }
}

static bool is_whole_word(struct str word)
{
    for (size_t i = 0; i < word.size; i++)
        if (!is_name_char(word.data[i]))
            return false;
    return true;
}

/* A mangled name spells each word after its length. The function is the last word before the first `I` or `E`. */
static void split_mangled(struct name_parts *parts, const char *at, const char *end)
{
    for (bool is_in_arguments = false; at < end;) {
        size_t size;
        if (!text_take_number(&at, &size)) {
            is_in_arguments |= parts->function.size && (*at == 'I' || *at == 'E');
            at++;
        } else if (at < end && size > 2 && size <= (size_t)(end - at) && *at != 'E' && (*at != '_' || at[1] == 'G') &&
                   is_whole_word((struct str){at, size})) {
            if (is_in_arguments)
                keep_word(parts, (struct str){at, size});
            else
                parts->function = (struct str){at, size};
            at += size;
        }
    }
}

static const char *join_parts(struct pool *pool, struct name_parts *parts)
{
    struct buffer text = {.pool = parts->arguments.pool};
    buffer_add(&text, parts->function);
    bool is_plain = !memchr(buffer_str(&parts->arguments).data, '{', parts->arguments.size) &&
                    !str_find(buffer_str(&parts->arguments), "rray<");
    if (parts->arguments.size && is_plain && text.size + parts->arguments.size <= SHORT_BYTES) {
        buffer_add(&text, buffer_str(&parts->arguments));
    } else if (parts->word_count) {
        size_t count = 0;
        for (; count < parts->word_count && (!count || text.size + parts->words[count].size + 3 <= SHORT_BYTES);
             count++) {
            buffer_add_text(&text, count ? ", " : "<");
            buffer_add(&text, parts->words[count]);
        }
        buffer_add_text(&text, count < parts->word_count ? ", …>" : ">");
    }
    return text_copy(pool, str_of(text_shorten(text.pool, buffer_text(&text), SHORT_BYTES + MAX_WORD_BYTES)));
}

/* Whether a word such as "MT128x224x64" holds the size of a tile. */
static bool has_tile_size(struct str word)
{
    for (size_t i = 1; i + 1 < word.size; i++)
        if (word.data[i] == 'x' && is_digit(word.data[i - 1]) && is_digit(word.data[i + 1]))
            return true;
    return false;
}

/* A library's matrix kernels share a long start, and differ above all in their tiles. So the first word with a tile's
 * size is kept, and the words before it are cut. */
static const char *shorten_long_word(struct pool *pool, const char *name)
{
    enum { HEAD_BYTES = 24 };
    size_t head_size = 0;
    for (const char *at = name; *at && at - name < MAX_EXAMINED_BYTES; at += *at == '_') {
        struct str word = {at, strcspn(at, "_")};
        at += word.size;
        if (!is_whole_word(word))
            break;
        if (head_size && word.size <= MAX_WORD_BYTES && has_tile_size(word)) {
            if (word.data == name + head_size + 1)
                break;
            return text_format(pool, "%.*s…%.*s", (int)head_size, name, (int)word.size, word.data);
        }
        if (at - name <= HEAD_BYTES)
            head_size = (size_t)(at - name);
    }
    return text_shorten(pool, name, SHORT_BYTES);
}

const char *kernel_short_name(struct pool *pool, const char *name)
{
    size_t size = strlen(name);
    bool is_mangled = text_starts(name, "_Z");
    if (!is_mangled && !(strpbrk(name, "<(") && is_cpp_function(name)))
        return size > SHORT_BYTES && !strpbrk(name, " /") ? shorten_long_word(pool, name) : name;
    struct pool *scratch = pool_new(pool);
    struct name_parts parts = {.arguments.pool = scratch};
    (is_mangled ? split_mangled : split_signature)(&parts, name, name + MIN(size, MAX_EXAMINED_BYTES));
    const char *joined = parts.function.size ? join_parts(pool, &parts) : text_shorten(pool, name, SHORT_BYTES);
    pool_free(scratch);
    return joined;
}

/* The rows that have one short name. */
struct namesakes {
    const char *first_name;
    size_t common_bytes; /* of the start that all their names share */
    bool differ;
};

struct shortened_name {
    const char *name, **short_name;
    struct namesakes *group;
    bool has_suffix;
};

/* The word of a name that holds a position, or else the next word. */
static struct str word_at(const char *name, size_t position)
{
    const char *start = name + position;
    while (start > name && isalnum((unsigned char)start[-1]) && name + position - start < MAX_WORD_BYTES / 2)
        start--;
    while (*start && !isalnum((unsigned char)*start))
        start++;
    struct str word = {start, 0};
    for (;; word.size++) {
        if (text_starts(word.data + word.size, "::"))
            word = (struct str){word.data + word.size + 2, 0};
        if (!isalnum((unsigned char)word.data[word.size]) || word.size == MAX_WORD_BYTES)
            return word;
    }
}

static void append_word(struct pool *pool, struct shortened_name *each, struct str word)
{
    const char *old = *each->short_name;
    if (!word.size)
        return;
    *each->short_name = text_format(pool, "%.*s%s%.*s]", (int)(strlen(old) - each->has_suffix), old,
                                    each->has_suffix ? " " : " [", (int)word.size, word.data);
    each->has_suffix = true;
}

typedef VEC(struct shortened_name) shortened_names;

/* Returns whether any two names share a short name. */
static bool group_namesakes(struct pool *scratch, shortened_names names)
{
    struct map groups = {0};
    bool any_differ = false;
    VEC_EACH (each, names) {
        struct map_slot *slot = map_claim(scratch, &groups, hash_text(*each->short_name, 0));
        if (!slot->value) {
            struct namesakes *group = NEW(scratch, struct namesakes);
            *group = (struct namesakes){each->name, strlen(each->name), false};
            slot->pointer = group;
        }
        struct namesakes *group = each->group = slot->pointer;
        size_t common = 0;
        while (common < group->common_bytes && each->name[common] == group->first_name[common])
            common++;
        group->common_bytes = common;
        group->differ |= !text_is(each->name, group->first_name);
        any_differ |= group->differ;
    }
    return any_differ;
}

void short_names_assign(struct pool *pool, void *rows, size_t count, struct name_members members)
{
    struct pool *scratch = pool_new(pool);
    shortened_names names = {0};
    bool any_shortened = false;
    for (size_t i = 0; i < count; i++) {
        char *row = (char *)rows + i * members.row_size;
        const char *name = *(const char **)(row + members.name_offset);
        const char **short_name = (const char **)(row + members.short_name_offset);
        *short_name = kernel_short_name(pool, name);
        any_shortened |= *short_name != name;
        VEC_PUSH(scratch, names, (struct shortened_name){.name = name, .short_name = short_name});
    }
    for (int round = 0; any_shortened && round <= MAX_ROUNDS && group_namesakes(scratch, names); round++)
        VEC_EACH (each, names) {
            if (!each->group->differ || *each->short_name == each->name)
                continue;
            append_word(pool, each,
                        round < MAX_ROUNDS
                            ? word_at(each->name, each->group->common_bytes)
                            : str_of(text_format(scratch, "#%06x", (unsigned)hash_text(each->name, 0) >> 8)));
        }
    pool_free(scratch);
}
