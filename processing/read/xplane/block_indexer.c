#include "processing/read/xplane/block_indexer.h"

#include "processing/base/system.h"
#include "processing/read/xplane/blocks.h"
#include "processing/read/xplane/labels.h"
#include "processing/read/xplane/samples.h"
#include "processing/read/xplane/stat_layouts.h"
#include "processing/semantics/classify/counter_samples.h"

enum { RECENT_LABELS = 1024 };

/* What is kept of a type whose events are simple: its label's id, with the label's traits in the upper half. */
#define NOT_SIMPLE ((uint64_t)1 << 31)

struct xevent {
    uint64_t metadata_id;
    int64_t offset_ps, duration_ps;
    bool is_aggregate;
    struct wire body;
    struct known_stats stats;
};

struct block_indexer {
    struct pool *scratch;
    struct map labels;
    struct recent_label {
        uint64_t metadata_id;
        const struct type_labels *table;
        const struct label *label;
    } recent[RECENT_LABELS]; /* a cache for the labels of events without facts of their own */
    struct stat_layouts layouts;
    struct recent_samples samples;

    /* Of the part. Tasks work on a copy, because parts share cache lines with those that other threads write. */
    struct xline_part part;
    bool holds_counters, has_simple_events;
    uint64_t label_keys, stopping_keys; /* the stats that can change a label, and that no simple event has */
    uint64_t duration_key;              /* the bit of the device's own duration, if the line keeps drifts */
    VEC(uint64_t) simple_labels;        /* by type; see NOT_SIMPLE */
    VEC(uint32_t) simple_types;         /* those that have a label there */

    /* Of the chunk. */
    struct buffer patches;
    struct counter_set *counters;

    /* Of the block. */
    struct leading_fields fields;
    struct event_block block;
    uint64_t keys;   /* of all its stats */
    uint32_t traits; /* may have those of an event's type although the event has a label of its own */
};

struct block_indexer *block_indexer_new(struct pool *scratch)
{
    struct block_indexer *indexer = NEW(scratch, struct block_indexer);
    indexer->scratch = indexer->patches.pool = scratch;
    indexer->fields.starts = indexer->block.starts;
    indexer->fields.ends = indexer->block.ends;
    indexer->fields.checks = true;
    return indexer;
}

/* Takes the fields in any order. */
static bool read_any_event(const struct xplane *plane, struct xevent *event, struct stat_places *places)
{
    struct wire in = event->body;
    *event = (struct xevent){.body = in, .stats = {in.at, places}};
    struct wire_field field;
    enum wire_result result;
    while ((result = wire_next(&in, &field)) == WIRE_OK) {
        if (field.tag == EVENT_STAT)
            note_stat(plane, event->body.at, field.body, places);
        else if (field.tag == EVENT_METADATA_ID)
            event->metadata_id = field.value;
        else if (field.tag == EVENT_DURATION_PS)
            event->duration_ps = (int64_t)field.value;
        else if (field.tag == EVENT_OFFSET_PS || field.tag == EVENT_OCCURRENCES) {
            event->is_aggregate = field.tag == EVENT_OCCURRENCES;
            event->offset_ps = (int64_t)field.value;
        }
    }
    return result == WIRE_END;
}

/* The place in the file of the event at a position in the block. `body` receives its body. */
static struct wire find_event(const struct block_indexer *indexer, size_t at, struct wire *body)
{
    struct wire in = {indexer->fields.bounds[at], indexer->part.line->body.end}, whole;
    *body = next_event(&in, &whole.at);
    whole.end = in.at;
    return whole;
}

/* Returns false if the event is damaged. The event's body may leave out its leading fields, and its stats may refer to
 * `spare`. */
HOT_INLINE bool read_event(struct block_indexer *indexer, size_t at, struct xevent *event, struct stat_places *spare)
{
    const struct leading_fields *fields = &indexer->fields;
    const struct xline *line = indexer->part.line;
    spare->present = spare->short_integers = 0;
    if (fields->rest_bytes[at] >= 0) {
        struct wire rest = leading_fields_rest(fields, at);
        uint64_t start_ps = (uint64_t)fields->starts[at];
        *event = (struct xevent){
            .metadata_id = fields->ids[at],
            .offset_ps = (int64_t)(start_ps - (uint64_t)line->start_ps),
            .duration_ps = (int64_t)((uint64_t)fields->ends[at] - start_ps),
            .body = rest,
            .stats = {rest.at, rest.at < rest.end ? stat_layouts_find(&indexer->layouts, rest) : spare}};
        if (event->stats.places)
            return true;
    }
    struct wire whole = find_event(indexer, at, &event->body);
    if (whole.at < whole.end && read_any_event(line->plane, event, spare))
        return true;
    const struct xspace *space = line->plane->space;
    diagnose_loss(&space->host->diagnostics, DIAG_DAMAGED, xspace_offset(space, whole.at),
                  (uint64_t)(whole.end - whole.at));
    return false;
}

