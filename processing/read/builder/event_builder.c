#include "processing/read/builder/event_builder.h"

#include <math.h>

#include "processing/base/json_writer.h"
#include "processing/base/sort.h"
#include "processing/model/counters.h"
#include "processing/model/finish/finish.h"
#include "processing/model/track_builder.h"
#include "processing/read/builder/argument_store.h"
#include "processing/semantics/classify/argument_keys.h"

enum { PS_PER_NS = 1000, ORIGIN_SAMPLES = 1024, MAX_TRACKS = 1 << 20, FREE_TEXT_MIB = 128, MAX_TEXT_RATIO = 1000 };

/* An event, or a sample if it has no label. */
struct pending_event {
    struct track *track;
    const struct label *label;
    int64_t start_ns;
    union {
        int64_t end_ns;
        double value;
    };
    uint64_t tag, arguments;
};

struct pending_allocation {
    size_t number; /* of its event */
    struct counter_series *series;
    struct memory_event memory;
    double in_use_bytes;
};

struct pending_flow {
    size_t number; /* of its event */
    struct flow_point point;
};

struct stored_key {
    uint64_t position; /* in the store's texts */
    enum key key;
};

struct event_builder {
    struct host *host;
    struct pool *scratch;
    struct argument_store *store;
    struct map processes, tracks, keys, values, labels, numbered_processes;
    wide_t text_bytes_left;
    VEC(struct pending_event) events;
    VEC(struct pending_allocation) allocations;
    VEC(struct pending_flow) flows;
    struct counter_set allocators;

    /* The arguments of the next event. Those with a known key are kept as plain text too. */
    uint64_t list_start, key_bits;
    struct buffer known_texts;
    struct {
        size_t from, size;
    } known[KEY_OTHER];
};

struct event_builder *event_builder_new(struct host *host, struct pool *scratch, const struct reader *reader,
                                        size_t file_bytes)
{
    struct event_builder *builder = NEW(scratch, struct event_builder);
    builder->host = host;
    builder->scratch = builder->allocators.pool = builder->known_texts.pool = scratch;
    builder->text_bytes_left = ((wide_t)FREE_TEXT_MIB << 20) + (wide_t)file_bytes * MAX_TEXT_RATIO;
    host->reader = reader;
    host->reader_data = builder->store = argument_store_new(host->pool);
    builder->list_start = builder->store->lists.size;
    return builder;
}

static uint64_t hash_charged(struct event_builder *builder, struct str text, uint64_t seed)
{
    if ((builder->text_bytes_left -= text.size) < 0)
        fail(ERR_LIMIT, "the names and arguments of its events pass the limit of %d MiB plus %d times its size",
             FREE_TEXT_MIB, MAX_TEXT_RATIO);
    return hash_bytes(text.data, text.size, seed);
}

struct process *event_builder_process(struct event_builder *builder, uint64_t key, struct str name, bool is_device)
{
    struct map_slot *slot = map_claim(builder->scratch, &builder->processes, hash_pair(key, is_device));
    if (!slot->pointer) {
        slot->pointer = host_add_process(builder->host, name);
        if (is_device)
            process_set_is_device(slot->pointer, true);
    }
    return slot->pointer;
}

struct track *event_builder_track(struct event_builder *builder, struct process *process, uint64_t key, struct str name,
                                  enum role role)
{
    key = hash_pair(hash_pair(key, role), process->number);
    struct map_slot *slot = map_claim(builder->scratch, &builder->tracks, key);
    if (!slot->pointer && builder->tracks.count > MAX_TRACKS)
        fail(ERR_LIMIT, "it has more than %d tracks", MAX_TRACKS);
    if (!slot->pointer)
        slot->pointer = host_add_track(builder->host, process, name, role);
    return slot->pointer;
}

