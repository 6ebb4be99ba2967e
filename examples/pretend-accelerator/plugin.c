/* A PJRT profiler plug-in for a PRETEND accelerator. There is no hardware: a thread sleeps for as long as each piece of
 * work is said to take. It shows what a vendor's runtime does to appear in jax.profiler.trace:
 *
 * 1. It marks its calls on the host with regions, and gives each launch an id.
 * 2. Its "device" stamps work with a clock of its own, in a buffer of its own.
 * 3. A source turns that on, and at the end hands the buffer over, with its times converted.
 * 4. GetPjrtApi() offers the profiler extension. */
#include <pthread.h>
#include <ridgeline-trace.h>
#include <stdbool.h>
#include <time.h>

#define EXPORT __attribute__((visibility("default")))

EXPORT const void *GetPjrtApi(void);
EXPORT void pretend_step(void);

enum { TICK_NS = 40, LOG_SIZE = 4096, STEP_COMMANDS = 4 };

struct command {
    const char *queue, *name;
    long duration_us;
    int64_t bytes;
    uint64_t id;
    int64_t start_tick, end_tick;
};

static struct {
    pthread_mutex_t lock;
    bool is_tracing;
    struct command log[LOG_SIZE];
    size_t logged, lost;
    int64_t first_tick, first_ns; /* one moment on both clocks */
} device = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int64_t device_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return ((int64_t)now.tv_sec * 1000000000 + now.tv_nsec) / TICK_NS;
}

static int64_t host_time(int64_t tick)
{
    return device.first_ns + (tick - device.first_tick) * TICK_NS;
}

static void *device_run(void *commands)
{
    for (int i = 0; i < STEP_COMMANDS; i++) {
        struct command command = ((struct command *)commands)[i];
        command.start_tick = device_clock();
        nanosleep(&(struct timespec){.tv_nsec = command.duration_us * 1000}, NULL);
        command.end_tick = device_clock();
        pthread_mutex_lock(&device.lock);
        if (device.is_tracing && device.logged < LOG_SIZE)
            device.log[device.logged++] = command;
        else if (device.is_tracing)
            device.lost++;
        pthread_mutex_unlock(&device.lock);
    }
    return NULL;
}

/* The runtime's one call: runs a step's work and waits for it. */
void pretend_step(void)
{
    RIDGELINE_TRACE_SCOPE("pretend_step");
    struct command commands[STEP_COMMANDS] = {
        {.queue = "Copy engine", .name = "MemcpyH2D", .duration_us = 300, .bytes = 1 << 20},
        {.queue = "Compute", .name = "pretend_matmul", .duration_us = 1500},
        {.queue = "Compute", .name = "pretend_softmax", .duration_us = 400},
        {.queue = "Copy engine", .name = "MemcpyD2H", .duration_us = 100, .bytes = 1 << 16},
    };
    for (int i = 0; i < STEP_COMMANDS; i++) {
        RIDGELINE_TRACE_SCOPED(launch, RIDGELINE_TRACE_BEGIN("pretend_launch"));
        commands[i].id = ridgeline_trace_new_id();
        RIDGELINE_TRACE_TEXT(launch, "command", commands[i].name);
        RIDGELINE_TRACE_PRODUCE(launch, commands[i].id);
    }
    RIDGELINE_TRACE_SCOPE("pretend_synchronize");
    pthread_t thread;
    if (pthread_create(&thread, NULL, device_run, commands) == 0)
        pthread_join(thread, NULL);
}

static ridgeline_trace_name device_name(void)
{
    return RIDGELINE_TRACE_NAME("Pretend 0");
}

static const char *start_tracing(void *context)
{
    (void)context;
    ridgeline_trace_device_property(device_name(), RIDGELINE_TRACE_NAME("device_type_string"),
                                    "Pretend accelerator (no hardware)");
    pthread_mutex_lock(&device.lock);
    device.is_tracing = true;
    device.logged = device.lost = 0;
    device.first_tick = device_clock();
    device.first_ns = ridgeline_trace_now();
    pthread_mutex_unlock(&device.lock);
    return NULL;
}

static void hand_over(const struct command *command)
{
    int64_t start_ns = host_time(command->start_tick), end_ns = host_time(command->end_tick);
    ridgeline_trace_region span = ridgeline_trace_device_span(device_name(), ridgeline_trace_intern(command->queue),
                                                              ridgeline_trace_intern(command->name), start_ns, end_ns);
    RIDGELINE_TRACE_CONSUME(span, command->id);
    if (!command->bytes)
        return;
    RIDGELINE_TRACE_INT(span, "bytes", command->bytes);
    ridgeline_trace_name in_flight = RIDGELINE_TRACE_NAME("Pretend bytes in flight");
    ridgeline_trace_device_counter(device_name(), in_flight, start_ns, (double)command->bytes);
    ridgeline_trace_device_counter(device_name(), in_flight, end_ns, 0);
}

static const char *stop_tracing(void *context)
{
    (void)context;
    pthread_mutex_lock(&device.lock);
    device.is_tracing = false;
    for (size_t i = 0; i < device.logged; i++)
        hand_over(&device.log[i]);
    if (device.lost)
        ridgeline_trace_lost(device_name(), device.lost, host_time(device.log[LOG_SIZE - 1].end_tick),
                             ridgeline_trace_now());
    pthread_mutex_unlock(&device.lock);
    return NULL;
}

/* A real backend returns its own PJRT_Api, with ridgeline_trace_pjrt_extension() among its extensions. */
const void *GetPjrtApi(void)
{
    static const struct ridgeline_trace_source source = {
        .struct_size = sizeof source, .start = start_tracing, .stop = stop_tracing};
    return ridgeline_trace_add_source(&source) == 0 ? ridgeline_trace_pjrt_api() : NULL;
}