HOT_INLINE const struct label *label_of_type(struct block_indexer *indexer, uint64_t metadata_id)
{
    const struct xline *line = indexer->part.line;
    const struct type_labels *table = line->type_labels;
    struct recent_label *recent = &indexer->recent[metadata_id % RECENT_LABELS];
    if (UNLIKELY(recent->table != table || recent->metadata_id != metadata_id)) {
        const struct label *label =
            xline_find_label(indexer->scratch, &indexer->labels, line, metadata_id, (struct known_stats){0});
        *recent = (struct recent_label){metadata_id, table, label};
        if (metadata_id < table->id_limit)
            __atomic_store_n(&table->by_id[metadata_id], label->id, __ATOMIC_RELAXED);
    }
    return recent->label;
}

/* Later events of this type have this label, unless they have one of the stopping keys. The id of a run is one of those
 * once the line has had an op, for which it is a tag. */
HOT_INLINE void allow_type(struct block_indexer *indexer, uint32_t metadata_id, const struct label *label)
{
    if (label->flags || !indexer->has_simple_events || indexer->simple_labels.items[metadata_id] != NOT_SIMPLE)
        return;
    indexer->simple_labels.items[metadata_id] = (uint64_t)label->traits << 32 | label->id;
    VEC_PUSH(indexer->scratch, indexer->simple_types, metadata_id);
    indexer->stopping_keys |= label->kind == KIND_OP ? KEY_BIT(KEY_RUN) : 0;
}

HOT_INLINE void keep_drift(struct block_indexer *indexer, size_t at, struct known_stats stats)
{
    int64_t drift_ps =
        drift_between(indexer->block.ends[at] - indexer->block.starts[at], known_integer(stats, KEY_DEVICE_DURATION));
    if (UNLIKELY(drift_ps)) {
        patch_add(&indexer->patches, at, PATCH_DRIFT, (uint64_t)drift_ps);
        indexer->part.drifted++;
    }
}

HOT_INLINE void keep_stats(struct block_indexer *indexer, size_t row, const struct label *label,
                           const struct xevent *event)
{
    struct known_stats stats = event->stats;
    const struct xline *line = indexer->part.line;
    int64_t start_ps = indexer->block.starts[row % BLOCK_EVENTS];
    enum key tag_key = known_has(stats, KEY_CORRELATION) || label->kind != KIND_OP ? KEY_CORRELATION : KEY_RUN;
    if (known_has(stats, tag_key)) {
        patch_add(&indexer->patches, row, PATCH_TAG, known_integer(stats, tag_key) + 1);
        indexer->part.has_tags = true;
    }
    indexer->keys |= stats.places->present;
    if (stats.places->present & indexer->duration_key)
        keep_drift(indexer, row % BLOCK_EVENTS, stats);
    if (label->kind == KIND_ALLOCATION && stats.places->present & MEMORY_KEYS)
        samples_add_memory(indexer->counters, &indexer->samples, line, row, start_ps, label, stats);
    if (UNLIKELY(indexer->holds_counters || stats.places->present & COUNTER_KEYS))
        samples_add_counters(indexer->counters, line, row, start_ps, label, event->body);
}

/* Raises the diagnostics for an unusual event and repairs it. Returns whether the event still belongs on its track. */
static bool handle_unusual_event(struct block_indexer *indexer, size_t at, struct xevent *event,
                                 const struct label *label, bool is_far)
{
    struct xline *line = indexer->part.line;
    struct diagnostics *diagnostics = &line->plane->space->host->diagnostics;
    uint64_t offset = xspace_offset(line->plane->space, find_event(indexer, at, &event->body).at);
    if (event->is_aggregate) {
        diagnose(diagnostics, DIAG_AGGREGATED_EVENTS, 1, offset);
        return false;
    }
    if (label->flags)
        diagnose(diagnostics, label->flags & LABEL_UNNAMED ? DIAG_UNNAMED_EVENTS : DIAG_REPAIRED, 1, offset);
    if (event->duration_ps < 0) {
        diagnose(diagnostics, DIAG_NEGATIVE_DURATION, 1, offset);
        event->duration_ps = 0;
    }
    if (!is_far && event->duration_ps < TIME_LIMIT_PS)
        return true;
    VEC_PUSH(indexer->scratch, indexer->part.far,
             (struct far_event){offset, label->id, MIN(event->duration_ps, TIME_LIMIT_PS), line, line->plane->process});
    return false;
}