static const struct stored_key *find_key(struct event_builder *builder, const char *name)
{
    struct map_slot *slot = map_claim(builder->scratch, &builder->keys, hash_charged(builder, str_of(name), 0));
    if (!slot->pointer) {
        struct stored_key *key = slot->pointer = NEW(builder->scratch, struct stored_key);
        *key = (struct stored_key){builder->store->texts.size, classify_key(str_of(name))};
        buffer_add_clean(&builder->store->texts, str_of(name));
        buffer_add_char(&builder->store->texts, '\0');
    }
    return slot->pointer;
}

static void keep_known(struct event_builder *builder, enum key key, struct str text)
{
    if (key == KEY_OTHER || builder->key_bits & KEY_BIT(key))
        return;
    builder->key_bits |= KEY_BIT(key);
    builder->known[key].from = builder->known_texts.size;
    builder->known[key].size = text.size;
    buffer_add(&builder->known_texts, text);
}

static struct str known_text(const struct event_builder *builder, unsigned key)
{
    if (!(builder->key_bits & KEY_BIT(key)))
        return str_of("");
    return (struct str){builder->known_texts.data + builder->known[key].from, builder->known[key].size};
}

static double known_number(const struct event_builder *builder, enum key key)
{
    wide_t value;
    return decimal_parse(known_text(builder, key), 0, &value) ? (double)value : NAN;
}

void event_builder_add_integer(struct event_builder *builder, const char *key, int64_t value)
{
    const struct stored_key *stored = find_key(builder, key);
    argument_store_add_integer(builder->store, stored->position, value);
    char digits[DECIMAL_MAX_BYTES];
    if (stored->key != KEY_OTHER)
        keep_known(builder, stored->key, str_between(digits, decimal_write(digits, value)));
}

static void add_value(struct event_builder *builder, const char *key, struct str text, bool is_json)
{
    const struct stored_key *stored = find_key(builder, key);
    struct buffer *texts = &builder->store->texts;
    struct map_slot *slot = map_claim(builder->scratch, &builder->values, hash_charged(builder, text, is_json));
    if (!slot->value) {
        slot->value = 1 + texts->size;
        (is_json ? buffer_add : json_quote)(texts, text);
        buffer_add_char(texts, '\0');
    }
    argument_store_add_json(builder->store, stored->position, slot->value - 1);
    keep_known(builder, stored->key, is_json && str_is(text, "null") ? str_of("") : text);
}

void event_builder_add_text(struct event_builder *builder, const char *key, struct str text)
{
    add_value(builder, key, text, false);
}

void event_builder_add_json(struct event_builder *builder, const char *key, struct str json)
{
    add_value(builder, key, json, true);
}

int64_t event_builder_unique_id(struct event_builder *builder, uint64_t process_key, uint32_t id)
{
    return (int64_t)(map_number(builder->scratch, &builder->numbered_processes, process_key) << 32 | id);
}

uint64_t event_builder_take_arguments(struct event_builder *builder)
{
    struct buffer *lists = &builder->store->lists;
    uint64_t position = lists->size > builder->list_start ? builder->list_start : NO_ARGUMENTS;
    if (position != NO_ARGUMENTS)
        buffer_add_char(lists, 0);
    builder->list_start = lists->size;
    builder->key_bits = builder->known_texts.size = 0;
    return position;
}

static const struct label *find_label(struct event_builder *builder, struct str name, struct str category,
                                      enum role role)
{
    uint64_t fact_bits = builder->key_bits & LABEL_KEYS ? builder->key_bits & (KEY_BIT(FACT_COUNT) - 1) : 0;
    uint64_t correlation_bit = builder->key_bits & KEY_BIT(KEY_CORRELATION);
    uint64_t hash = hash_pair(role, fact_bits | correlation_bit);
    hash = hash_charged(builder, name, hash_charged(builder, category, hash));
    for (uint64_t left = fact_bits; left; left &= left - 1)
        hash = hash_charged(builder, known_text(builder, (unsigned)__builtin_ctzll(left)), hash);
    struct map_slot *slot = map_claim(builder->scratch, &builder->labels, hash);
    if (!slot->pointer) {
        struct label_draft draft = {.name = name, .category = category};
        for (unsigned fact = 0; fact < FACT_COUNT; fact++)
            draft.facts[fact] = fact_bits & KEY_BIT(fact) ? known_text(builder, fact) : str_of("");
        slot->pointer = (void *)label_classify(builder->host->labels, &draft, role, correlation_bit != 0);
    }
    return slot->pointer;
}

