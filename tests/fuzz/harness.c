#include "tests/fuzz/harness.h"

#include <stdio.h>
#include <stdlib.h>

#include "handlers/routes.h"
#include "handlers/selection_parameters.h"
#include "processing/derive/cost/xla.h"
#include "processing/io/inflate.h"
#include "processing/io/mapping.h"
#include "processing/model/cursor.h"
#include "processing/read/chrome_json/chrome_json.h"
#include "processing/read/chrome_json/value.h"
#include "processing/read/load.h"
#include "tests/fuzz/no_cloud.h"
#include "tests/fuzz/no_flags.h"

_Noreturn void harness_abort(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}

struct load_task {
    struct load_result result;
    struct str bytes;
};

static void load(void *context)
{
    struct load_task *task = context;
    struct pool *pool = task->result.pool = pool_new(NULL);
    struct str copy = mapping_copy(pool, task->bytes);
    memset((char *)copy.data + copy.size, '1', MAPPING_PADDING); /* as after a file that is growing */
    task->result.host = load_host(pool, copy, (struct load_options){0});
}

struct load_result harness_load(struct str bytes, size_t chunk_bytes)
{
    struct load_task task = {.bytes = bytes};
    chrome_json_set_chunk_bytes(chunk_bytes);
    if (!guard_run(load, &task, &task.result.err))
        REQUIRE(task.result.err.message[0]);
    return task.result;
}

void harness_require_json(struct pool *pool, struct str json)
{
    struct str padded = mapping_copy(pool, json);
    struct json_scanner scanner = {.end = padded.data + padded.size + 1};
    struct json_token token;
    ((char *)padded.data)[padded.size] = '\n';
    const char *after = scan_value(&scanner, padded.data, IN_ARRAY, -MAX_NESTING * 8, &token);
    REQUIRE(after && skip_space(&scanner, after) == scanner.end);
    REQUIRE(str_is_clean(json));
    pool_release(pool, (char *)padded.data);
}

struct host_hasher {
    struct pool *pool;
    const struct host *host;
    uint64_t hash;
};

static void mix(struct host_hasher *hasher, uint64_t number)
{
    hasher->hash = hash_pair(hasher->hash, number);
}

static void mix_text(struct host_hasher *hasher, const char *text)
{
    REQUIRE(str_is_clean(str_of(text)));
    mix(hasher, hash_text(text, 0));
}

static void mix_argument(void *context, struct str key, struct str json)
{
    struct host_hasher *hasher = context;
    harness_require_json(hasher->pool, json);
    mix(hasher, hash_bytes(json.data, json.size, hash_bytes(key.data, key.size, 0)));
}

static void mix_track(struct host_hasher *hasher, const struct track *track)
{
    mix_text(hasher, track->name);
    mix_text(hasher, track->process->name);
    mix(hasher, track->role * 2 + track->process->is_device);
    int64_t previous_ps = -TIME_LIMIT_PS;
    for (uint32_t i = 0; i < track->count; i++) {
        bool is_counter = track->role == ROLE_COUNTER;
        int64_t start_ps = is_counter ? counter_point_at(track, i).time_ps : event_at(track, i).start_ps;
        REQUIRE(start_ps >= previous_ps && start_ps <= TIME_LIMIT_PS);
        previous_ps = start_ps;
        if (is_counter) {
            double value = counter_point_at(track, i).value;
            mix(hasher, hash_bytes(&value, sizeof value, (uint64_t)start_ps));
            continue;
        }
        struct event event = event_at(track, i);
        mix(hasher, hash_pair((uint64_t)start_ps, (uint64_t)event_duration(event)));
        REQUIRE(event_duration(event) >= 0);
        const struct label *label = event.label;
        mix_text(hasher, label->name);
        mix(hasher, hash_pair(label->traits, event_tag(event)) + label->flags);
        for (int fact = 0; fact < FACT_COUNT; fact++)
            if (*label->facts[fact])
                mix(hasher, hash_text(label->facts[fact], (uint64_t)fact));
        hasher->host->reader->read_arguments(hasher->host, (struct event_ref){track, i}, hasher->pool, mix_argument,
                                             hasher);
    }
}

static void mix_host(void *context)
{
    struct host_hasher *hasher = context;
    const struct host *host = hasher->host;
    mix(hasher, (uint64_t)host->origin_ps);
    for (size_t i = 0; i < host->tracks.count; i++)
        mix_track(hasher, host->tracks.items[i]);
    for (size_t i = 0; i < host->flow_points.count; i++) {
        const struct flow_point *point = &host->flow_points.items[i];
        mix(hasher, hash_pair(point->id, (uint64_t)point->time_ps) + point->track->number);
    }
    for (size_t i = 0; i < host->properties.count; i++)
        mix_text(hasher, host->properties.items[i].value);
    for (enum diagnostic_code code = 0; code < DIAG_COUNT; code++)
        if (host->diagnostics.by_code[code].count)
            mix_text(hasher, diagnostic_message(hasher->pool, &host->diagnostics, code));
}

uint64_t harness_hash(const struct load_result *result)
{
    if (!result->host)
        return hash_text(result->err.message, result->err.code);
    struct host_hasher hasher = {result->pool, result->host, 0};
    struct error err;
    REQUIRE(guard_run(mix_host, &hasher, &err));
    return hasher.hash;
}

