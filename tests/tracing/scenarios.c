/* scenarios.c - uses the tracing library as programs do. tests/tracing/test_tracing.py runs one scenario at a time, as
 * `trace-scenarios NAME FOLDER`, and reads what it has saved there. */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <ridgeline-trace.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trace/pjrt_abi.h"

#define CHECK(condition) check(condition, #condition, __LINE__)
#define NAME RIDGELINE_TRACE_NAME

static void check(bool holds, const char *condition, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d: not so: %s. The last error: %s\n", line, condition, ridgeline_trace_error());
    _exit(1);
}

static ridgeline_trace_capture *start(size_t memory_bytes)
{
    struct ridgeline_trace_options options = {.struct_size = sizeof options, .memory_bytes = memory_bytes};
    ridgeline_trace_capture *capture = ridgeline_trace_start(&options);
    CHECK(capture);
    return capture;
}

static void finish(ridgeline_trace_capture *capture, const char *path)
{
    CHECK(ridgeline_trace_save(capture, path));
    ridgeline_trace_free(capture);
}

static void write_bytes(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "w");
    CHECK(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static pthread_t spawn(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, argument) == 0);
    return thread;
}

static void run_thread(void *(*run)(void *), void *argument)
{
    pthread_join(spawn(run, argument), NULL);
}

static void *load_items(void *ids)
{
    ridgeline_trace_name_thread("loader");
    for (int i = 0; i < 3; i++) {
        RIDGELINE_TRACE_SCOPED(item, RIDGELINE_TRACE_BEGIN("decode"));
        RIDGELINE_TRACE_PRODUCE(item, ((uint64_t *)ids)[i]);
        RIDGELINE_TRACE_COUNTER("queued", i + 1);
    }
    return NULL;
}

static void *end_region(void *region)
{
    RIDGELINE_TRACE_END(*(ridgeline_trace_region *)region);
    return NULL;
}

static void add_awkward_arguments(void)
{
    static char long_text[10000];
    memset(long_text, 'x', sizeof long_text - 1);
    RIDGELINE_TRACE_SCOPED(region, RIDGELINE_TRACE_BEGIN_DYNAMIC("caf\xc3\xa9 \xff<b>"));
    RIDGELINE_TRACE_INT(region, "negative", -5);
    RIDGELINE_TRACE_DOUBLE(region, "ratio", 0.25);
    RIDGELINE_TRACE_TEXT(region, "empty", "");
    RIDGELINE_TRACE_TEXT(region, "null", NULL);
    RIDGELINE_TRACE_TEXT(region, "long", long_text);
    RIDGELINE_TRACE_TEXT(region, "broken", "\xc0\x80 \xed\xa0\x80 \xf0\x9f\x98\x80 \xe2\x82");
}

static void everything(void)
{
    int evaluated = 0;
    ridgeline_trace_region early = RIDGELINE_TRACE_BEGIN_STEP("too early", evaluated++);
    RIDGELINE_TRACE_COUNTER("too early", evaluated++);
    ridgeline_trace_capture *capture = ridgeline_trace_start(NULL);
    RIDGELINE_TRACE_INT(early, "too early", evaluated++);
    RIDGELINE_TRACE_END(early);
    CHECK(capture && evaluated == 0);

    errno = EDOM;
    for (int step = 0; step < 3; step++) {
        RIDGELINE_TRACE_STEP("train", step);
        RIDGELINE_TRACE_SCOPE("sleep");
        CHECK(errno == EDOM);
        int64_t end_ns = ridgeline_trace_now() + 2000000;
        while (ridgeline_trace_now() < end_ns)
            usleep(500);
    }
    ridgeline_trace_name_thread("main");
    uint64_t ids[] = {ridgeline_trace_new_id(), 0, UINT64_MAX};
    run_thread(load_items, ids);
    ridgeline_trace_region batch = RIDGELINE_TRACE_BEGIN("batch");
    for (int i = 0; i < 3; i++)
        RIDGELINE_TRACE_CONSUME(batch, ids[i]);
    RIDGELINE_TRACE_COUNTER("queued", 0);
    run_thread(end_region, &batch);
    add_awkward_arguments();
    RIDGELINE_TRACE_END(batch); /* changes nothing */
    RIDGELINE_TRACE_INT(batch, "late", 1);

    RIDGELINE_TRACE_STEP("train", 3);
    size_t size;
    void *bytes = ridgeline_trace_serialize(capture, &size);
    CHECK(bytes && !ridgeline_trace_is_on() && ridgeline_trace_dropped(capture) == 0);
    write_bytes("serialized", bytes, size);
    free(bytes);
    finish(capture, "logs");
}

static void *make_regions(void *count)
{
    for (int i = 0; i < *(int *)count; i++) {
        RIDGELINE_TRACE_SCOPE("inner");
    }
    return NULL;
}