static uint64_t find_tag(const struct event_builder *builder)
{
    wide_t id;
    enum key key = builder->key_bits & KEY_BIT(KEY_CORRELATION) ? KEY_CORRELATION : KEY_SEQUENCE;
    return decimal_parse(known_text(builder, key), 0, &id) && id >= 0 && id < INT64_MAX ? (uint64_t)id + 1 : 0;
}

static void add_allocation(struct event_builder *builder, const struct track *track, const struct label *label)
{
    wide_t address;
    struct memory_arguments arguments = {
        .allocated_bytes = known_number(builder, KEY_BYTES_IN_USE),
        .reserved_bytes = known_number(builder, KEY_BYTES_RESERVED),
        .bytes = known_number(builder, KEY_BYTES_CHANGED),
        .fragmentation = NAN,
        .address = decimal_parse(known_text(builder, KEY_ADDRESS), 0, &address) ? (uint64_t)address : NO_ADDRESS,
    };
    struct pending_allocation allocation = {.number = builder->events.count};
    if (!memory_event_make(label, arguments, &allocation.memory, &allocation.in_use_bytes))
        return;
    struct str type = known_text(builder, KEY_ALLOCATOR_TYPE), id = known_text(builder, KEY_ALLOCATOR);
    uint64_t key = hash_bytes(id.data, id.size, hash_bytes(type.data, type.size, track->process->number));
    struct map_slot *slot = map_claim(builder->scratch, &builder->allocators.by_key, key);
    if (!slot->pointer) {
        struct buffer name = {.pool = builder->scratch};
        allocator_add_name(&name, type, id);
        const char *clean = text_clean(builder->scratch, buffer_str(&name));
        slot->pointer =
            counter_add_series(&builder->allocators, track->process, allocator_track_name(builder->scratch, clean));
    }
    allocation.series = slot->pointer;
    VEC_PUSH(builder->scratch, builder->allocations, allocation);
}

size_t event_builder_add_event(struct event_builder *builder, struct track *track, struct str name, struct str category,
                               int64_t start_ns, int64_t end_ns)
{
    struct pending_event event = {.track = track,
                                  .label = find_label(builder, name, category, track->role),
                                  .start_ns = start_ns,
                                  .end_ns = end_ns,
                                  .tag = find_tag(builder)};
    if (event.label->kind == KIND_ALLOCATION)
        add_allocation(builder, track, event.label);
    if (event.label->flags & LABEL_REPAIRED)
        diagnose(&builder->host->diagnostics, DIAG_REPAIRED, 1, NO_OFFSET);
    event.arguments = event_builder_take_arguments(builder);
    VEC_PUSH(builder->scratch, builder->events, event);
    return builder->events.count - 1;
}

void event_builder_end_event(struct event_builder *builder, size_t number, int64_t end_ns, uint64_t arguments)
{
    struct pending_event *event = &builder->events.items[number];
    event->end_ns = end_ns;
    if (arguments == NO_ARGUMENTS)
        return;
    argument_store_add_list(builder->store, arguments);
    argument_store_add_list(builder->store, event->arguments);
    event->arguments = event_builder_take_arguments(builder);
}

void event_builder_add_sample(struct event_builder *builder, struct track *counter, int64_t time_ns, double value)
{
    if (isfinite(value))
        VEC_PUSH(builder->scratch, builder->events,
                 (struct pending_event){.track = counter, .start_ns = time_ns, .value = value});
    else
        diagnose(&builder->host->diagnostics, DIAG_UNSUPPORTED_EVENTS, 1, NO_OFFSET);
}

