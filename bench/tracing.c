/* tracing.c - the loops that bench/tracing.py times. It prints one line of JSON.
 * The kinds take turns in short trials, so that all meet the same noise, and the median of each is given. */
#include <ridgeline-trace.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { TRIALS = 21, REGIONS = 500000, WORK_PAIRS = 1001, WORK_REGIONS = 8, WORK_NS = 50000 };

#define LOOP(name, body)                                                                                               \
    static __attribute__((noinline)) void name(void)                                                                   \
    {                                                                                                                  \
        for (int i = 0; i < REGIONS; i++) {                                                                            \
            body;                                                                                                      \
            __asm__ volatile("" ::: "memory");                                                                         \
        }                                                                                                              \
    }

static struct timespec stamps[2];

LOOP(empty, (void)0)
LOOP(clock_pair, clock_gettime(CLOCK_MONOTONIC, &stamps[0]); clock_gettime(CLOCK_MONOTONIC, &stamps[1]))
LOOP(region, RIDGELINE_TRACE_SCOPE("region"))
LOOP(dynamic, RIDGELINE_TRACE_SCOPED(it, RIDGELINE_TRACE_BEGIN_DYNAMIC("a name of 24 characters.")))
LOOP(arguments, RIDGELINE_TRACE_SCOPED(it, RIDGELINE_TRACE_BEGIN("region")); RIDGELINE_TRACE_INT(it, "a", i);
     RIDGELINE_TRACE_INT(it, "b", i))

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare);
    return values[count / 2];
}

/* The thread's CPU time, which includes the faults on a capture's fresh memory. */
static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static ridgeline_trace_capture *start(void)
{
    ridgeline_trace_capture *capture = ridgeline_trace_start(NULL);
    if (!capture) {
        fprintf(stderr, "%s\n", ridgeline_trace_error());
        exit(1);
    }
    return capture;
}

static void finish(ridgeline_trace_capture *capture)
{
    if (ridgeline_trace_dropped(capture)) {
        fputs("The capture overflowed, so its time would be too good\n", stderr);
        exit(1);
    }
    ridgeline_trace_free(capture);
}

static __attribute__((noinline)) void work(long rounds)
{
    uint64_t state = 1;
    for (long i = 0; i < rounds; i++) {
        state = state * 6364136223846793005U + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

static double time_work(long rounds, int is_traced)
{
    int64_t start_ns = ridgeline_trace_now();
    for (int i = 0; i < WORK_REGIONS; i++) {
        ridgeline_trace_region it = is_traced ? RIDGELINE_TRACE_BEGIN("work") : (ridgeline_trace_region){0};
        work(rounds);
        RIDGELINE_TRACE_END(it);
    }
    return (double)(ridgeline_trace_now() - start_ns) / WORK_REGIONS;
}

/* So small a share shows only between neighbours in time, so this is the median of many pairs, in both orders. */
static void time_workload(void)
{
    static double plain_ns[WORK_PAIRS], ratios[WORK_PAIRS];
    for (int i = 0; i < TRIALS; i++)
        plain_ns[i] = time_work(10000, 0);
    long rounds = (long)(10000.0 * WORK_NS / median(plain_ns, TRIALS));
    ridgeline_trace_capture *capture = start();
    for (int i = 0; i < WORK_PAIRS; i++) {
        double first_ns = time_work(rounds, i % 2), second_ns = time_work(rounds, !(i % 2));
        plain_ns[i] = i % 2 ? second_ns : first_ns;
        ratios[i] = (i % 2 ? first_ns : second_ns) / plain_ns[i];
    }
    finish(capture);
    printf("\"work_ns\": %.0f, \"work_ratio\": %.6f", median(plain_ns, WORK_PAIRS), median(ratios, WORK_PAIRS));
}

static void time_serializing(void)
{
    ridgeline_trace_capture *capture = start();
    region();
    size_t size;
    double start_ns = cpu_ns();
    free(ridgeline_trace_serialize(capture, &size));
    printf("\"serialize\": %.2f, \"bytes\": %.2f, ", (cpu_ns() - start_ns) / REGIONS, (double)size / REGIONS);
    finish(capture);
}

int main(void)
{
    static struct {
        const char *name;
        void (*loop)(void);
        int is_on;
        double ns[TRIALS];
    } kinds[] = {
        {"empty", empty, 0, {0}}, {"off", region, 0, {0}},      {"clock_pair", clock_pair, 0, {0}},
        {"on", region, 1, {0}},   {"dynamic", dynamic, 1, {0}}, {"arguments", arguments, 1, {0}},
    };
    const size_t count = sizeof kinds / sizeof *kinds;
    for (int trial = 0; trial < TRIALS; trial++)
        for (size_t i = 0; i < count; i++) {
            ridgeline_trace_capture *capture = kinds[i].is_on ? start() : NULL;
            double start_ns = cpu_ns();
            kinds[i].loop();
            kinds[i].ns[trial] = (cpu_ns() - start_ns) / REGIONS;
            finish(capture);
        }
    printf("{");
    for (size_t i = 0; i < count; i++)
        printf("\"%s\": %.2f, ", kinds[i].name, median(kinds[i].ns, TRIALS));
    time_serializing();
    time_workload();
    printf("}\n");
    return 0;
}
