#include "processing/read/xplane/leading_fields.h"

#include "processing/base/system.h"

enum {
    GROUP_EVENTS = 4, /* that are read at a time; each place in the group has a checksum of its own */
    PREFIX_BYTES = 2, /* a short event's tag and length */
    PREFETCH_BYTES = 1024,
};

#define LOW_BITS (CONTINUATION_BITS >> 7)

/* This stands in for an event near the end of its line, because the bytes beyond a line may yet be written. */
static const uint8_t no_event[PREFIX_BYTES + MAX_LEADING_BYTES];

/* How the offsets of a block are written. */
struct offset_form {
    size_t bytes;
    uint64_t mask, continuation_bits; /* of the first eight bytes */
    uint64_t ninth_mask;              /* the value bits of a ninth byte, or 0 */
};

/* The bytes of a word up to the first that has a bit in `stops`, or all of them. */
HOT_INLINE uint64_t bytes_through(uint64_t stops)
{
    return stops ^ (stops - 1);
}

HOT_INLINE size_t bytes_in(uint64_t mask)
{
    return (mask & LOW_BITS) * LOW_BITS >> 56;
}

HOT_INLINE uint64_t id_mask_of(const uint8_t *body)
{
    return bytes_through((~load_word(body + 1) & 0x8080) | 0x800000);
}

HOT_INLINE struct offset_form offset_form_of(const uint8_t *body)
{
    uint64_t stops = ~load_word(body + 2 + bytes_in(id_mask_of(body))) & CONTINUATION_BITS, mask = bytes_through(stops);
    return stops ? (struct offset_form){bytes_in(mask), mask, mask >> 8 & CONTINUATION_BITS, 0}
                 : (struct offset_form){9, mask, CONTINUATION_BITS, 0x7f};
}

HOT_INLINE uint32_t fold_checksums(const uint64_t *sums)
{
    uint64_t sum = sums[0] + 3 * sums[1] + 7 * sums[2] + 11 * sums[3];
    return (uint32_t)((sum ^ sum >> BLOCK_CHECKSUM_BITS ^ sum >> 2 * BLOCK_CHECKSUM_BITS) %
                      (1U << BLOCK_CHECKSUM_BITS));
}

/* Loops run to this count, because clang 14 miscompiles one that ends on `i % GROUP_EVENTS`. */
HOT_INLINE size_t in_whole_groups(size_t count)
{
    return (count + GROUP_EVENTS - 1) / GROUP_EVENTS * GROUP_EVENTS;
}

/* Finds the events of any block. `prefixes` receives where each would begin if it were short. A last group that is not
 * full is filled with `no_event`. */
static void find_events(struct leading_fields *fields, struct wire in, const uint8_t **prefixes)
{
    size_t i = 0;
    for (fields->bounds[0] = in.at; i < fields->count; fields->bounds[++i] = in.at) {
        const uint8_t *event_start, *body = in.at + PREFIX_BYTES;
        if (in.end - in.at > PREFIX_BYTES + 127 && in.at[0] == LINE_EVENT && in.at[1] < 0x80)
            in.at = body + in.at[1];
        else
            body = next_event(&in, &event_start).at;
        prefixes[i] = in.end - body < MAX_LEADING_BYTES ? no_event : body - PREFIX_BYTES;
    }
    for (; i < in_whole_groups(fields->count); fields->bounds[++i] = in.at)
        prefixes[i] = no_event;
}

void leading_fields_read_portably(struct leading_fields *fields, const struct xline *line, size_t number)
{
    const uint8_t *prefixes[BLOCK_EVENTS] = {no_event};
    fields->count = MIN(BLOCK_EVENTS, line->count - number * BLOCK_EVENTS);
    find_events(fields, xline_from_block(line, number), prefixes);
    struct offset_form form = offset_form_of(prefixes[0] + PREFIX_BYTES);
    uint64_t sums[GROUP_EVENTS] = {0};
    fields->with_rest = fields->misread = 0;
    for (size_t i = 0, count = in_whole_groups(fields->count); i < count; i++) {
        const uint8_t *body = prefixes[i] + PREFIX_BYTES;
        uint64_t id_mask = id_mask_of(body), id = load_word(body + 1) & id_mask;
        const uint8_t *offset_at = body + 2 + bytes_in(id_mask), *after = offset_at + form.bytes;
        uint64_t offset = load_word(offset_at) & form.mask, duration = load_word(after - 1) >> 16;
        uint64_t duration_mask = *after == EVENT_DURATION_PS ? bytes_through(~duration & CONTINUATION_BITS) : 0;
        uint64_t offset_ps = wire_join_septets(offset) | (after[-1] & form.ninth_mask) << 56;
        uint64_t start_ps = (uint64_t)line->start_ps + offset_ps;
        uint64_t end_ps = start_ps + wire_join_septets(duration & duration_mask);
        fields->ids[i] = wire_join_septets(id);
        fields->starts[i] = (int64_t)start_ps;
        fields->ends[i] = (int64_t)end_ps;
        sums[i % GROUP_EVENTS] = 5 * sums[i % GROUP_EVENTS] + offset_ps + end_ps + end_ps + fields->ids[i];
        if (!fields->checks)
            continue;
        bool is_right = body[0] == EVENT_METADATA_ID && id < 0x800000 && offset_at[-1] == EVENT_OFFSET_PS &&
                        (offset & CONTINUATION_BITS) == form.continuation_bits && after[-1] < 0x80 &&
                        duration_mask >> 48 == 0;
        fields->rest_bytes[i] =
            is_right ? fields->bounds[i + 1] - after - (int64_t)(duration_mask & 1) - (int64_t)bytes_in(duration_mask)
                     : -1;
        fields->with_rest |= (uint64_t)(i < fields->count && fields->rest_bytes[i] > 0) << i;
        fields->misread |= (uint64_t)(i < fields->count && fields->rest_bytes[i] < 0) << i;
    }
    fields->checksum = fold_checksums(sums);
}