void event_builder_add_flow(struct event_builder *builder, size_t number, uint64_t id, bool is_source, bool is_sink)
{
    VEC_PUSH(builder->scratch, builder->flows,
             (struct pending_flow){number, {.id = id, .is_source = is_source, .is_sink = is_sink}});
}

size_t event_builder_count(const struct event_builder *builder)
{
    return builder->events.count;
}

static int compare_processes(const void *left, const void *right)
{
    const struct process *a = *(struct process *const *)left, *b = *(struct process *const *)right;
    int order =
        a->is_device != b->is_device ? COMPARE(a->is_device, b->is_device) : text_compare_natural(a->name, b->name);
    return order ? order : COMPARE(a->number, b->number);
}

static int compare_tracks(const void *left, const void *right)
{
    const struct track *a = *(struct track *const *)left, *b = *(struct track *const *)right;
    int order = COMPARE(a->process->number, b->process->number);
    order = order ? order : COMPARE(a->role, b->role);
    order = order ? order : COMPARE(a->sort_index, b->sort_index);
    order = order ? order : text_compare_natural(a->name, b->name);
    return order ? order : COMPARE(a->number, b->number);
}

static void order_tracks(struct host *host)
{
    VEC_SORT(host->processes, compare_processes);
    for (uint32_t i = 0; i < host->processes.count; i++)
        host->processes.items[i]->number = i;
    VEC_SORT(host->tracks, compare_tracks);
    for (uint32_t i = 0; i < host->tracks.count; i++)
        host->tracks.items[i]->number = i;
}

/* Chooses as time 0 the median of evenly spaced events, so that a few wild times cannot push the rest out of range. */
static int64_t find_origin_ns(const struct event_builder *builder)
{
    int64_t times_ns[ORIGIN_SAMPLES];
    size_t count = 0;
    for (size_t i = 0; i < builder->events.count; i += builder->events.count / ORIGIN_SAMPLES + 1)
        times_ns[count++] = builder->events.items[i].start_ns;
    return count ? quantile(times_ns, count, 0.5) : 0;
}

struct event_placement {
    struct event_builder *builder;
    int64_t origin_ns, last_ps;
    size_t *next_rows; /* by track */
    VEC(struct far_event) far;
};

/* Returns whether a time lies within the range of a track. */
static bool convert_time(const struct event_placement *placement, int64_t time_ns, int64_t *time_ps)
{
    wide_t wide_ps = ((wide_t)time_ns - placement->origin_ns) * PS_PER_NS;
    *time_ps = (int64_t)wide_ps;
    return wide_ps > -TIME_LIMIT_PS && wide_ps < TIME_LIMIT_PS;
}

/* Gives each track its rows, and finds the time at which unfinished spans end. */
static void allocate_tracks(struct event_placement *placement)
{
    struct event_builder *builder = placement->builder;
    VEC_EACH (event, builder->events) {
        int64_t time_ps;
        placement->next_rows[event->track->number]++;
        if (convert_time(placement, event->label ? MAX(event->start_ns, event->end_ns) : event->start_ns, &time_ps))
            placement->last_ps = MAX(placement->last_ps, time_ps);
    }
    VEC_EACH (each, builder->host->tracks) {
        size_t *count = &placement->next_rows[(*each)->number];
        track_allocate(*each, *count, (*each)->role == ROLE_COUNTER ? 0 : TRACK_FILE_OFFSETS | TRACK_TAGS);
        *count = 0;
    }
}

