#include "processing/analysis/power/alignment.h"

#include <stdlib.h>

#include "processing/aggregate/host_info.h"
#include "processing/base/sort.h"
#include "processing/model/power/readings.h"
#include "processing/semantics/device/power_names.h"
#include "processing/semantics/host/capture_properties.h"
#include "processing/store/power/power_cache.h"

/* A GPU whose logged utilisation stays below this ran no work. */
#define IDLE_PERCENT 1.0

struct machine_device {
    const struct session_host *member;
    const struct device *device;
    long ordinal; /* the number that ends its name, or -1 */
};

/* The hosts that a log may describe. Several ranks may share a machine. */
struct power_machine {
    const struct session_host *first;   /* NULL if none has events */
    VEC(struct machine_device) devices; /* by ordinal */
    long visible_count;                 /* how many GPUs the job could see, as far as the capture shows */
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
        const char *visible = property_get(&member_info(member)->properties, VISIBLE_GPUS_PROPERTY);
        machine.visible_count = MAX(machine.visible_count, strtol(visible, NULL, 10));
        VEC_EACH (device, member_info(member)->devices->all)
            if (device_is_accelerator(device))
                VEC_PUSH(pool, machine.devices, (struct machine_device){member, device, ordinal_of(device->name)});
    }
    VEC_SORT(machine.devices, compare_devices);
    if (machine.devices.count && VEC_LAST(machine.devices).ordinal < INT32_MAX)
        machine.visible_count = MAX(machine.visible_count, VEC_LAST(machine.devices).ordinal + 1);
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

/* The log's number for a device, or -1. CUDA_VISIBLE_DEVICES renumbers a job's devices but not a log's, so the two
 * numbers are known to agree only if the job saw as many devices as the log has. */
static long logged_number(const struct power_inputs *inputs, const struct power_machine *machine,
                          const struct machine_meters *logged, const struct machine_device *device)
{
    if (inputs->devices.count)
        return device->ordinal >= 0 && (size_t)device->ordinal < inputs->devices.count
                   ? inputs->devices.items[device->ordinal]
                   : -1;
    bool sees_all = machine->visible_count > logged->meters[logged->count - 1].index;
    return sees_all && device_number_matches_power_log(device->device->name, device->device->model) ? device->ordinal
                                                                                                    : -1;
}

/* Returns the device of each meter, or NULL. */
static const struct machine_device **match_meters(struct pool *pool, const struct power_inputs *inputs,
                                                  const struct power_machine *machine,
                                                  const struct machine_meters *logged)
{
    const struct machine_device **found = NEW_ARRAY(pool, const struct machine_device *, logged->count);
    if (repeats_ordinal(machine))
        return found;
    size_t numbered = 0, working = 0;
    for (size_t i = 0; i < logged->count; i++) {
        VEC_EACH (device, machine->devices)
            if (logged->meters[i].index >= 0 &&
                logged_number(inputs, machine, logged, device) == logged->meters[i].index)
                found[i] = device;
        /* A GPU that the log shows idle throughout is not one that ran the capture's work. */
        bool is_idle = !inputs->devices.count && peak_busy_percent(logged, i) < IDLE_PERCENT;
        found[i] = is_idle ? NULL : found[i];
        numbered += found[i] != NULL;
        working += !is_idle;
    }
    if (inputs->devices.count || numbered == machine->devices.count || working != machine->devices.count)
        return found;
    /* Exactly as many meters as the job has devices may have been at work, so they are the job's, in order. */
    for (size_t i = 0, next = 0; i < logged->count; i++)
        found[i] = peak_busy_percent(logged, i) < IDLE_PERCENT ? NULL : &machine->devices.items[next++];
    return found;
}

static void attach(struct pool *pool, struct aligned_meter *aligned, const struct session_host *member,
                   const struct machine_device *found)
{
    const struct meter *meter = aligned->meter;
    aligned->member = found ? found->member : member;
    aligned->device = found ? found->device : NULL;
    aligned->process = found ? (struct process *)found->device->process : NEW(pool, struct process);
    if (found)
        return;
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
    size_t count = log->file.log->meters.count;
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
        const struct machine_device **devices =
            match_meters(pool, inputs, &machine, &(struct machine_meters){first + from, to - from, capture});
        for (size_t i = from; i < to; i++) {
            struct aligned_meter aligned = {
                .meter = &first[i], .log = log, .shift_ns = log->shift_ns, .number = (uint32_t)alignment->meters.count};
            if (log->status == LOG_PLACED && machine.first)
                attach(pool, &aligned, machine.first, devices[i - from]);
            VEC_PUSH(pool, alignment->meters, aligned);
        }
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

bool selection_has_meter(const struct selection *selection, const struct aligned_meter *aligned)
{
    if (selection_narrows_devices(selection) && (!aligned->device || !selection_has_device(selection, aligned->device)))
        return false;
    VEC_EACH (member, selection->hosts)
        if (*member == aligned->member)
            return true;
    return false;
}

void power_ask_for_zones(struct pool *pool, const struct power_alignment *alignment, text_list *notes)
{
    VEC_EACH (log, alignment->logs)
        if (log->status == LOG_UNPLACED && log->zones.count)
            VEC_PUSH(pool, *notes, text_format(pool, "The power log %s is not used. %s", log->file.name, log->message));
}