#ifdef __x86_64__
#include <immintrin.h>

/* A word for each event of a group. */
typedef uint64_t word_vector __attribute__((vector_size(GROUP_EVENTS * sizeof(uint64_t)), aligned(1), may_alias));

struct word_pair {
    word_vector low, high;
};

/* The sixteen bytes at `offset` from each of four addresses. */
WITH_AVX2 HOT_INLINE struct word_pair load_pairs(const uint8_t *const *at, size_t offset)
{
    __m256i even = _mm256_loadu2_m128i((const void *)(at[2] + offset), (const void *)(at[0] + offset));
    __m256i odd = _mm256_loadu2_m128i((const void *)(at[3] + offset), (const void *)(at[1] + offset));
    return (struct word_pair){(word_vector)_mm256_unpacklo_epi64(even, odd),
                              (word_vector)_mm256_unpackhi_epi64(even, odd)};
}

/* The word that begins `bits` into each pair. Unlike the operators, these shifts allow a count of 64. */
WITH_AVX2 HOT_INLINE word_vector word_at_bit(struct word_pair pair, word_vector bits)
{
    return (word_vector)(_mm256_srlv_epi64((__m256i)pair.low, (__m256i)bits) |
                         _mm256_sllv_epi64((__m256i)pair.high, (__m256i)(64 - bits)));
}

/* Joins the septets of each half of a word. */
WITH_AVX2 HOT_INLINE word_vector join_halves(word_vector words)
{
    __m256i pairs = _mm256_maddubs_epi16(_mm256_set1_epi16((short)0x8001), (__m256i)(words & ~CONTINUATION_BITS));
    return (word_vector)_mm256_madd_epi16(pairs, _mm256_set1_epi32(0x40000001));
}

WITH_AVX2 HOT_INLINE word_vector join_septets(word_vector words)
{
    word_vector halves = join_halves(words);
    return (halves & UINT32_MAX) | halves >> 32 << 28;
}

/* Adds up the bytes of each word. */
WITH_AVX2 HOT_INLINE word_vector sum_bytes(word_vector words)
{
    return (word_vector)_mm256_sad_epu8((__m256i)words, _mm256_setzero_si256());
}

WITH_AVX2 HOT_INLINE uint64_t sign_bits(word_vector words)
{
    return (uint64_t)_mm256_movemask_pd((__m256d)words);
}

/* Steps over a group as if every event were short. */
HOT_INLINE const uint8_t *step_over_group(const uint8_t *at, const uint8_t **prefixes)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < GROUP_EVENTS; i++) {
        __builtin_prefetch(at + PREFETCH_BYTES);
        prefixes[i] = at;
        at += PREFIX_BYTES + (size_t)at[1];
    }
    return at;
}

/* The loop of leading_fields_read_portably(), with `head` for the word at the prefix and `tail` for the word at the
 * offset's last byte. Without `found`, it finds the events by itself, while the vector units work on the group before.
 * It then returns false unless they all were short events, and none near the end of the line. */
