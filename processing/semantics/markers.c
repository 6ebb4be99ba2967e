#include "processing/semantics/markers.h"

#include "processing/base/map.h"

const char *marker_check(const char *marker, enum error_code code, const char *where)
{
    if (marker && (strlen(marker) > MARKER_MAX_BYTES || !str_is_clean(str_of(marker))))
        fail(code, "%s takes at most %d bytes of UTF-8. Write * for a part of a long name", where, MARKER_MAX_BYTES);
    return marker;
}

struct markers markers_override(struct markers weaker, struct markers stronger)
{
    return (struct markers){stronger.step ? stronger.step : weaker.step, stronger.input ? stronger.input : weaker.input,
                            stronger.costs ? stronger.costs : weaker.costs,
                            stronger.batches ? stronger.batches : weaker.batches};
}

static const char *without_auto(const char *marker)
{
    return marker && *marker && !text_is(marker, MARKER_AUTO) ? marker : NULL;
}

struct markers markers_without_auto(struct markers markers)
{
    return (struct markers){without_auto(markers.step), without_auto(markers.input), markers.costs, markers.batches};
}

struct markers markers_copy(struct pool *pool, struct markers markers)
{
    return (struct markers){markers.step ? text_copy(pool, str_of(markers.step)) : NULL,
                            markers.input ? text_copy(pool, str_of(markers.input)) : NULL,
                            markers.costs ? text_copy(pool, str_of(markers.costs)) : NULL,
                            markers.batches ? text_copy(pool, str_of(markers.batches)) : NULL};
}

uint64_t markers_hash(struct markers markers)
{
    return (markers.step ? hash_text(markers.step, 1) : 0) ^ (markers.input ? hash_text(markers.input, 2) : 0) ^
           (markers.costs ? hash_text(markers.costs, 3) : 0) ^ (markers.batches ? hash_text(markers.batches, 4) : 0);
}

static struct str without_blanks(struct str text)
{
    while (text.size && text.data[0] == ' ')
        text = (struct str){text.data + 1, text.size - 1};
    while (text.size && text.data[text.size - 1] == ' ')
        text.size--;
    return text;
}

/* Each piece between two stars is taken at its first place in what is left of the name, so nothing is tried twice. */
static bool pattern_matches(struct str pattern, struct str name)
{
    const char *piece = pattern.data, *pattern_end = piece + pattern.size;
    const char *rest = name.data, *name_end = rest + name.size;
    for (bool is_first = true;; is_first = false) {
        const char *star = memchr(piece, '*', (size_t)(pattern_end - piece));
        size_t size = (size_t)((star ? star : pattern_end) - piece), rest_size = (size_t)(name_end - rest);
        if (size > rest_size)
            return false;
        if (!star)
            return (!is_first || size == rest_size) && memcmp(name_end - size, piece, size) == 0;
        rest = memmem(rest, is_first ? size : rest_size, piece, size);
        if (!rest)
            return false;
        rest += size;
        piece = star + 1;
    }
}

/* A Python frame is "$file.py:12 function" in JAX and "file.py(12): function" in PyTorch. */
static struct str frame_function(struct str frame)
{
    size_t start = frame.size;
    while (start && frame.data[start - 1] != ' ')
        start--;
    return (struct str){frame.data + start, frame.size - start};
}

bool marker_matches(const char *marker, struct str name, enum kind kind)
{
    if (!marker || !name.size)
        return false;
    name = without_blanks(name);
    for (size_t size; *(marker += strspn(marker, "| ")); marker += size) {
        size = strcspn(marker, "|");
        struct str pattern = without_blanks((struct str){marker, size});
        if (pattern_matches(pattern, name) || (kind == KIND_PYTHON && pattern_matches(pattern, frame_function(name))))
            return true;
    }
    return false;
}
