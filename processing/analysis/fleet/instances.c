/* instances.c - the meetings of one collective, and the members of one meeting. */
#include "processing/analysis/fleet/communication.h"
#include "processing/base/sort.h"

static int compare_instances(const void *a, const void *b)
{
    const struct instance_row *x = a, *y = b;
    return x->start_ps != y->start_ps ? COMPARE(x->start_ps, y->start_ps) : COMPARE(x->instance, y->instance);
}

static struct instance_row instance_of(const struct fleet *fleet, const struct collective_instance *instance)
{
    const struct fleet_host *last = &fleet->hosts.items[instance->last.host], *first = NULL;
    const struct collective_log *log = &last->part->log;
    for (const struct attendee *each = fleet->attendees + instance->first; !first; each++)
        if (call_start_ps(&fleet->hosts.items[each->host], each->call) == instance->first_start_ps)
            first = &fleet->hosts.items[each->host];
    ptrdiff_t step = fleet_step_at(last->part, log->starts[instance->last.call]);
    bool is_alone = instance->count == 1;
    return (struct instance_row){
        .members = instance->count,
        .start_ps = instance->first_start_ps,
        .duration_ps = instance->end_ps - instance->first_start_ps,
        .wait_ps = is_alone ? TIME_UNKNOWN : instance->last_start_ps - instance->first_start_ps,
        .moving_ps = is_alone ? TIME_UNKNOWN : instance->end_ps - instance->last_start_ps,
        .step = step < 0 ? NULL : last->part->steps.items[step].name,
        .first_host = first->member->name,
        .last_host = last->member->name,
        .last_device = last->part->devices.items[log->device_numbers[instance->last.call]].name,
        .instance = instance,
    };
}

instance_rows list_instances(struct pool *pool, const struct fleet *fleet, uint64_t row_key)
{
    enum standing { APART, OF_THE_ROW, IN_SCOPE };
    uint8_t *standings = NEW_ARRAY(pool, uint8_t, fleet->meetings.count);
    VEC_EACH (host, fleet->hosts) {
        const struct collective_log *log = &host->part->log;
        const bool *chosen = fleet_chosen_devices(pool, fleet, host);
        bool *wanted = NEW_ARRAY(pool, bool, log->collectives.count);
        for (size_t i = 0; i < log->collectives.count; i++)
            wanted[i] = collective_row_key(&log->collectives.items[i]) == row_key;
        for (size_t call = 0; call < log->count; call++) {
            uint8_t *standing = &standings[host->meeting_numbers[call]];
            if (wanted[log->collective_numbers[call]] && *standing != IN_SCOPE)
                *standing = chosen[log->device_numbers[call]] && call_is_in_window(host, call) ? IN_SCOPE : OF_THE_ROW;
        }
    }
    instance_rows rows = {0};
    for (size_t i = 0; i < fleet->meetings.count; i++)
        if (standings[i] != APART)
            VEC_PUSH(pool, rows, instance_of(fleet, &fleet->meetings.items[i]));
    VEC_SORT(rows, compare_instances);
    size_t kept = 0;
    for (size_t i = 0; i < rows.count; i++) {
        rows.items[i].number = (int64_t)i + 1;
        if (standings[rows.items[i].instance - fleet->meetings.items] == IN_SCOPE)
            rows.items[kept++] = rows.items[i];
    }
    rows.count = kept;
    return rows;
}

static bool attendee_precedes(const void *attendees, uint32_t a, uint32_t b)
{
    const struct attendee *x = (const struct attendee *)attendees + a, *y = (const struct attendee *)attendees + b;
    return x->host != y->host ? x->host < y->host : x->call < y->call;
}

member_rows list_members(struct pool *pool, const struct fleet *fleet, const struct collective_instance *instance)
{
    const struct attendee *attendees = fleet->attendees + instance->first;
    const uint32_t *order = sorted_order(pool, instance->count, attendee_precedes, attendees);
    member_rows rows = {0};
    for (uint32_t i = 0; i < instance->count; i++) {
        const struct fleet_host *host = &fleet->hosts.items[attendees[order[i]].host];
        const struct collective_log *log = &host->part->log;
        uint32_t call = attendees[order[i]].call;
        VEC_PUSH(pool, rows,
                 (struct member_row){host->member->name, host->part->devices.items[log->device_numbers[call]].name,
                                     call_start_ps(host, call), log->durations[call],
                                     instance->count > 1 ? call_wait_ps(fleet, host, call) : TIME_UNKNOWN,
                                     log->exposed[call]});
    }
    return rows;
}
