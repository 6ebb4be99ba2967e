#include "processing/analysis/power/alignment.h"

#include <math.h>
#include <stdlib.h>

#include "processing/aggregate/host_info.h"
#include "processing/analysis/ceilings/ceilings.h"
#include "processing/base/sort.h"
#include "processing/model/power/readings.h"
#include "processing/semantics/device/power_names.h"
#include "processing/semantics/host/capture_properties.h"
#include "processing/store/power/power_cache.h"

/* A GPU whose logged utilisation stays below this ran no work. */
#define IDLE_PERCENT 1.0
/* A GPU that draws this many times its lowest power is at work. */
#define WORKING_POWER_RATIO 1.25

/* The hosts that a log may describe. Several ranks may share a machine. */
struct power_machine {
    const struct session_host *first; /* NULL if none has events */
    machine_device_list devices;      /* by ordinal */
};

static long ordinal_of(const char *name)
{
    const char *at = name + strlen(name);
    while (at > name && is_digit(at[-1]))
        at--;
    return *at ? strtol(at, NULL, 10) : -1;
}

static bool names_host(struct pool *pool, const char *text, const struct session_host *member)
{
    return text_names_machine(pool, text, member->name,
                              property_get(&member_info(member)->properties, HOST_NAME_PROPERTY));
}

static int compare_devices(const void *a, const void *b)
{
    const struct machine_device *x = a, *y = b;
    if (x->ordinal != y->ordinal)
        return COMPARE(x->ordinal, y->ordinal);
    return x->member != y->member ? COMPARE(x->member->number, y->member->number)
                                  : COMPARE(x->device->number, y->device->number);
}

/* Collects the hosts that `text` names, or all hosts if `text` is NULL. */
static struct power_machine find_machine(struct pool *pool, const struct session *session, const char *text)
{
    struct power_machine machine = {0};
    for (size_t i = 0; i < session->host_count; i++) {
        const struct session_host *member = &session->hosts[i];
        if (!member_is_readable(member) || !member->extent.has_events || (text && !names_host(pool, text, member)))
            continue;
        machine.first = machine.first ? machine.first : member;
        VEC_EACH (device, member_info(member)->devices->all)
            if (device_is_accelerator(device))
                VEC_PUSH(pool, machine.devices, (struct machine_device){member, device, ordinal_of(device->name)});
    }
    VEC_SORT(machine.devices, compare_devices);
    return machine;
}

/* The meters that one log has for one machine. */
struct machine_meters {
    const struct meter *meters;
    size_t count;
    struct interval_ns capture; /* in the log's time */
};

/* Returns NaN if the log does not say. */
static double peak_busy_percent(const struct machine_meters *logged, size_t position)
{
    return readings_measure(&logged->meters[position].gauges[GAUGE_BUSY], logged->capture).most;
}

/* Two devices with one number are on different machines, or were renumbered, and nothing tells which one is meant. */
static bool repeats_ordinal(const struct power_machine *machine)
{
    for (size_t i = 1; i < machine->devices.count; i++)
        if (machine->devices.items[i].ordinal == machine->devices.items[i - 1].ordinal)
            return true;
    return false;
}

/* Whether a meter shows that its GPU worked during the capture. Without a column of utilisation, the power must show
 * the work, or else the log may be of GPUs that the job did not use. */
static bool shows_work(const struct machine_meters *logged, size_t position, const struct device *device)
{
    double busy_percent = peak_busy_percent(logged, position);
    if (!isnan(busy_percent))
        return busy_percent >= IDLE_PERCENT;
    const struct meter *meter = &logged->meters[position];
    struct device_spec spec = process_device_spec(device->process);
    double peak_w = readings_measure(&meter->gauges[GAUGE_POWER], logged->capture).most;
    double limit_w = readings_measure(&meter->gauges[GAUGE_POWER_LIMIT], logged->capture).most;
    return peak_w > WORKING_POWER_RATIO * meter->totals->gauges[GAUGE_POWER].least || peak_w > limit_w / 2 ||
           peak_w >= device_resting_limit_w(&spec);
}

