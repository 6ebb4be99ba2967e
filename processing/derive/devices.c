#include "processing/derive/devices.h"

#include "processing/base/sort.h"
#include "processing/semantics/host/launch_names.h"
#include "processing/semantics/host/loop_markers.h"

enum { MAX_LEAD_THREADS = 4, MAX_CPU_DEVICES = 1024 };

static void add_device(struct pool *pool, struct devices *devices, struct device device)
{
    /* Two planes of one file may have the same name. */
    const char *name = device.name;
    size_t repeats = 1;
    VEC_EACH (other, devices->all)
        if (text_is(other->name, device.name))
            device.name = text_format(pool, "%s (%zu)", name, ++repeats);
    device.number = (uint32_t)devices->all.count;
    VEC_PUSH(pool, devices->all, device);
}

static void find_accelerators(struct pool *pool, const struct host *host, struct devices *devices)
{
    struct map by_process = {0};
    VEC_EACH (each, host->tracks) {
        const struct track *track = *each;
        const struct process *process = track->process;
        if ((track->role != ROLE_STREAM && track->role != ROLE_OPS) || !(track->stats.traits & DEVICE_WORK_BITS))
            continue;
        size_t number = map_number(pool, &by_process, process->number);
        if (number >= devices->all.count)
            add_device(
                pool, devices,
                (struct device){
                    .name = process->name, .model = process->model, .process = process, .traits = DEVICE_WORK_BITS});
        VEC_PUSH(pool, devices->all.items[number].tracks, track);
    }
}

static track_vec threads_with(struct pool *pool, const struct host *host, uint32_t traits)
{
    track_vec threads = {0};
    VEC_EACH (track, host->tracks)
        if ((*track)->role == ROLE_THREAD && (*track)->stats.traits & traits)
            VEC_PUSH(pool, threads, *track);
    return threads;
}

static int compare_texts(const void *a, const void *b)
{
    return text_compare_natural(*(const char *const *)a, *(const char *const *)b);
}

static void add_cpu_device(struct pool *pool, const struct host *host, struct devices *devices, track_vec threads,
                           enum kind kind, const char *ordinal)
{
    /* The derived track of steps takes the first process number after the file's own. */
    struct process *process = NEW(pool, struct process);
    *process = (struct process){.name = ordinal ? text_format(pool, "CPU %s", ordinal) : "CPU",
                                .kind = PROCESS_CPU_DEVICE,
                                .is_device = true,
                                .is_auxiliary = devices_have_accelerator(devices),
                                .model = "",
                                .number = (uint32_t)(host->processes.count + 1 + devices->all.count)};
    add_device(pool, devices,
               (struct device){.name = process->name,
                               .model = "",
                               .process = process,
                               .host = host,
                               .is_cpu = true,
                               .tracks = threads,
                               .traits = KIND_BIT(kind),
                               .ordinal = ordinal});
}

/* Adds a device for each device ordinal that the ops on host threads name, or a single one if they name just one or
 * implausibly many. */
static void find_xla_cpu_devices(struct pool *pool, const struct host *host, struct devices *devices)
{
    track_vec threads = threads_with(pool, host, KIND_BIT(KIND_OP));
    struct map seen = {0};
    VEC(const char *) ordinals = {0};
    VEC_EACH (thread, threads)
        EACH_EVENT (event, events_of(*thread, KIND_BIT(KIND_OP))) {
            const char *ordinal = event.label->facts[FACT_DEVICE];
            if (map_number(pool, &seen, hash_text(ordinal, 0)) == ordinals.count)
                VEC_PUSH(pool, ordinals, ordinal);
        }
    VEC_SORT(ordinals, compare_texts);
    bool are_separate = ordinals.count > 1 && ordinals.count <= MAX_CPU_DEVICES;
    for (size_t i = 0; threads.count && i < (are_separate ? ordinals.count : 1); i++)
        add_cpu_device(pool, host, devices, threads, KIND_OP, are_separate ? ordinals.items[i] : NULL);
}

