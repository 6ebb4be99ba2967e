#include "tests/fuzz/harness.h"

#include <stdio.h>
#include <stdlib.h>

#include "handlers/routes.h"
#include "handlers/select.h"
#include "processing/derive/cost/xla.h"
#include "processing/io/inflate.h"
#include "processing/io/mapping.h"
#include "processing/read/chrome_json/chrome_json.h"
#include "processing/read/chrome_json/value.h"
#include "processing/read/load.h"

_Noreturn void harness_broken(const char *promise, const char *file, int line)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, promise);
    abort();
}

struct loading {
    struct outcome outcome;
    struct str bytes;
};

static void load(void *context)
{
    struct loading *loading = context;
    struct pool *pool = loading->outcome.pool = pool_new(NULL);
    struct str copy = mapping_copy(pool, loading->bytes);
    memset((char *)copy.data + copy.size, '1', MAPPING_PADDING); /* as after a file that is growing */
    loading->outcome.host = load_host(pool, copy, NULL);
}

struct outcome harness_load(struct str bytes, size_t chunk_bytes)
{
    struct loading loading = {.bytes = bytes};
    trace_set_chunk_bytes(chunk_bytes);
    if (!guard_run(load, &loading, &loading.outcome.err))
        REQUIRE(loading.outcome.err.message[0]);
    return loading.outcome;
}

void harness_require_json(struct pool *pool, struct str json)
{
    struct str padded = mapping_copy(pool, json);
    struct scanner scanner = {.end = padded.data + padded.size + 1};
    struct token token;
    ((char *)padded.data)[padded.size] = '\n';
    const char *after = scan_value(&scanner, padded.data, IN_ARRAY, -MAX_NESTING * 8, &token);
    REQUIRE(after && skip_space(&scanner, after) == scanner.end);
    REQUIRE(str_is_clean(json));
    pool_release(pool, (char *)padded.data);
}

struct aggregate {
    struct pool *pool;
    const struct host *host;
    uint64_t hash;
};

static void mix(struct aggregate *aggregate, uint64_t number)
{
    aggregate->hash = hash_pair(aggregate->hash, number);
}

static void mix_text(struct aggregate *aggregate, const char *text)
{
    REQUIRE(str_is_clean(str_of(text)));
    mix(aggregate, hash_text(text, 0));
}

static void mix_argument(void *context, struct str key, struct str json)
{
    struct aggregate *aggregate = context;
    harness_require_json(aggregate->pool, json);
    mix(aggregate, hash_bytes(json.data, json.size, hash_bytes(key.data, key.size, 0)));
}

static void mix_track(struct aggregate *aggregate, const struct track *track)
{
    mix_text(aggregate, track->name);
    mix_text(aggregate, track->process->name);
    mix(aggregate, track->role * 2 + track->process->is_device);
    for (uint32_t i = 0; i < track->count; i++) {
        REQUIRE(i == 0 || track->starts[i - 1] <= track->starts[i]);
        REQUIRE(track->starts[i] >= -TIME_LIMIT_PS && track->starts[i] <= TIME_LIMIT_PS);
        if (track->role == ROLE_COUNTER) {
            mix(aggregate, hash_bytes(&track->values[i], sizeof *track->values, (uint64_t)track->starts[i]));
            continue;
        }
        mix(aggregate, hash_pair((uint64_t)track->starts[i], (uint64_t)track_duration(track, i)));
        REQUIRE(track_duration(track, i) >= 0);
        const struct label *label = track_label(track, i);
        mix_text(aggregate, label->name);
        mix(aggregate, hash_pair(label->traits, track_tag(track, i)) + label->flags);
        for (int fact = 0; fact < FACT_COUNT; fact++)
            if (*label->facts[fact])
                mix(aggregate, hash_text(label->facts[fact], (uint64_t)fact));
        aggregate->host->reader->read_arguments(aggregate->host, (struct event_ref){track, i}, aggregate->pool,
                                                mix_argument, aggregate);
    }
}

