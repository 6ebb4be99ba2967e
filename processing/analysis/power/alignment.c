#include "processing/analysis/power/alignment.h"

#include <stdlib.h>

#include "processing/aggregate/host_info.h"
#include "processing/base/sort.h"
#include "processing/semantics/device/power_names.h"
#include "processing/semantics/host/capture_properties.h"

struct machine_device {
    const struct session_host *member;
    const struct device *device;
    long ordinal; /* the number that ends its name, or -1 */
};

/* The hosts that a log may describe. Several ranks may share a machine. */
struct power_machine {
    const struct session_host *first;   /* NULL if none has events */
    VEC(struct machine_device) devices; /* by ordinal */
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

/* Pairs meters with devices in order if there are equally many, and otherwise by number. Returns NULL if two devices
 * have the same number: they are on different machines, and nothing tells which one is meant. */
static const struct machine_device *find_device(const struct power_machine *machine, const struct meter *meter,
                                                size_t position, size_t meter_count)
{
    const struct machine_device *found = NULL;
    VEC_EACH (each, machine->devices) {
        if (each > machine->devices.items && each->ordinal == each[-1].ordinal)
            return NULL;
        found = meter->index >= 0 && each->ordinal == meter->index &&
                        device_number_matches_power_log(each->device->name, each->device->model)
                    ? each
                    : found;
    }
    return meter_count == machine->devices.count ? &machine->devices.items[position] : found;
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

static void add_log_meters(struct pool *pool, const struct session *session, struct power_alignment *alignment,
                           const struct aligned_log *log, const struct power_machine *by_name)
{
    const struct meter *first = log->file.log->meters.items;
    size_t count = log->file.log->meters.count;
    for (size_t from = 0, to = 0; from < count; from = to) {
        while (to < count && text_is(first[to].machine, first[from].machine))
            to++;
        struct power_machine machine =
            *first[from].machine ? find_machine(pool, session, first[from].machine) : *by_name;
        if (!machine.first)
            machine = to - from == count ? *by_name : (struct power_machine){.first = by_name->first};
        for (size_t i = from; i < to; i++) {
            struct aligned_meter aligned = {
                .meter = &first[i], .log = log, .shift_ns = log->shift_ns, .number = (uint32_t)alignment->meters.count};
            if (log->status == LOG_PLACED && machine.first)
                attach(pool, &aligned, machine.first, find_device(&machine, &first[i], i - from, to - from));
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
        add_log_meters(pool, session, alignment, &VEC_LAST(alignment->logs), machine);
    }
    uint32_t logged_count = (uint32_t)alignment->meters.count;
    for (size_t i = 0; i < session->host_count; i++)
        if (member_is_readable(&session->hosts[i]))
            add_capture_meters(pool, alignment, &session->hosts[i], logged_count);
    return alignment;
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
