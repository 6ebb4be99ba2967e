/* test_faults.c - fails the Nth allocation, for every N, in loading on several threads; and asks every view of
 * damaged files. */
#include "handlers/routes.h"
#include "handlers/selection_parameters.h"
#include "processing/base/budget.h"
#include "processing/io/mapping.h"
#include "tests/fuzz/no_flags.h"
#include "tests/unit/unit.h"

/* `make check` writes these into the build folder. */
static const struct capture {
    const char *path, *op, *program_id;
} captures[] = {
    {"tests/unit/samples/tpu-training/tpu-host.xplane.pb", "fusion.1", "275389975046311401"},
    {"tests/unit/samples/jax-gpu/gpu-host.xplane.pb", "loop_multiply_fusion", "7"},
    {"tests/unit/samples/pytorch-gpu/rank-0.pt.trace.json", "aten::mm", NULL},
    {"tests/unit/samples/pytorch-gpu-2rank/rank-1.pt.trace.json.gz", "aten::mm", NULL},
};

enum { UNCOMPRESSED_CAPTURES = 3 };

START_TEST(a_failed_load_leaves_nothing)
{
    struct str file = mapping_open(test_pool, captures[_i].path);
    size_t used_bytes = budget_used_bytes();
    bool loaded = false;
    long nth = 0;
    while (!loaded) {
        struct pool *pool = pool_new(NULL);
        struct error err;
        budget_fail_nth(++nth);
        const struct host *host = try_load(pool, file, &err);
        budget_fail_nth(0);
        loaded = host != NULL;
        EXPECT(loaded ? !host_is_partial(host) : err.code == ERR_NO_MEMORY, "allocation %ld", nth);
        pool_free(pool);
        EXPECT(budget_used_bytes() == used_bytes, "failing allocation %ld leaks", nth);
    }
    ck_assert_int_gt(nth, 1);
}
END_TEST

/* One view of a host that has just been loaded, so that nothing lazy is built yet. */
struct trial {
    struct pool *pool;
    const struct route *route;
    struct session_host member;
    struct session session;
    struct parameter parameters[2];
    size_t parameter_count;
    struct request request;
};

static void add_parameter(struct trial *trial, const char *key, const char *value)
{
    if (value)
        trial->parameters[trial->parameter_count++] = (struct parameter){key, value};
}

static struct event_ref some_device_work(const struct host *host)
{
    VEC_EACH (track, host->tracks)
        if ((*track)->role == ROLE_OPS || (*track)->role == ROLE_STREAM)
            return (struct event_ref){*track, MIN(2, (*track)->count - 1)};
    return (struct event_ref){0};
}

static void trial_aim(struct trial *trial, const struct host *host, const struct capture *capture,
                      const struct route *route)
{
    *trial = (struct trial){.pool = trial->pool, .route = route};
    trial->member = (struct session_host){.name = "host", .id = "host", .file_name = "file", .host = host};
    trial->session = (struct session){.id = "1", .name = "s", .version = "1", .hosts = &trial->member, .host_count = 1};
    session_align(&trial->session);
    if (text_is(route->name, "tile")) {
        add_parameter(trial, "level", "1");
        add_parameter(trial, "index", "1");
    } else if (text_is(route->name, "event")) {
        struct event_ref event = some_device_work(host);
        add_parameter(trial, "id", event.track ? event_id(trial->pool, &trial->member, event) : "0-0-0");
    } else if (text_is(route->name, "collective")) {
        add_parameter(trial, "id", "0000000000000000");
    } else if (text_is(route->name, "sql")) {
        add_parameter(trial, "query", "SELECT name, count(*), sum(self_ns) FROM events GROUP BY name");
    } else if (text_is(route->name, "op")) {
        add_parameter(trial, "op", capture->op);
        add_parameter(trial, "program_id", capture->program_id);
    }
}

static void answer(void *context)
{
    struct trial *trial = context;
    struct pool *pool = pool_new(trial->pool);
    struct request *request = &trial->request;
    *request = (struct request){.pool = pool,
                                .parameters = trial->parameters,
                                .parameter_count = trial->parameter_count,
                                .options = view_options_without_flags(),
                                .session = &trial->session,
                                .body = {.pool = pool}};
    trial->route->handle(request);
    for (bool more = request->stream != NULL; more;) {
        struct buffer piece = {.pool = pool};
        more = request->stream(request->stream_state, &piece);
        buffer_add(&request->body, buffer_str(&piece));
    }
}

/* Most changes keep the framing, so that odd times, ids and names get as far as the analyses. */
static struct str damaged_copy(struct pool *pool, struct str file, struct dice *dice)
{
    struct str copy = mapping_copy(pool, file);
    bool is_text = file.data[0] == '{';
    for (uint64_t left = 1 + dice_any_size(dice, is_text ? 11 : 5); left; left--) {
        char *byte = (char *)copy.data + dice_below(dice, copy.size);
        if (!is_text)
            *byte = (char)(*byte ^ 1 << dice_below(dice, 7));
        else if (is_digit(*byte))
            *byte = "0123456789e-"[dice_below(dice, 12)];
    }
    return copy;
}

START_TEST(every_view_answers_for_a_damaged_file)
{
    enum { ROUNDS = 60 };
    const struct capture *capture = &captures[_i];
    struct str file = mapping_open(test_pool, capture->path);
    struct dice dice = {0};
    int loaded = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct trial trial = {.pool = pool_new(test_pool)};
        struct error err;
        const struct host *host = try_load(trial.pool, damaged_copy(trial.pool, file, &dice), &err);
        loaded += host != NULL;
        for (const struct route *route = routes; host && route < routes + route_count; route++) {
            if (route->need != NEEDS_SESSION)
                continue;
            trial_aim(&trial, host, capture, route);
            EXPECT(guard_run(answer, &trial, &err) || err.code == ERR_NOT_FOUND || err.code == ERR_CORRUPT,
                   "%s in round %d: %s", route->name, round, err.message);
            EXPECT(str_is_clean(buffer_str(&trial.request.body)), "%s in round %d is not UTF-8", route->name, round);
        }
        pool_free(trial.pool);
    }
    ck_assert_int_gt(loaded, ROUNDS / 2);
}
END_TEST

TEST_CASE("faults", tests)
{
    tcase_add_loop_test(tests, a_failed_load_leaves_nothing, 0, COUNT_OF(captures));
    tcase_add_loop_test(tests, every_view_answers_for_a_damaged_file, 0, UNCOMPRESSED_CAPTURES);
}