static void mix_host(void *context)
{
    struct aggregate *aggregate = context;
    const struct host *host = aggregate->host;
    mix(aggregate, (uint64_t)host->origin_ps);
    for (size_t i = 0; i < host->tracks.count; i++)
        mix_track(aggregate, host->tracks.items[i]);
    for (size_t i = 0; i < host->flow_points.count; i++) {
        const struct flow_point *point = &host->flow_points.items[i];
        mix(aggregate, hash_pair(point->id, (uint64_t)point->time_ps) + point->track->number);
    }
    for (size_t i = 0; i < host->properties.count; i++)
        mix_text(aggregate, host->properties.items[i].value);
    for (enum diagnostic_code code = 0; code < DIAG_COUNT; code++)
        if (host->diagnostics.by_code[code].count)
            mix_text(aggregate, diagnostic_message(aggregate->pool, &host->diagnostics, code));
}

uint64_t harness_hash(const struct outcome *outcome)
{
    if (!outcome->host)
        return hash_text(outcome->err.message, outcome->err.code);
    struct aggregate aggregate = {outcome->pool, outcome->host, 0};
    struct error err;
    REQUIRE(guard_run(mix_host, &aggregate, &err));
    return aggregate.hash;
}

struct question {
    const struct route *route;
    struct request request;
};

static void answer(void *context)
{
    struct question *question = context;
    struct request *request = &question->request;
    request->body.pool = request->pool = pool_new(NULL);
    route_check(question->route, request);
    question->route->handle(request);
    struct buffer piece = {.pool = request->pool};
    for (bool more = request->stream; more; buffer_add(&request->body, buffer_str(&piece))) {
        piece.size = 0;
        more = request->stream(request->stream_state, &piece);
    }
    if (!request->content_type)
        harness_require_json(request->pool, buffer_str(&request->body));
}

size_t harness_count_events(const struct host *host)
{
    size_t count = 0;
    for (size_t i = 0; i < host->tracks.count; i++)
        count += host->tracks.items[i]->role == ROLE_COUNTER ? 0 : host->tracks.items[i]->count;
    return count;
}

static void require_round_trip(const struct host *host, struct str exported)
{
    struct outcome again = harness_load(exported, 0);
    REQUIRE(again.host && !host_is_partial(again.host) &&
            harness_count_events(again.host) == harness_count_events(host));
    pool_free(again.pool);
}

/* A view may refuse a question. It may not crash, or answer with anything but JSON. */
static void ask(const struct session *session, const struct route *route, const struct parameter *parameters,
                size_t count)
{
    struct parameter all[3] = {{"layout", "0"}}; /* Graphviz is given only numbers, and would take most of the time */
    size_t extra = text_is(route->name, "graph");
    for (size_t i = 0; i < count; i++)
        all[extra + i] = parameters[i];
    struct question question = {route, {.parameters = all, .parameter_count = extra + count, .session = session}};
    struct error err;
    if (guard_run(answer, &question, &err) && text_is(route->name, "export") && count == 0)
        require_round_trip(session->hosts[0].host, buffer_str(&question.request.body));
    pool_free(question.request.pool);
}

static void ask_everything(const struct session *session, const struct route *route, const char *event,
                           const char *name)
{
    const struct parameter questions[][2] = {
        {{"level", "0"}, {"index", "0"}},
        {{"level", "7"}, {"index", "60"}},
        {{"start_ns", "1000"}, {"end_ns", "900000"}},
        {{"id", event}},
        {{"op", name}},
        {{"group", "scope"}},
        {{"by", "source"}},
        {{"side", "host"}},
        {{"derived", "1"}, {"sort", "-duration_ns"}},
    };
    ask(session, route, NULL, 0);
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        if (strstr(route->parameters, questions[i][0].key))
            ask(session, route, questions[i], questions[i][1].key ? 2 : 1);
}

struct tour {
    struct outcome outcome;
    uint64_t dice;
    unsigned stride;
};

