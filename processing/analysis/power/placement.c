#include "processing/analysis/power/placement.h"

#include <ctype.h>
#include <stdlib.h>

#include "processing/aggregate/host_info.h"
#include "processing/base/sort.h"

struct candidate {
    const struct session_host *member;
    const struct device *device;
    long ordinal; /* the number that ends its name, or -1 */
};

/* The hosts that a log may be of. Several ranks may share a machine. */
struct machine {
    const struct session_host *first; /* NULL if none has events */
    VEC(struct candidate) devices;    /* by ordinal */
};

static long ordinal_of(const char *name)
{
    const char *at = name + strlen(name);
    while (at > name && is_digit(at[-1]))
        at--;
    return *at ? strtol(at, NULL, 10) : -1;
}

static bool has_word(const char *text, struct str word)
{
    for (const char *at = text; word.size && (at = str_find(str_of(at), word.data)); at++)
        if ((at == text || !isalnum((unsigned char)at[-1])) && !isalnum((unsigned char)at[word.size]))
            return true;
    return false;
}

/* PyTorch names a file MACHINE_PID.TIME, and JAX after the machine alone. */
static bool names_host(struct pool *pool, const char *text, const struct session_host *member)
{
    const struct host_info *info = member_info(member);
    const char *names[] = {member->name, property_get(&info->properties, "host_name")};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *name = text_copy(pool, (struct str){names[i], strcspn(names[i], ".")}), *pid = strrchr(name, '_');
        if (has_word(text, str_of(name)))
            return true;
        if (i == 0 && pid && strchr(names[i], '.') && is_digit(pid[1])) {
            *pid = '\0';
            if (has_word(text, str_of(name)))
                return true;
        }
    }
    return false;
}

static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *x = a, *y = b;
    if (x->ordinal != y->ordinal)
        return COMPARE(x->ordinal, y->ordinal);
    return x->member != y->member ? COMPARE(x->member->number, y->member->number)
                                  : COMPARE(x->device->number, y->device->number);
}

/* The hosts that `text` names; all of them for NULL. */
static struct machine find_machine(struct pool *pool, const struct session *session, const char *text)
{
    struct machine machine = {0};
    for (size_t i = 0; i < session->host_count; i++) {
        const struct session_host *member = &session->hosts[i];
        if (!member_is_readable(member) || !member->extent.has_events || (text && !names_host(pool, text, member)))
            continue;
        machine.first = machine.first ? machine.first : member;
        VEC_EACH (device, member_info(member)->devices->all)
            if (device_is_accelerator(device))
                VEC_PUSH(pool, machine.devices, (struct candidate){member, device, ordinal_of(device->name)});
    }
    VEC_SORT(machine.devices, compare_candidates);
    return machine;
}

/* Whether a log would give it the number in its name. On ROCm, Kineto counts the CPUs first, and a TPU's devices may be
 * cores of one chip. */
static bool has_logs_number(const struct device *device)
{
    return strstr(device->name, "GPU") && !(text_starts(device->name, "GPU") && strstr(device->model, "AMD"));
}

/* In order if there are as many meters as devices, and else by number. Devices of one number are on different
 * machines, and then nothing tells which is meant. */
static const struct candidate *find_device(const struct machine *machine, const struct meter *meter, size_t position,
                                           size_t meter_count)
{
    const struct candidate *found = NULL;
    VEC_EACH (each, machine->devices) {
        if (each > machine->devices.items && each->ordinal == each[-1].ordinal)
            return NULL;
        found = meter->index >= 0 && each->ordinal == meter->index && has_logs_number(each->device) ? each : found;
    }
    return meter_count == machine->devices.count ? &machine->devices.items[position] : found;
}

static void attach(struct pool *pool, struct placed_meter *placed, const struct session_host *member,
                   const struct candidate *found)
{
    const struct meter *meter = placed->meter;
    placed->member = found ? found->member : member;
    placed->device = found ? found->device : NULL;
    placed->process = found ? (struct process *)found->device->process : NEW(pool, struct process);
    if (found)
        return;
    /* The processes that stand for CPUs are numbered after those of the file. */
    const struct host_info *info = member_info(member);
    *placed->process =
        (struct process){.name = text_format(pool, "%s%s%s%s%s", placed->log->file.name, *meter->machine ? " " : "",
                                             meter->machine, *meter->name ? " " : "", meter->name),
                         .model = meter->model,
                         .number = (uint32_t)(info->process_count + info->devices->all.count) + placed->number};
}

static void add_log_meters(struct pool *pool, const struct session *session, struct power_placement *placement,
                           const struct placed_log *log, const struct machine *by_name)
{
    const struct meter *first = log->file.log->meters.items;
    size_t count = log->file.log->meters.count;
    for (size_t from = 0, to = 0; from < count; from = to) {
        while (to < count && text_is(first[to].machine, first[from].machine))
            to++;
        struct machine machine = *first[from].machine ? find_machine(pool, session, first[from].machine) : *by_name;
        if (!machine.first)
            machine = to - from == count ? *by_name : (struct machine){.first = by_name->first};
        for (size_t i = from; i < to; i++) {
            struct placed_meter placed = {
                .meter = &first[i], .log = log, .shift_ns = log->shift_ns, .number = (uint32_t)placement->meters.count};
            if (log->status == LOG_PLACED && machine.first)
                attach(pool, &placed, machine.first, find_device(&machine, &first[i], i - from, to - from));
            VEC_PUSH(pool, placement->meters, placed);
        }
    }
}

static void add_capture_meters(struct pool *pool, struct power_placement *placement, const struct session_host *member,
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
        struct placed_meter placed = {.meter = &each->meter,
                                      .shift_ns = member->offset_ps / 1000,
                                      .member = member,
                                      .device = meters->count == 1 && !each->process->is_device ? only : NULL,
                                      .process = each->process,
                                      .number = number++};
        VEC_EACH (device, devices->all)
            if (device_is_accelerator(device) &&
                (each->meter.index < 0 ? device->process == each->process
                                       : each->meter.index == ordinal_of(device->name)))
                placed.device = device;
        VEC_PUSH(pool, placement->meters, placed);
    }
}

const struct power_placement *power_place(struct pool *pool, const struct session *session,
                                          const struct power_inputs *inputs)
{
    struct power_placement *placement = NEW(pool, struct power_placement);
    struct machine all = inputs->files.count ? find_machine(pool, session, NULL) : (struct machine){0};
    VEC_RESERVE(pool, placement->logs, inputs->files.count); /* meters point to them */
    VEC_EACH (file, inputs->files) {
        struct machine named = find_machine(pool, session, file->name);
        const struct machine *machine = named.first ? &named : &all;
        VEC_PUSH(pool, placement->logs, power_place_log(pool, session, machine->first, inputs, *file));
        add_log_meters(pool, session, placement, &VEC_LAST(placement->logs), machine);
    }
    uint32_t logged_count = (uint32_t)placement->meters.count;
    for (size_t i = 0; i < session->host_count; i++)
        if (session->hosts[i].host || (session->is_summarized && session->hosts[i].stored_info))
            add_capture_meters(pool, placement, &session->hosts[i], logged_count);
    return placement;
}