/* Indexes an event however it is encoded. Returns whether it is on the track. */
HOT_INLINE bool index_event(struct block_indexer *indexer, size_t row)
{
    struct xline_part *part = &indexer->part;
    struct event_block *block = &indexer->block;
    size_t at = row % BLOCK_EVENTS;
    struct xevent event;
    struct stat_places spare;
    if (UNLIKELY(!read_event(indexer, at, &event, &spare)))
        return false;
    /* An allocation has a shape too, which is its own and not that of an op's inputs. */
    uint64_t ignored = known_has(event.stats, KEY_BYTES_IN_USE) ? KEY_BIT(FACT_TENSOR_SHAPES) : 0;
    bool has_own_label = event.stats.places->present & indexer->label_keys & ~ignored;
    const struct label *label =
        has_own_label ? xline_find_label(indexer->scratch, &indexer->labels, part->line, event.metadata_id, event.stats)
                      : label_of_type(indexer, event.metadata_id);
    wide_t wide_start_ps = part->line_ps + event.offset_ps;
    bool is_far = wide_start_ps <= -TIME_LIMIT_PS || wide_start_ps >= TIME_LIMIT_PS;
    if (UNLIKELY(is_far || event.is_aggregate || label->flags || (uint64_t)event.duration_ps >= TIME_LIMIT_PS) &&
        !handle_unusual_event(indexer, at, &event, label, is_far))
        return false;

    if (!has_own_label && event.metadata_id == indexer->fields.ids[at] &&
        event.metadata_id < part->line->type_labels->id_limit)
        allow_type(indexer, (uint32_t)event.metadata_id, label);
    else
        patch_add(&indexer->patches, at, PATCH_LABEL, label->id);
    int64_t start_ps = (int64_t)wide_start_ps, end_ps = start_ps + event.duration_ps;
    if (UNLIKELY(start_ps != block->starts[at] || end_ps != block->ends[at])) {
        patch_add(&indexer->patches, at, PATCH_START, (uint64_t)start_ps);
        patch_add(&indexer->patches, at, PATCH_DURATION, (uint64_t)event.duration_ps);
        block->starts[at] = start_ps;
        block->ends[at] = end_ps;
    }
    if (part->lanes && block->labels[at] != label->id)
        lanes_builder_note_label(part->lanes, label->id);
    block->labels[at] = label->id;
    part->stats.traits |= label->traits;
    indexer->traits |= label->traits;
    keep_stats(indexer, row, label, &event);
    return true;
}

/* The sign bit says whether the id or the time of an event keeps it from being simple. */
HOT_INLINE uint64_t range_signs(const struct leading_fields *fields, const int64_t *starts, size_t at, uint64_t id_mask)
{
    return (id_mask - fields->ids[at]) | (TIME_LIMIT_PS - 1 - (uint64_t)starts[at]) |
           (TIME_LIMIT_PS - 1 + (uint64_t)starts[at]);
}

/* Indexes the simple events of the block, and returns a bit for each of the others. */
HOT_INLINE uint64_t index_simple_events(struct block_indexer *restrict indexer)
{
    const struct leading_fields *fields = &indexer->fields;
    struct event_block *block = &indexer->block;
    const struct xline *line = indexer->part.line;
    const uint64_t *restrict simple_labels = indexer->simple_labels.items;
    uint64_t id_mask = line->type_labels->id_limit - 1, signs = 0, others = fields->misread;
    size_t count = fields->count;
    uint64_t all_labels = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < BLOCK_EVENTS; i++) {
        uint64_t label = simple_labels[fields->ids[i] & id_mask];
        block->labels[i] = (uint32_t)label;
        all_labels |= label;
    }
    indexer->traits = (uint32_t)(all_labels >> 32);
    for (size_t i = 0; i < BLOCK_EVENTS; i++)
        signs |= range_signs(fields, block->starts, i, id_mask);
    if (signs >> 63 || all_labels & NOT_SIMPLE)
        for (size_t i = 0; i < count; i++)
            others |= (range_signs(fields, block->starts, i, id_mask) >> 63 | block->labels[i] >> 31) << i;

    uint64_t stopping_keys = indexer->stopping_keys;
    uint64_t keys = 0, duration_key = indexer->duration_key;
    for (uint64_t left = fields->with_rest & ~others; left; left &= left - 1) {
        size_t at = (size_t)__builtin_ctzll(left);
        struct wire rest = leading_fields_rest(fields, at);
        const struct stat_places *places = stat_layouts_find(&indexer->layouts, rest);
        uint64_t present = places ? places->present : stopping_keys;
        keys |= present;
        if (present & stopping_keys)
            others |= left & -left;
        else if (present & duration_key)
            keep_drift(indexer, at, (struct known_stats){rest.at, places});
    }
    indexer->keys = keys;
    return others;
}