/* Pairs the meters with the devices that the user gave for their numbers. */
static void match_as_given(const struct power_inputs *inputs, const struct power_machine *machine,
                           const struct machine_meters *logged, struct aligned_meter *aligned)
{
    for (size_t i = 0; i < logged->count; i++)
        VEC_EACH (device, machine->devices)
            if (device->ordinal >= 0 && (size_t)device->ordinal < inputs->devices.count &&
                inputs->devices.items[device->ordinal] == logged->meters[i].index)
                aligned[i].candidates = (machine_device_list){.items = device, .count = 1};
}

/* The numbers in a log prove nothing, because CUDA_VISIBLE_DEVICES renumbers a job's devices but not a log's. Meters
 * are the job's only if exactly as many are at work as the job has devices, and the others are shown to be idle. */
static void match_by_work(const struct power_machine *machine, const struct machine_meters *logged,
                          struct aligned_meter *aligned)
{
    size_t working = 0;
    for (size_t i = 0; i < logged->count && machine->devices.count; i++) {
        if (peak_busy_percent(logged, i) < IDLE_PERCENT)
            continue;
        if (meter_is_of_gpu(&aligned[i]) && !shows_work(logged, i, machine->devices.items[0].device))
            return;
        aligned[i].position = working++;
    }
    for (size_t i = 0; i < logged->count && working == machine->devices.count; i++)
        if (!(peak_busy_percent(logged, i) < IDLE_PERCENT))
            aligned[i].candidates = machine->devices;
}

static void attach(struct pool *pool, struct aligned_meter *aligned, const struct session_host *member)
{
    const struct meter *meter = aligned->meter;
    if (aligned->candidates.count)
        member = aligned->candidates.items[0].member;
    aligned->member = member;
    if (aligned->candidates.count == 1) {
        aligned->device = aligned->candidates.items[0].device;
        aligned->process = (struct process *)aligned->device->process;
        return;
    }
    aligned->process = NEW(pool, struct process);
    /* A meter without a device gets a process of its own. Its number comes after the file's processes and those that
     * stand for CPUs. */
    const struct host_info *info = member_info(member);
    *aligned->process =
        (struct process){.name = text_format(pool, "%s%s%s%s%s", aligned->log->file.name, *meter->machine ? " " : "",
                                             meter->machine, *meter->name ? " " : "", meter->name),
                         .model = meter->model,
                         .number = (uint32_t)(info->process_count + info->devices->all.count) + aligned->number};
}

static void add_log_meters(struct pool *pool, const struct session *session, const struct power_inputs *inputs,
                           struct power_alignment *alignment, struct aligned_log *log,
                           const struct power_machine *by_name)
{
    struct interval_ns capture = {-log->shift_ns, session->duration_ps / 1000 + 1 - log->shift_ns};
    const struct meter *first =
        log->status == LOG_PLACED ? power_cache_load(pool, log->file, capture) : log->file.log->meters.items;
    size_t count = log->file.log->meters.count, number = alignment->meters.count;
    if (!first && count) {
        log->status = LOG_DAMAGED;
        log->message = "It cannot be read: it changed while it was read.";
        return;
    }
    for (size_t from = 0, to = 0; from < count; from = to) {
        while (to < count && text_is(first[to].machine, first[from].machine))
            to++;
        struct power_machine machine =
            *first[from].machine ? find_machine(pool, session, first[from].machine) : *by_name;
        if (!machine.first)
            machine = to - from == count ? *by_name : (struct power_machine){.first = by_name->first};
        for (size_t i = from; i < to; i++)
            VEC_PUSH(pool, alignment->meters,
                     (struct aligned_meter){
                         .meter = &first[i], .log = log, .shift_ns = log->shift_ns, .number = (uint32_t)(number + i)});
        if (log->status != LOG_PLACED || !machine.first)
            continue;
        struct aligned_meter *aligned = &alignment->meters.items[number + from];
        struct machine_meters logged = {first + from, to - from, capture};
        if (repeats_ordinal(&machine))
            machine.devices.count = 0;
        if (inputs->devices.count)
            match_as_given(inputs, &machine, &logged, aligned);
        else
            match_by_work(&machine, &logged, aligned);
        for (size_t i = 0; i < logged.count; i++)
            attach(pool, &aligned[i], machine.first);
    }
}

