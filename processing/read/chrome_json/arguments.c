#include "processing/read/chrome_json/arguments.h"

#include "processing/model/counters.h"
#include "processing/model/cursor.h"
#include "processing/model/track_builder.h"
#include "processing/semantics/classify/counter_samples.h"

struct json_argument_visitor {
    struct buffer key, value;
    struct map hidden; /* the hashes of the keys to skip */
    argument_fn *visit;
    void *context;
};

static struct json_items arguments_at(struct text_store *store, uint64_t offset, struct buffer *text)
{
    struct json_event event;
    if (!text_store_read_event(store, offset, text, &event) || event_field(&event, FIELD_ARGS).type != TOKEN_OBJECT)
        return (struct json_items){0};
    return items_of(event.scanner, event.fields[FIELD_ARGS]);
}

static void visit_arguments(struct json_argument_visitor *visit, struct json_items args)
{
    while (items_take(&args)) {
        if (visit->hidden.count && map_get(&visit->hidden, hash_token_text(args.key.text, 0)))
            continue;
        visit->value.size = 0;
        value_add_json(&visit->value, args.scanner, args.value);
        visit->visit(visit->context, value_text(&visit->key, args.scanner, args.key), buffer_str(&visit->value));
    }
}

/* The arguments of a span's end event come last, and hide those of its begin event that have the same keys. */
static void read_arguments(const struct host *host, struct event_ref event, struct pool *scratch, argument_fn *visitor,
                           void *context)
{
    const struct trace_data *data = host->reader_data;
    if (!track_has_file_offsets(event.track))
        return;
    struct pool *pool = pool_new(scratch);
    struct json_argument_visitor visit = {
        .key = {.pool = pool}, .value = {.pool = pool}, .visit = visitor, .context = context};
    struct buffer begin_text = {.pool = pool}, end_text = {.pool = pool};
    uint64_t offset = track_file_offset(event.track, event.index);
    uint64_t after_end = map_get(&data->ends_by_begin, offset);
    struct json_items of_end = after_end ? arguments_at(data->store, after_end - 1, &end_text) : (struct json_items){0};
    for (struct json_items args = of_end; items_take(&args);)
        map_claim(pool, &visit.hidden, hash_token_text(args.key.text, 0))->value = 1;
    visit_arguments(&visit, arguments_at(data->store, offset, &begin_text));
    visit.hidden = (struct map){0};
    visit_arguments(&visit, of_end);
    pool_free(pool);
}

const struct reader chrome_json_reader = {.format = "trace", .read_arguments = read_arguments};

static void add_samples(const struct trace_assembly *assembly, struct counter_set *set, const struct track *track)
{
    struct buffer text = {.pool = set->pool}, key = {.pool = set->pool};
    bool on_counter_line = classify_is_counter_line(track->name);
    for (size_t row = 0; row < track->count; row++) {
        if (track_row_is_discarded(track, row))
            continue;
        struct event event = event_at(track, row); /* the track is not sorted yet, so rows are indices */
        for (struct json_items args = arguments_at(assembly->data->store, track_file_offset(track, row), &text);
             items_take(&args);) {
            struct str name =
                classify_counter_name(value_text(&key, args.scanner, args.key), event.label->name, on_counter_line);
            struct counter_sample sample = {.time_ps = event.start_ps, .origin = sample_origin_at(track, row)};
            if (name.size && value_double(args.value, &sample.value))
                counter_add(counter_find(set, track->process, name), sample);
        }
    }
}

void arguments_add_counters(struct trace_assembly *assembly)
{
    struct counter_set set = {.pool = assembly->scratch}, *sets[] = {&set};
    VEC_EACH (track, assembly->host->tracks)
        if ((*track)->role != ROLE_COUNTER &&
            (classify_is_counter_line((*track)->name) || map_get(&assembly->tracks_with_counters, (uintptr_t)*track)))
            add_samples(assembly, &set, *track);
    counters_to_tracks(assembly->host, sets, 1);
}