/* The span and the order of a block, without its traits. A block with a discarded event must be given as unsorted. */
HOT_INLINE struct track_stats block_stats(const struct event_block *block, size_t count, bool is_unsorted)
{
    const int64_t *starts = block->starts, *ends = block->ends;
    int64_t first_ps = starts[0], last_ps = ends[0];
    uint64_t signs = 0;
    for (size_t i = 1; i < count; i++) {
        last_ps = MAX(last_ps, ends[i]);
        signs |= (uint64_t)starts[i] - (uint64_t)starts[i - 1] - (uint64_t)(ends[i] > ends[i - 1]);
    }
    bool unsorted = is_unsorted || signs >> 63;
    for (size_t i = 1; unsorted && i < count; i++)
        first_ps = MIN(first_ps, starts[i]);
    return (struct track_stats){first_ps, last_ps, 0, unsorted};
}

/* Indexes the block whose leading fields have been read. */
HOT_INLINE void index_block(struct block_indexer *indexer, size_t number)
{
    struct xline_part *part = &indexer->part;
    struct event_block *block = &indexer->block;
    struct xblock *kept = &part->line->blocks.items[number];
    kept->patches_at = (uint32_t)indexer->patches.size;
    for (uint64_t others = index_simple_events(indexer); others; others &= others - 1) {
        size_t at = (size_t)__builtin_ctzll(others);
        if (index_event(indexer, number * BLOCK_EVENTS + at))
            continue;
        patch_add(&indexer->patches, at, PATCH_START, START_DISCARDED);
        block->starts[at] = START_DISCARDED;
        block->ends[at] = INT64_MIN;
        part->stats.unsorted = true;
    }
    kept->has_links = (indexer->keys & LINK_KEYS) != 0;
    kept->checksum = indexer->fields.checksum;

    size_t count = indexer->fields.count;
    struct track_stats stats = count == BLOCK_EVENTS ? block_stats(block, BLOCK_EVENTS, part->stats.unsorted)
                                                     : block_stats(block, count, part->stats.unsorted);
    struct interval first = {block->starts[0], block->ends[0]};
    if (number == part->first_block)
        part->first = first;
    else
        stats.unsorted |= !follows_in_order(part->last, first);
    part->last = (struct interval){block->starts[count - 1], block->ends[count - 1]};
    part->index->first_starts[number] = first.start_ps;
    part->index->latest_ends[number] = stats.last_ps;
    part->index->traits[number] = indexer->traits;
    track_stats_add(&part->stats, stats);
    if (part->lanes && !part->stats.unsorted)
        lanes_builder_add(part->lanes, block, count);
}

static void index_block_portably(struct block_indexer *indexer, size_t number)
{
    index_block(indexer, number);
}

WITH_AVX2 static void index_block_with_avx2(struct block_indexer *indexer, size_t number)
{
    index_block(indexer, number);
}

struct leading_fields *block_indexer_fields(struct block_indexer *indexer)
{
    return &indexer->fields;
}

void block_indexer_add_block(struct block_indexer *indexer, size_t number)
{
    if (number % CHUNK_BLOCKS == 0) {
        indexer->patches.size = 0;
        indexer->counters = NEW(indexer->scratch, struct counter_set);
        indexer->counters->pool = indexer->scratch;
        VEC_PUSH(indexer->scratch, indexer->part.counters, indexer->counters);
    }
    (system_has_avx2() ? index_block_with_avx2 : index_block_portably)(indexer, number);
}

struct str block_indexer_patches(const struct block_indexer *indexer)
{
    return (struct str){indexer->patches.data, indexer->patches.size};
}

struct xline_part block_indexer_end(const struct block_indexer *indexer)
{
    return indexer->part;
}

void block_indexer_begin(struct block_indexer *indexer, const struct xline_part *part)
{
    const struct xline *line = part->line;
    indexer->part = *part;
    indexer->part.stats = TRACK_STATS_EMPTY;
    stat_layouts_set_plane(&indexer->layouts, line->plane);
    indexer->holds_counters = classify_is_counter_line(line->track->name);
    /* With the line this near, no offset can wrap around to a time that looks valid. */
    indexer->has_simple_events =
        part->line_ps > -4 * TIME_LIMIT_PS && part->line_ps < 4 * TIME_LIMIT_PS && !indexer->holds_counters;
    indexer->label_keys = xline_label_keys(line);
    indexer->stopping_keys = indexer->label_keys | COUNTER_KEYS | MEMORY_KEYS;
    indexer->duration_key = line->track->role == ROLE_OPS ? KEY_BIT(KEY_DEVICE_DURATION) : 0;
    VEC_EACH (type, indexer->simple_types)
        indexer->simple_labels.items[*type] = NOT_SIMPLE;
    indexer->simple_types.count = 0;
    VEC_RESERVE(indexer->scratch, indexer->simple_labels, line->type_labels->id_limit);
    while (indexer->simple_labels.count < line->type_labels->id_limit)
        indexer->simple_labels.items[indexer->simple_labels.count++] = NOT_SIMPLE;
}