WITH_AVX2 HOT_INLINE bool read_groups(struct leading_fields *fields, struct wire in, const uint8_t *const *found,
                                      uint64_t line_ps, bool checks)
{
    struct offset_form form = offset_form_of((found ? found[0] : in.at) + PREFIX_BYTES);
    int64_t *starts = fields->starts, *ends = fields->ends;
    word_vector sums = {0}, unusual = {0};
    uint64_t without_rest = 0, misread = 0;
    for (size_t i = 0, count = fields->count; i < count; i += GROUP_EVENTS) {
        const uint8_t *stepped[GROUP_EVENTS], *const *prefixes = found ? found + i : stepped;
        if (!found)
            in.at = step_over_group(in.at, stepped);
        struct word_pair first = load_pairs(prefixes, 0), second = load_pairs(prefixes, 4 + form.bytes);
        word_vector head = first.low, stops = (~head >> 24 & 0x8080) | 0x800000, id_mask = stops ^ (stops - 1);
        word_vector id = head >> 24 & id_mask, extra_bits = sum_bytes(id_mask & 0x080800);
        word_vector offset = word_at_bit(first, 40 + extra_bits) & form.mask, tail = word_at_bit(second, extra_bits);
        stops = ~(tail >> 16) & CONTINUATION_BITS;
        word_vector duration_mask = (stops ^ (stops - 1)) & (word_vector)((tail & 0xff00) == EVENT_DURATION_PS << 8);
        word_vector offset_ps = join_septets(offset) | (tail & form.ninth_mask) << 56;
        word_vector start_ps = line_ps + offset_ps, end_ps = start_ps + join_septets(tail >> 16 & duration_mask);
        word_vector ids = join_halves(id);
        *(word_vector *)(fields->ids + i) = ids;
        *(word_vector *)(starts + i) = start_ps;
        *(word_vector *)(ends + i) = end_ps;
        sums += (sums << 2) + offset_ps + end_ps + end_ps + ids;
        unusual |= head ^ LINE_EVENT;
        if (!checks)
            continue;
        word_vector wrong = ((head & 0xff0000) ^ EVENT_METADATA_ID << 16) | (id & 0x800000) |
                            ((head >> extra_bits & 0xff00000000) ^ (uint64_t)EVENT_OFFSET_PS << 32) |
                            ((offset & CONTINUATION_BITS) ^ form.continuation_bits) | (tail & 0x80) |
                            duration_mask >> 48;
        word_vector sizes = found ? *(const word_vector *)(fields->bounds + i + 1) - *(const word_vector *)prefixes
                                  : (head >> 8 & 0xff) + PREFIX_BYTES;
        if (!found)
            *(word_vector *)(fields->bounds + i + 1) =
                (word_vector){(uintptr_t)prefixes[1], (uintptr_t)prefixes[2], (uintptr_t)prefixes[3], (uintptr_t)in.at};
        word_vector used =
            5 + form.bytes + (extra_bits >> 3) + (duration_mask & 1) + sum_bytes(duration_mask & LOW_BITS);
        word_vector rest_bytes = (sizes - used) | (word_vector)(wrong != 0);
        *(word_vector *)(fields->rest_bytes + i) = rest_bytes;
        without_rest |= sign_bits(rest_bytes - 1) << i;
        misread |= sign_bits(rest_bytes) << i;
    }
    uint64_t all = UINT64_MAX >> (BLOCK_EVENTS - fields->count);
    fields->with_rest = ~without_rest & all;
    fields->misread = misread & all;
    fields->checksum = fold_checksums((uint64_t[]){sums[0], sums[1], sums[2], sums[3]});
    return ((unusual[0] | unusual[1] | unusual[2] | unusual[3]) & 0x80ff) == 0 && in.end - in.at >= MAX_LEADING_BYTES;
}

/* Reads a whole block from `in` on the trust that its events are short. Returns whether they were. */
WITH_AVX2 static bool read_short_events(struct leading_fields *fields, const struct xline *line, struct wire in)
{
    fields->count = BLOCK_EVENTS;
    fields->bounds[0] = in.at;
    /* Whatever the bytes are, steps that trust them must stay within the file. */
    if (wire_of(line->plane->space->file).end - in.at <= BLOCK_EVENTS * (PREFIX_BYTES + UINT8_MAX))
        return false;
    return fields->checks ? read_groups(fields, in, NULL, (uint64_t)line->start_ps, true)
                          : read_groups(fields, in, NULL, (uint64_t)line->start_ps, false);
}

WITH_AVX2 static void read_with_avx2(struct leading_fields *fields, const struct xline *line, size_t number)
{
    struct wire in = xline_from_block(line, number);
    /* A tile jumps from block to block, so the start of this one may not have been fetched ahead. */
    for (size_t ahead = 64; ahead < PREFETCH_BYTES; ahead += 64)
        __builtin_prefetch(in.at + ahead);
    size_t count = MIN(BLOCK_EVENTS, line->count - number * BLOCK_EVENTS);
    if (count == BLOCK_EVENTS && read_short_events(fields, line, in))
        return;
    const uint8_t *found[BLOCK_EVENTS] = {no_event};
    fields->count = count;
    find_events(fields, in, found);
    read_groups(fields, in, found, (uint64_t)line->start_ps, true);
}
#endif

bool leading_fields_read_unscanned(struct leading_fields *fields, const struct xline *line)
{
#ifdef __x86_64__
    return system_has_avx2() && read_short_events(fields, line, line->unscanned);
#else
    (void)fields, (void)line;
    return false;
#endif
}

void leading_fields_read(struct leading_fields *fields, const struct xline *line, size_t number)
{
#ifdef __x86_64__
    if (system_has_avx2()) {
        read_with_avx2(fields, line, number);
        return;
    }
#endif
    leading_fields_read_portably(fields, line, number);
}