struct view_call {
    const struct route *route;
    struct request request;
};

static void answer(void *context)
{
    struct view_call *call = context;
    struct request *request = &call->request;
    request->body.pool = request->pool = pool_new(NULL);
    route_check(call->route, request);
    call->route->handle(request);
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
    struct load_result again = harness_load(exported, 0);
    REQUIRE(again.host && !host_is_partial(again.host) &&
            harness_count_events(again.host) == harness_count_events(host));
    pool_free(again.pool);
}

/* A view may refuse a request, but may not crash or answer with invalid JSON. */
static void ask(const struct session *session, const struct route *route, const struct parameter *parameters,
                size_t count)
{
    struct parameter all[3] = {{"layout", "0"}}; /* Graphviz is given only numbers, and would take most of the time */
    size_t extra = text_is(route->name, "graph");
    for (size_t i = 0; i < count; i++)
        all[extra + i] = parameters[i];
    struct view_call call = {route,
                             {.parameters = all,
                              .parameter_count = extra + count,
                              .options = view_options_without_flags(),
                              .session = session}};
    struct error err;
    if (guard_run(answer, &call, &err) && text_is(route->name, "export") && count == 0)
        require_round_trip(session->hosts[0].host, buffer_str(&call.request.body));
    pool_free(call.request.pool);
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
        if (route_takes(route, questions[i][0].key))
            ask(session, route, questions[i], questions[i][1].key ? 2 : 1);
}

struct view_exercise {
    struct load_result result;
    uint64_t dice;
    unsigned stride;
};

static void exercise_views(void *context)
{
    struct view_exercise *exercise = context;
    const struct host *host = exercise->result.host;
    struct session_host member = {.name = "host", .id = "host", .file_name = "host", .host = host};
    struct session session = {.id = "id", .name = "session", .version = "1", .hosts = &member, .host_count = 1};
    session_align(&session);
    const char *event = "", *name = "";
    if (host->tracks.count) {
        const struct track *track = host->tracks.items[exercise->dice % host->tracks.count];
        uint32_t index = (uint32_t)((exercise->dice >> 32) % track->count);
        event = event_id(exercise->result.pool, &member, (struct event_ref){track, index});
        name = track->role != ROLE_COUNTER ? event_at(track, index).label->name : "";
    }
    for (size_t i = 0; i < route_count; i++)
        if (routes[i].need == NEEDS_SESSION && i % exercise->stride == (exercise->dice >> 16) % exercise->stride)
            ask_everything(&session, &routes[i], event, name);
}

static void inflate_all(void *context)
{
    static char text[1 << 16];
    while (inflater_state(context) == INFLATE_MORE)
        inflater_read(context, text, sizeof text);
}

/* Whether two loads of the bytes must agree. They need not after damage in a compressed stream, because the amount of
 * text that comes out before the damage depends on the size of the reads. */
static bool is_comparable(const struct load_result *result, struct str bytes)
{
    if (!result->host && result->err.code == ERR_NO_MEMORY)
        return false;
    if (!inflate_is_compressed(bytes))
        return true;
    struct inflater *inflater = inflater_new(result->pool, bytes);
    struct error err;
    return guard_run(inflate_all, inflater, &err) && inflater_state(inflater) != INFLATE_DAMAGED;
}

void harness_exercise(struct str bytes, bool is_trace, unsigned stride)
{
    struct view_exercise exercise = {harness_load(bytes, 0), hash_bytes(bytes.data, bytes.size, 0), stride};
    uint64_t hash = harness_hash(&exercise.result);
    if (is_trace && is_comparable(&exercise.result, bytes)) {
        struct load_result divided = harness_load(bytes, 8 + exercise.dice % 400);
        REQUIRE(harness_hash(&divided) == hash);
        pool_free(divided.pool);
    }
    struct error err;
    if (exercise.result.host)
        REQUIRE(guard_run(exercise_views, &exercise, &err) || err.code == ERR_LIMIT || err.code == ERR_NO_MEMORY);
    pool_free(exercise.result.pool);
}

static void exercise_program(void *context)
{
    struct load_task *task = context;
    struct pool *pool = task->result.pool = pool_new(NULL);
    struct host *host = load_empty_host(pool);
    load_program_files(host, (program_files){0});
    for (int last = 0; last <= 1; last++)
        VEC_PUSH(pool, host->programs,
                 (struct program_source){"f", "1", last ? FINAL_STAGE : "first", .bytes = task->bytes});
    const struct program *program = host_program(host, "1", "f");
    if (!program)
        return;
    uint64_t dice = hash_bytes(task->bytes.data, task->bytes.size, 0);
    const struct computation *computation = &program->computations.items[dice % program->computations.count];
    const struct instruction *instruction =
        &computation->instructions.items[(dice >> 32) % computation->instructions.count];
    VEC_EACH (each, computation->instructions)
        xla_cost(pool, each, NULL);
    struct session_host member = {.name = "host", .id = "host", .file_name = "host", .host = host};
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
    struct load_task task = {.bytes = bytes};
    struct error err;
    REQUIRE(guard_run(exercise_program, &task, &err) || err.code == ERR_NO_MEMORY);
    pool_free(task.result.pool);
}

/* Any text of an input may turn out to be a bucket's URL. */
__attribute__((constructor)) static void stay_on_this_machine(void)
{
    no_cloud_set_up();
}