static void tour_views(void *context)
{
    struct tour *tour = context;
    const struct host *host = tour->outcome.host;
    struct session_host member = {.name = "host", .file_name = "host", .host = host};
    struct session session = {.id = "id", .name = "session", .version = "1", .hosts = &member, .host_count = 1};
    session_align(&session);
    const char *event = "", *name = "";
    if (host->tracks.count) {
        const struct track *track = host->tracks.items[tour->dice % host->tracks.count];
        uint32_t index = (uint32_t)((tour->dice >> 32) % track->count);
        event = event_id(tour->outcome.pool, &member, (struct event_ref){track, index});
        name = track->labels ? track_label(track, index)->name : "";
    }
    for (size_t i = 0; i < route_count; i++)
        if (routes[i].need == NEEDS_SESSION && i % tour->stride == (tour->dice >> 16) % tour->stride)
            ask_everything(&session, &routes[i], event, name);
}

static void inflate_all(void *context)
{
    static char text[1 << 16];
    while (inflater_state(context) == INFLATE_MORE)
        inflater_read(context, text, sizeof text);
}

/* How much comes out just before damage in a compressed stream depends on the size of the reads. */
static bool is_comparable(const struct outcome *outcome, struct str bytes)
{
    if (!outcome->host && outcome->err.code == ERR_NO_MEMORY)
        return false;
    if (!inflate_is_compressed(bytes))
        return true;
    struct inflater *inflater = inflater_new(outcome->pool, bytes);
    struct error err;
    return guard_run(inflate_all, inflater, &err) && inflater_state(inflater) != INFLATE_DAMAGED;
}

void harness_exercise(struct str bytes, bool is_trace, unsigned stride)
{
    struct tour tour = {harness_load(bytes, 0), hash_bytes(bytes.data, bytes.size, 0), stride};
    uint64_t aggregate = harness_hash(&tour.outcome);
    if (is_trace && is_comparable(&tour.outcome, bytes)) {
        struct outcome divided = harness_load(bytes, 8 + tour.dice % 400);
        REQUIRE(harness_hash(&divided) == aggregate);
        pool_free(divided.pool);
    }
    struct error err;
    if (tour.outcome.host)
        REQUIRE(guard_run(tour_views, &tour, &err) || err.code == ERR_LIMIT || err.code == ERR_NO_MEMORY);
    pool_free(tour.outcome.pool);
}

static void tour_program(void *context)
{
    struct loading *loading = context;
    struct pool *pool = loading->outcome.pool = pool_new(NULL);
    struct host *host = load_empty_host(pool);
    load_program_files(host, (program_files){0});
    for (int last = 0; last <= 1; last++)
        VEC_PUSH(pool, host->programs,
                 (struct program_source){"f", "1", last ? FINAL_STAGE : "first", .bytes = loading->bytes});
    const struct program *program = host_program(host, "1", "f");
    if (!program)
        return;
    uint64_t dice = hash_bytes(loading->bytes.data, loading->bytes.size, 0);
    const struct computation *computation = &program->computations.items[dice % program->computations.count];
    const struct instruction *instruction =
        &computation->instructions.items[(dice >> 32) % computation->instructions.count];
    VEC_EACH (each, computation->instructions)
        xla_cost(pool, each, NULL);
    struct session_host member = {.name = "host", .file_name = "host", .host = host};
    struct session session = {.id = "id", .name = "session", .version = "1", .hosts = &member, .host_count = 1};
    session_align(&session);
    const struct {
        const char *view;
        struct parameter parameters[2];
    } questions[] = {
        {"memory_viewer", {{"op", instruction->name}, {"memory_space", dice & 8 ? "0" : "5"}}},
        {"buffers", {{"point", "all"}, {"group", dice & 16 ? "buffer" : "scope"}}},
        {"graph", {{"op", instruction->name}, {"width", "3"}}},
        {"hlo", {{"op", instruction->name}, {"offset", "0"}}},
        {"instructions", {{"sort", "scope"}, {"limit", "3"}}},
        {"stage_changes", {{"group", dice & 32 ? "opcode" : "scope"}, {"limit", "3"}}},
        {"overview", {{"host", "host"}, {"peak", "capacity:1000"}}},
    };
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        ask(&session, route_find(pool, questions[i].view), questions[i].parameters, 2);
}

void harness_exercise_program(struct str bytes)
{
    struct loading loading = {.bytes = bytes};
    struct error err;
    REQUIRE(guard_run(tour_program, &loading, &err) || err.code == ERR_NO_MEMORY);
    pool_free(loading.outcome.pool);
}