static void add_capture_meters(struct pool *pool, struct power_alignment *alignment, const struct session_host *member,
                               uint32_t number)
{
    const struct devices *devices = member_info(member)->devices;
    const capture_meters *meters = member_info(member)->meters;
    const struct device *only = NULL;
    size_t count = 0;
    VEC_EACH (device, devices->all)
        if (device_is_accelerator(device))
            only = count++ ? NULL : device;
    VEC_EACH (each, *meters) {
        struct aligned_meter aligned = {.meter = &each->meter,
                                        .shift_ns = member->offset_ps / 1000,
                                        .member = member,
                                        .device = meters->count == 1 && !each->process->is_device ? only : NULL,
                                        .process = each->process,
                                        .number = number++};
        VEC_EACH (device, devices->all)
            if (device_is_accelerator(device) &&
                (each->meter.index < 0 ? device->process == each->process
                                       : each->meter.index == ordinal_of(device->name)))
                aligned.device = device;
        VEC_PUSH(pool, alignment->meters, aligned);
    }
}

const struct power_alignment *power_align(struct pool *pool, const struct session *session,
                                          const struct power_inputs *inputs)
{
    struct power_alignment *alignment = NEW(pool, struct power_alignment);
    struct power_machine all = inputs->files.count ? find_machine(pool, session, NULL) : (struct power_machine){0};
    VEC_RESERVE(pool, alignment->logs, inputs->files.count); /* meters point into this array, so it must not move */
    VEC_EACH (file, inputs->files) {
        struct power_machine named = find_machine(pool, session, file->name);
        const struct power_machine *machine = named.first ? &named : &all;
        VEC_PUSH(pool, alignment->logs, power_align_log(pool, session, machine->first, inputs, *file));
        add_log_meters(pool, session, inputs, alignment, &VEC_LAST(alignment->logs), machine);
    }
    uint32_t logged_count = (uint32_t)alignment->meters.count;
    for (size_t i = 0; i < session->host_count; i++)
        if (member_is_readable(&session->hosts[i]))
            add_capture_meters(pool, alignment, &session->hosts[i], logged_count);
    return alignment;
}

const char *power_meter_id(struct pool *pool, const struct aligned_meter *aligned)
{
    const char *source = aligned->log ? aligned->log->file.name : aligned->member->name;
    const char *place = aligned->log ? aligned->meter->machine : aligned->process->name;
    return text_format(pool, "%s/%s%s%s", source, place, *place ? "/" : "", aligned->meter->name);
}

static bool is_selected_host(const struct selection *selection, const struct session_host *host)
{
    VEC_EACH (member, selection->hosts)
        if (*member == host)
            return true;
    return false;
}

bool meter_measures_selection(const struct aligned_meter *aligned, const struct selection *selection)
{
    if (aligned->device)
        return is_selected_host(selection, aligned->member) && selection_has_device(selection, aligned->device);
    VEC_EACH (each, aligned->candidates)
        if (!is_selected_host(selection, each->member) || !selection_has_device(selection, each->device))
            return false;
    return aligned->candidates.count > 0;
}

bool selection_has_meter(const struct selection *selection, const struct aligned_meter *aligned)
{
    return selection_narrows_devices(selection) ? meter_measures_selection(aligned, selection)
                                                : is_selected_host(selection, aligned->member);
}

void power_ask_for_zones(struct pool *pool, const struct power_alignment *alignment, text_list *notes)
{
    VEC_EACH (log, alignment->logs)
        if (log->status == LOG_UNPLACED && log->zones.count)
            VEC_PUSH(pool, *notes, text_format(pool, "The power log %s is not used. %s", log->file.name, log->message));
}