/* Scores how likely a thread is to run the user's program. Each sign outweighs all the later ones together. A thread
 * that only serves other threads scores 0. */
static int lead_rank(const struct track *track)
{
    uint32_t traits = track->stats.traits;
    if (track->role != ROLE_THREAD)
        return 0;
    int rank = traits & (KIND_BIT(KIND_STEP) | NAMED_STEP_BIT) ? 32 : 0;
    rank +=
        traits & KIND_BIT(KIND_PYTHON) && traits & (ACTIVITY_BIT(ACTIVITY_LAUNCH) | KIND_BIT(KIND_OPERATOR)) ? 16 : 0;
    rank += thread_is_named_main(track->name) ? 8 : 0;
    rank += traits & KIND_BIT(KIND_OPERATOR) ? 4 : 0;
    rank += traits & KIND_BIT(KIND_LAUNCH) ? 2 : 0;
    return rank + (traits & KIND_BIT(KIND_PYTHON) && traits & ACTIVITY_BIT(ACTIVITY_PROFILER) ? 1 : 0);
}

static int compare_lead_threads(const void *a, const void *b)
{
    const struct track *x = *(const struct track *const *)a, *y = *(const struct track *const *)b;
    if (lead_rank(x) != lead_rank(y))
        return lead_rank(y) - lead_rank(x);
    return x->count != y->count ? COMPARE(y->count, x->count) : COMPARE(x->number, y->number);
}

static void find_lead_threads(struct pool *pool, const struct host *host, struct devices *devices)
{
    track_vec threads = threads_with(pool, host, UINT32_MAX);
    VEC_SORT(threads, compare_lead_threads);
    size_t count = MIN(threads.count, 1);
    while (count < MIN(threads.count, MAX_LEAD_THREADS) && lead_rank(threads.items[count]) > 0)
        count++;
    threads.count = count;
    devices->lead_threads = threads;
}

static bool has_event_named(const struct host *host, uint32_t traits, bool (*matches)(const char *name))
{
    VEC_EACH (track, host->tracks) {
        if (!((*track)->stats.traits & traits))
            continue;
        EACH_EVENT (event, events_of(*track, traits))
            if (matches(event.label->name))
                return true;
    }
    return false;
}

/* Kineto writes the operators before the launches and the kernels, so a file that is cut is a run on the CPU only if
 * its header says that the machine has no GPU. A whole file lists the machine's GPUs even for a run on the CPU. */
static bool may_drive_accelerator(const struct host *host, bool has_operators)
{
    bool is_cut = host->diagnostics.by_code[DIAG_CUT_SHORT].count > 0;
    return has_event_named(host, KIND_BIT(KIND_LAUNCH), launch_starts_kernel) ||
           (is_cut && has_operators && !host->describes_machine) ||
           (host_is_partial(host) &&
            (host->lists_accelerators ||
             has_event_named(host, KIND_BIT(KIND_OPERATOR) | KIND_BIT(KIND_ANNOTATION), operator_needs_gpu)));
}

static void *find_devices(struct pool *pool, const void *context)
{
    const struct host *host = context;
    struct devices *devices = NEW(pool, struct devices);
    find_accelerators(pool, host, devices);
    find_xla_cpu_devices(pool, host, devices);
    track_vec threads = threads_with(pool, host, KIND_BIT(KIND_OPERATOR));
    devices->lacks_kernels = devices->all.count == 0 && may_drive_accelerator(host, threads.count > 0);
    if (devices->all.count == 0 && threads.count && !devices->lacks_kernels) {
        devices->runs_operators = true;
        add_cpu_device(pool, host, devices, threads, KIND_OPERATOR, NULL);
    }
    find_lead_threads(pool, host, devices);
    return devices;
}

const struct devices *host_devices(const struct host *host)
{
    return host_memoize(host, find_devices);
}
