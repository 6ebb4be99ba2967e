#include "processing/analysis/fleet/group_reach.h"

#include "processing/aggregate/host_info.h"
#include "processing/semantics/host/capture_properties.h"

static const char *machine_of(const struct fleet *fleet, struct collective_participant member)
{
    return property_get(&member_info(fleet->hosts.items[member.host].member)->properties, HOST_NAME_PROPERTY);
}

static const char *device_of(const struct fleet *fleet, struct collective_participant member)
{
    const struct host_collectives *collectives = fleet->hosts.items[member.host].collectives;
    return collectives->devices.items[collectives->calls.device_numbers[member.call]].name;
}

/* Every node numbers its GPUs from 0, so a job on several nodes repeats a number. */
static bool repeats_device(const struct fleet *fleet, const struct collective_participant *members, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i; j++)
            if (text_is(device_of(fleet, members[i]), device_of(fleet, members[j])))
                return true;
    return false;
}

enum link_reach instance_reach(const struct fleet *fleet, const struct collective_instance *instance,
                               uint32_t group_size, const struct ceilings *ceilings)
{
    enum link_reach by_size = ceilings_reach_of_group(ceilings, MAX(group_size, instance->count));
    if (by_size != REACH_UNKNOWN)
        return by_size;
    const struct collective_participant *members = &fleet->participants[instance->first];
    const char *first = machine_of(fleet, members[0]);
    bool are_named = true, are_apart = false;
    for (size_t i = 0; i < instance->count; i++) {
        const char *machine = machine_of(fleet, members[i]);
        are_named &= *machine != '\0';
        are_apart |= *first && *machine && !text_is(first, machine);
    }
    if (are_apart)
        return chip_links_machines(ceilings->chip) ? REACH_UNKNOWN : REACH_SEVERAL_NODES;
    if (instance->count != group_size)
        return REACH_UNKNOWN;
    bool is_whole_job = group_size == fleet->hosts.items[members[0].host].collectives->world_size;
    return !instance->spans_hosts || are_named || (is_whole_job && !repeats_device(fleet, members, instance->count))
               ? REACH_ONE_NODE
               : REACH_UNKNOWN;
}