static int64_t device_start_ns;

static const char *start_device(void *context)
{
    ++*(int *)context;
    device_start_ns = ridgeline_trace_now();
    ridgeline_trace_device_property(NAME("Chip 2"), NAME("device_type_string"), "Test chip");
    return NULL;
}

/* A span of 1 µs, every 2 µs, latest first. */
static const char *stop_device(void *context)
{
    --*(int *)context;
    for (int64_t i = 9; i >= 0; i--)
        ridgeline_trace_device_span(NAME("Chip 2"), NAME("Queue"), NAME("work"), device_start_ns + i * 2000,
                                    device_start_ns + i * 2000 + 1000);
    return NULL;
}

static int started;
static const struct ridgeline_trace_source device = {sizeof device, &started, start_device, stop_device};

static void overflow(void)
{
    CHECK(ridgeline_trace_add_source(&device) == 0);
    ridgeline_trace_capture *capture = start(16 << 10);
    int count = 1000;
    ridgeline_trace_region outer = RIDGELINE_TRACE_BEGIN("outer");
    make_regions(&count);
    run_thread(make_regions, &count);
    RIDGELINE_TRACE_TEXT(outer, "no room", "for a text that is longer than what a region would have left over");
    RIDGELINE_TRACE_END(outer);
    printf("%" PRIu64 "\n", ridgeline_trace_dropped(capture));
    finish(capture, "host.xplane.pb");

    capture = start(16 << 10);
    int64_t now_ns = ridgeline_trace_now();
    for (int64_t i = 0; i < 1000; i++)
        ridgeline_trace_device_span(NAME("Chip 3"), NAME("Queue"), NAME("work"), now_ns + i * 10, now_ns + i * 10 + 5);
    finish(capture, "device.xplane.pb");

    capture = start(16 << 10);
    CHECK(ridgeline_trace_dropped(capture) == 0);
    ridgeline_trace_free(capture);
}

static const char *fail(void *context)
{
    (void)context;
    return "the driver is gone";
}

static void devices(void)
{
    static const struct ridgeline_trace_source no_start = {sizeof no_start, NULL, fail, NULL},
                                               no_stop = {sizeof no_stop, NULL, NULL, fail};
    CHECK(ridgeline_trace_add_source(&device) == 0 && ridgeline_trace_add_source(&device) == 0);
    CHECK(ridgeline_trace_add_source(&no_start) == 0);
    CHECK(!ridgeline_trace_start(NULL) && strstr(ridgeline_trace_error(), "the driver is gone"));
    CHECK(started == 0 && !ridgeline_trace_is_on());
    ridgeline_trace_remove_source(&no_start);
    CHECK(ridgeline_trace_add_source(&no_stop) == 0);

    int64_t before_ns = ridgeline_trace_now();
    ridgeline_trace_capture *capture = start(0);
    CHECK(started == 1);
    int64_t at_ns = device_start_ns;
    ridgeline_trace_name chip = NAME("Chip 10"), queue = NAME("Queue");
    ridgeline_trace_device_span(chip, queue, NAME("straddles"), before_ns - 5000, at_ns + 1000);
    ridgeline_trace_device_span(chip, queue, NAME("too early"), before_ns - 5000, before_ns - 4000);
    ridgeline_trace_device_span(chip, queue, NAME("backwards"), at_ns + 2, at_ns + 1);
    ridgeline_trace_device_span(chip, queue, NAME("another clock"), INT64_MAX - 1, INT64_MAX);
    ridgeline_trace_lost(chip, 7, at_ns + 2000, at_ns + 5000);
    ridgeline_trace_remove_source(&device);
    CHECK(started == 0 && ridgeline_trace_dropped(capture) == 7);
    finish(capture, "devices.xplane.pb");
}

static void restarts(void)
{
    ridgeline_trace_capture *first = start(0);
    ridgeline_trace_region stale = RIDGELINE_TRACE_BEGIN("first");
    ridgeline_trace_stop(first);
    ridgeline_trace_capture *second = start(0);
    (void)RIDGELINE_TRACE_BEGIN("second"); /* in the very place that `stale` names */
    ridgeline_trace_stop(first);
    CHECK(ridgeline_trace_is_on());
    RIDGELINE_TRACE_INT(stale, "stale", 1);
    RIDGELINE_TRACE_END(stale);
    CHECK(ridgeline_trace_save(first, "logs"));
    finish(first, "logs");
    finish(second, "second.xplane.pb");
    RIDGELINE_TRACE_END(stale);
}

