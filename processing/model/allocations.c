#include "processing/model/allocations.h"

#include <math.h>

#include "processing/base/sort.h"
#include "processing/model/host.h"

#define LARGEST_BYTES 0x1p60
#define NAME_PREFIX "Memory: "
#define NAME_SUFFIX " (bytes)"

static double size_or_nan(double bytes)
{
    return bytes >= 0 && bytes <= LARGEST_BYTES ? bytes : NAN;
}

bool memory_event_make(const struct label *label, struct memory_arguments arguments, struct memory_event *event,
                       double *in_use_bytes)
{
    bool is_xla = allocator_event_is_xla(label->name);
    double allocated_bytes = size_or_nan(arguments.allocated_bytes);
    *event = (struct memory_event){
        .bytes = size_or_nan(fabs(arguments.bytes)),
        .reserved_bytes = size_or_nan(arguments.reserved_bytes),
        .address = arguments.address,
        .fragmentation = isnan(arguments.fragmentation) ? NAN : (float)MAX(0, MIN(arguments.fragmentation, 1)),
        .action = (uint8_t)allocator_event_action(label->name, arguments.bytes),
        .is_xla = is_xla,
        .has_total = !isnan(allocated_bytes),
    };
    *in_use_bytes =
        !event->has_total ? 0 : allocated_bytes + (is_xla && event->reserved_bytes > 0 ? event->reserved_bytes : 0);
    return event->has_total || !isnan(event->bytes);
}

const char *allocator_track_name(struct pool *pool, const char *name)
{
    return text_format(pool, NAME_PREFIX "%s" NAME_SUFFIX, name);
}

const char *allocator_name(struct pool *pool, const struct track *track)
{
    return text_copy(pool, str_between(track->name + strlen(NAME_PREFIX), strrchr(track->name, '(') - 1));
}

double memory_event_change(const struct memory_event *event)
{
    if (event->action == MEMORY_FAIL || isnan(event->bytes))
        return 0;
    return event->action == MEMORY_FREE ? -event->bytes : event->bytes;
}

/* Computes the bytes in use at each sample for which the file states no total. Before the first stated total, the sum
 * runs backward from that total. If the file states none, the lowest point of the sum is taken as 0. */
static void add_up_changes(struct track *track)
{
    bool lacks_totals = !track->columns.memory_ids;
    for (size_t i = 0; !lacks_totals && i < track->columns.memory_count; i++)
        lacks_totals = !track->columns.memory[i].has_total;
    if (!lacks_totals)
        return;
    if (!track->columns.values) {
        double *values = NEW_ARRAY(track->pool, double, track->count);
        for (size_t i = 0; i < track->count; i++)
            values[i] = track_sample_value(track, i);
        track->columns.values = values;
    }
    double level = 0, lowest = 0;
    size_t first_total = 0;
    for (; first_total < track->count && !track_memory_event(track, first_total)->has_total; first_total++) {
        track->columns.values[first_total] = level += memory_event_change(track_memory_event(track, first_total));
        lowest = MIN(lowest, level);
    }
    double shift =
        first_total == track->count
            ? -lowest
            : track->columns.values[first_total] - memory_event_change(track_memory_event(track, first_total)) - level;
    for (size_t i = 0; i < first_total; i++)
        track->columns.values[i] = MAX(track->columns.values[i] + shift, 0);
    for (size_t i = first_total + 1; i < track->count; i++)
        if (!track_memory_event(track, i)->has_total)
            track->columns.values[i] =
                MAX(track->columns.values[i - 1] + memory_event_change(track_memory_event(track, i)), 0);
}

/* Where the events are interned, the two columns by row are small, and putting them in order frees the rows. */
static void drop_rows(struct track *track)
{
    struct track_columns *columns = &track->columns;
    if (!columns->memory_ids || !columns->rows)
        return;
    struct sample_origin *origins = NEW_ARRAY(track->pool, struct sample_origin, track->count);
    for (size_t i = 0; i < track->count; i++) {
        origins[i] = columns->origins[columns->rows[i]];
        columns->rows[i] = columns->memory_ids[columns->rows[i]];
    }
    pool_release(track->pool, columns->origins);
    pool_release(track->pool, columns->memory_ids);
    columns->origins = origins;
    columns->memory_ids = columns->rows;
    columns->rows = NULL;
    columns->capacity = track->count;
}

static long device_number(const struct track *allocator)
{
    return allocator_device_number(allocator->name + strlen(NAME_PREFIX));
}

/* The number by which an allocator would name this process, or -1 if no allocator serves such a process. */
static long process_number(const struct process *process)
{
    return process->is_device && process->kind != PROCESS_SPARSE_CORE ? device_trailing_number(process->name) : -1;
}

static int compare_allocators(const void *a, const void *b)
{
    const struct track *x = *(struct track *const *)a, *y = *(struct track *const *)b;
    return device_number(x) != device_number(y) ? COMPARE(device_number(x), device_number(y))
                                                : COMPARE(x->process->number, y->process->number);
}

static int compare_devices(const void *a, const void *b)
{
    const struct process *x = *(struct process *const *)a, *y = *(struct process *const *)b;
    return process_number(x) != process_number(y) ? COMPARE(process_number(x), process_number(y))
                                                  : COMPARE(x->number, y->number);
}

void allocations_finish(struct host *host)
{
    struct pool *scratch = pool_new(host->pool);
    VEC(struct track *) allocators = {0};
    VEC_EACH (track, host->tracks) {
        if (track_is_allocator(*track)) {
            drop_rows(*track);
            add_up_changes(*track);
        }
        if (track_is_allocator(*track) && device_number(*track) >= 0)
            VEC_PUSH(scratch, allocators, *track);
    }
    VEC(struct process *) devices = {0};
    struct map by_number = {0};
    VEC_EACH (process, host->processes)
        if (allocators.count && process_number(*process) >= 0) {
            VEC_PUSH(scratch, devices, *process);
            struct map_slot *slot = map_claim(scratch, &by_number, (uint64_t)process_number(*process));
            slot->pointer = slot->pointer ? slot->pointer : *process;
        }
    VEC_SORT(allocators, compare_allocators);
    VEC_SORT(devices, compare_devices);
    /* On ROCm, Kineto numbers the GPUs after the CPUs and PyTorch's allocator does not. So if there are as many
     * allocators as devices, they are paired in order and not by number. */
    for (size_t i = 0; i < allocators.count; i++) {
        struct track *track = allocators.items[i];
        bool in_order = allocators.count == devices.count && !track_memory_event(track, 0)->is_xla;
        struct process *device =
            in_order ? devices.items[i] : map_get_pointer(&by_number, (uint64_t)device_number(track));
        track->process = device ? device : track->process;
    }
    pool_free(scratch);
}