static void place_span(struct event_placement *placement, const struct pending_event *event, size_t row)
{
    struct host *host = placement->builder->host;
    struct track *track = event->track;
    const struct label *label = event->label;
    int64_t start_ps;
    bool is_near = convert_time(placement, event->start_ns, &start_ps);
    wide_t duration_ps = ((wide_t)event->end_ns - event->start_ns) * PS_PER_NS;
    if (event->end_ns == END_UNKNOWN) {
        struct label_draft draft = label_to_draft(label);
        draft.flags |= LABEL_UNFINISHED;
        label = label_intern(host->labels, &draft);
        duration_ps = is_near ? placement->last_ps - start_ps : 0;
        diagnose(&host->diagnostics, DIAG_UNFINISHED_SPANS, 1, NO_OFFSET);
    } else if (duration_ps < 0) {
        duration_ps = 0;
        diagnose(&host->diagnostics, DIAG_NEGATIVE_DURATION, 1, NO_OFFSET);
    }
    if (!is_near || duration_ps >= TIME_LIMIT_PS) {
        track_discard_row(track, row);
        VEC_PUSH(placement->builder->scratch, placement->far,
                 (struct far_event){event->arguments, label->id, (int64_t)MIN(duration_ps, TIME_LIMIT_PS), NULL,
                                    track->process});
        return;
    }
    track_set_span(track, row, label->id, start_ps, (int64_t)duration_ps);
    track_set_file_offset(track, row, event->arguments);
    if (event->tag)
        track_set_tag(track, row, event->tag);
}

static void place_sample(const struct event_placement *placement, const struct pending_event *sample, size_t row)
{
    int64_t time_ps;
    if (convert_time(placement, sample->start_ns, &time_ps)) {
        track_set_sample(sample->track, row, time_ps, sample->value);
    } else {
        track_discard_row(sample->track, row);
        diagnose(&placement->builder->host->diagnostics, DIAG_UNTIMED_EVENTS, 1, NO_OFFSET);
    }
}

/* `rows` has the row of each event. */
static void place_flows_and_allocations(struct event_builder *builder, const uint32_t *rows)
{
    VEC_EACH (flow, builder->flows) {
        const struct track *track = flow->point.track = builder->events.items[flow->number].track;
        flow->point.time_ps = track->columns.starts[rows[flow->number]];
        if (!track_row_is_discarded(track, rows[flow->number]))
            VEC_PUSH(builder->host->pool, builder->host->flow_points, flow->point);
    }
    VEC_EACH (allocation, builder->allocations) {
        const struct track *track = builder->events.items[allocation->number].track;
        size_t row = rows[allocation->number];
        if (track_row_is_discarded(track, row))
            continue;
        uint32_t id = counter_intern_event(allocation->series, &allocation->memory, allocation->in_use_bytes);
        counter_add_memory(allocation->series,
                           (struct memory_sample){track->columns.starts[row], sample_origin_at(track, row), id});
    }
    struct counter_set *sets[] = {&builder->allocators};
    counters_to_tracks(builder->host, sets, 1);
}

void event_builder_finish(struct event_builder *builder, wide_t epoch_ns)
{
    struct host *host = builder->host;
    order_tracks(host);
    struct event_placement placement = {.builder = builder,
                                        .origin_ns = find_origin_ns(builder),
                                        .next_rows = NEW_ARRAY(builder->scratch, size_t, host->tracks.count)};
    host->origin_ps = (epoch_ns + placement.origin_ns) * PS_PER_NS;
    allocate_tracks(&placement);
    uint32_t *rows = NEW_ARRAY(builder->scratch, uint32_t, builder->events.count);
    for (size_t i = 0; i < builder->events.count; i++) {
        const struct pending_event *event = &builder->events.items[i];
        rows[i] = (uint32_t)placement.next_rows[event->track->number]++;
        if (event->label)
            place_span(&placement, event, rows[i]);
        else
            place_sample(&placement, event, rows[i]);
    }
    place_flows_and_allocations(builder, rows);
    pool_release(builder->scratch, builder->events.items);
    host_finish(host, placement.far.items, placement.far.count);
    /* These diagnostics give the offsets of their events, which here are positions in the store and not in the file. */
    static const enum diagnostic_code at_events[] = {DIAG_OUTLIERS, DIAG_FAR_OUTLIERS, DIAG_LATE_END,
                                                     DIAG_DROPPED_EVENTS};
    for (size_t i = 0; i < COUNT_OF(at_events); i++)
        host->diagnostics.by_code[at_events[i]].offset_count = 0;
}