static void forks(void)
{
    ridgeline_trace_capture *capture = start(0);
    ridgeline_trace_region across = RIDGELINE_TRACE_BEGIN("parent");
    pid_t child = fork();
    if (child == 0) {
        CHECK(!ridgeline_trace_is_on() && !ridgeline_trace_save(capture, "wrong") && errno == EPERM);
        ridgeline_trace_free(capture);
        capture = start(0);
        RIDGELINE_TRACE_END(across);
        RIDGELINE_TRACE_END(RIDGELINE_TRACE_BEGIN("child"));
        finish(capture, "child.xplane.pb");
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    RIDGELINE_TRACE_END(across);
    finish(capture, "parent.xplane.pb");
    printf("%d\n", (int)child);
}

static atomic_bool is_over;
static _Atomic(uint64_t) recorded;

static void *record_briefly(void *unused)
{
    for (int i = 0; i < 200; i++) {
        char name[16];
        snprintf(name, sizeof name, "name %d", i);
        RIDGELINE_TRACE_SCOPED(region, RIDGELINE_TRACE_BEGIN_DYNAMIC(name));
        RIDGELINE_TRACE_TEXT(region, "own name", name);
        int64_t now_ns = ridgeline_trace_now();
        ridgeline_trace_region span =
            ridgeline_trace_device_span(NAME("Chip"), NAME("Queue"), NAME("work"), now_ns, now_ns);
        atomic_fetch_add_explicit(&recorded, (region.id != 0) + (span.id != 0), memory_order_relaxed);
    }
    return unused;
}

static void *keep_starting_threads(void *unused)
{
    while (!atomic_load_explicit(&is_over, memory_order_relaxed))
        run_thread(record_briefly, NULL);
    return unused;
}

static void *keep_recording(void *unused)
{
    while (!atomic_load_explicit(&is_over, memory_order_relaxed)) {
        record_briefly(NULL);
        sched_yield();
    }
    return unused;
}

/* Captures start, fill, stop and are freed while threads start, record and end. Only relaxed atomics pass between the
 * threads here, so that nothing but the library orders them. */
static void races(void)
{
    pthread_t threads[] = {spawn(keep_starting_threads, NULL), spawn(keep_starting_threads, NULL),
                           spawn(keep_recording, NULL)};
    for (int round = 0; round < 40; round++) {
        uint64_t goal = atomic_load_explicit(&recorded, memory_order_relaxed) + 20;
        ridgeline_trace_capture *capture = start(round % 2 ? 8 << 10 : 128 << 10);
        while (atomic_load_explicit(&recorded, memory_order_relaxed) < goal)
            usleep(50);
        char path[32];
        snprintf(path, sizeof path, "%d.xplane.pb", round);
        finish(capture, path);
    }
    is_over = true;
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    printf("%" PRIu64 "\n", (uint64_t)recorded);
}

/* The other thread does not exist in the child, and may have been in the middle of a record. */
static void busy_forks(void)
{
    ridgeline_trace_capture *capture = start(1 << 20);
    pthread_t thread = spawn(keep_recording, NULL);
    while (!recorded)
        usleep(50);
    for (int i = 0; i < 10; i++) {
        int status;
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            ridgeline_trace_capture *own = start(4096);
            CHECK(RIDGELINE_TRACE_BEGIN("child").id && ridgeline_trace_dropped(own) == 0);
            _exit(0);
        }
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    is_over = true;
    pthread_join(thread, NULL);
    ridgeline_trace_free(capture);
}

static void many_names(void)
{
    ridgeline_trace_name first = ridgeline_trace_intern("0"), last = first;
    for (int i = 1; i <= 65536; i++) {
        char text[16];
        snprintf(text, sizeof text, "%d", i);
        last = ridgeline_trace_intern(text);
    }
    CHECK(ridgeline_trace_intern("0").id == first.id);
    ridgeline_trace_capture *capture = start(0);
    ridgeline_trace_end(ridgeline_trace_begin(ridgeline_trace_intern("65535")));
    ridgeline_trace_end(ridgeline_trace_begin_step(last, 1));
    finish(capture, "names.xplane.pb");
}

static bool is_refused(const void *options, int code, const char *words)
{
    return !ridgeline_trace_start(options) && errno == code && strstr(ridgeline_trace_error(), words);
}

static void refusals(void)
{
    typedef struct ridgeline_trace_options options;
    CHECK(is_refused(&(options){0}, EINVAL, "struct_size"));
    CHECK(is_refused(&(options){sizeof(options), 100, 0}, EINVAL, "memory_bytes"));
    CHECK(is_refused(&(options){sizeof(options), 0, 64}, ENOTSUP, "flag"));
    setenv("RIDGELINE_TRACE_MEMORY_MIB", "1G", 1);
    CHECK(is_refused(NULL, EINVAL, "RIDGELINE_TRACE_MEMORY_MIB is \"1G\""));
    setenv("RIDGELINE_TRACE_MEMORY_MIB", "1", 1);
    struct {
        options known;
        uint64_t later;
    } longer = {{sizeof longer, 0, 0}, 1};
    CHECK(is_refused(&longer, ENOTSUP, "field"));
    longer.later = 0;
    ridgeline_trace_capture *capture = ridgeline_trace_start(&longer.known);
    CHECK(capture && is_refused(NULL, EBUSY, "already running"));
    CHECK(ridgeline_trace_add_source(NULL) == -1 &&
          ridgeline_trace_add_source(&(struct ridgeline_trace_source){0}) == -1);
    CHECK(!ridgeline_trace_save(NULL, "logs") && errno == EINVAL);

    RIDGELINE_TRACE_END(RIDGELINE_TRACE_BEGIN("kept"));
    write_bytes("file", "", 0);
    CHECK(!ridgeline_trace_save(capture, "file/logs") && errno == ENOTDIR);
    CHECK(strstr(ridgeline_trace_error(), "file/logs") && !ridgeline_trace_save(capture, ""));
    CHECK(ridgeline_trace_save(capture, "taken.xplane.pb/inner.xplane.pb"));
    CHECK(!ridgeline_trace_save(capture, "taken.xplane.pb") && errno == EISDIR);
    ridgeline_trace_free(capture);
}

/* Calls the profiler as XLA does, which leaves the struct sizes unset. */
static struct pjrt_profiler_args start_profiler(const struct pjrt_profiler_api *api, const char *options)
{
    struct pjrt_create_args create = {.options = options, .options_size = strlen(options)};
    CHECK(!api->create(&create));
    struct pjrt_profiler_args args = {.profiler = create.profiler};
    CHECK(!api->start(&args) && !api->start(&args));
    return args;
}

static void finish_profiler(const struct pjrt_profiler_api *api, struct pjrt_profiler_args args, const char *path)
{
    RIDGELINE_TRACE_END(RIDGELINE_TRACE_BEGIN("region"));
    ridgeline_trace_device_span(NAME("Chip 2"), NAME("Queue"), NAME("backwards"), 2, 1);
    struct pjrt_collect_args collect = {.profiler = args.profiler};
    CHECK(!api->stop(&args) && !api->collect(&collect));
    const uint8_t *owned = collect.buffer;
    collect.buffer = malloc(collect.buffer_size + 1);
    CHECK(!api->collect(&collect) &&
          (owned ? memcmp(owned, collect.buffer, collect.buffer_size) == 0 : !collect.buffer_size));
    write_bytes(path, collect.buffer, collect.buffer_size);
    free(collect.buffer);
    CHECK(!api->destroy(&args));
}

static void pjrt(void)
{
    static struct pjrt_extension other;
    struct pjrt_profiler_extension *extension = ridgeline_trace_pjrt_extension(&other);
    CHECK(extension && extension->base.next == &other && ridgeline_trace_add_source(&device) == 0);
    const struct pjrt_profiler_api *api = extension->api;
    finish_profiler(api, start_profiler(api, "\x10\x02\x28\x01"), "host.xplane.pb");
    finish_profiler(api, start_profiler(api, "\x18\x01\x28\x01"), "device.xplane.pb");
    struct pjrt_profiler_args first = start_profiler(api, "");
    finish_profiler(api, start_profiler(api, ""), "second");
    finish_profiler(api, first, "both.xplane.pb");

    ridgeline_trace_capture *own = start(0);
    struct pjrt_create_args create = {0};
    CHECK(!api->create(&create));
    struct pjrt_profiler_args args = {.profiler = create.profiler};
    struct pjrt_error *error = api->start(&args);
    struct pjrt_error_message_args text = {.error = error};
    struct pjrt_error_code_args code = {.error = error};
    CHECK(error && !api->errors.code(&code) && code.code == STATUS_FAILED_PRECONDITION);
    api->errors.message(&text);
    CHECK(memmem(text.message, text.message_size, "already running", 15));
    api->errors.destroy(&(struct pjrt_error_destroy_args){.error = error});
    CHECK(!api->stop(&args) && !api->destroy(&args) && ridgeline_trace_is_on());
    ridgeline_trace_free(own);
    free(extension);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"everything", everything}, {"overflow", overflow},
        {"devices", devices},       {"restarts", restarts},
        {"forks", forks},           {"busy_forks", busy_forks},
        {"races", races},           {"many_names", many_names},
        {"refusals", refusals},     {"pjrt", pjrt},
    };
    for (size_t i = 0; count == 3 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(words[1], scenarios[i].name) == 0 && chdir(words[2]) == 0) {
            scenarios[i].run();
            return 0;
        }
    fputs("Usage: trace-scenarios NAME FOLDER\n", stderr);
    return 2;
}
