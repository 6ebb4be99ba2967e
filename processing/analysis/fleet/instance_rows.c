#include "processing/analysis/fleet/instance_rows.h"

#include "processing/analysis/timeline/ids.h"
#include "processing/base/sort.h"

static int compare_instances(const void *a, const void *b)
{
    const struct instance_row *x = a, *y = b;
    return x->start_ps != y->start_ps ? COMPARE(x->start_ps, y->start_ps) : COMPARE(x->instance, y->instance);
}

static struct instance_row instance_row_of(const struct fleet *fleet, const struct collective_instance *instance)
{
    const struct fleet_host *last = &fleet->hosts.items[instance->last.host], *first = NULL;
    const struct collective_calls *calls = &last->collectives->calls;
    for (const struct collective_participant *each = fleet->participants + instance->first; !first; each++)
        if (call_start_ps(&fleet->hosts.items[each->host], each->call) == instance->first_start_ps)
            first = &fleet->hosts.items[each->host];
    ptrdiff_t step = VEC_FIND_INTERVAL(last->collectives->steps, calls->starts_ps[instance->last.call]);
    bool is_alone = instance->count == 1;
    return (struct instance_row){
        .members = instance->count,
        .start_ps = instance->first_start_ps,
        .duration_ps = instance->end_ps - instance->first_start_ps,
        .wait_ps = is_alone ? TIME_UNKNOWN : instance->last_start_ps - instance->first_start_ps,
        .moving_ps = is_alone ? TIME_UNKNOWN : instance->end_ps - instance->last_start_ps,
        .step = step < 0 ? NULL : last->collectives->steps.items[step].name,
        .first_host = first->member->name,
        .last_host = last->member->name,
        .last_device = last->collectives->devices.items[calls->device_numbers[instance->last.call]].name,
        .instance = instance,
    };
}

instance_rows list_instances(struct pool *pool, const struct fleet *fleet, uint64_t row_key)
{
    enum instance_match { OTHER_ROW, OUTSIDE_SELECTION, IN_SELECTION };
    uint8_t *matches = NEW_ARRAY(pool, uint8_t, fleet->instances.count);
    VEC_EACH (host, fleet->hosts) {
        const struct collective_calls *calls = &host->collectives->calls;
        const bool *chosen = fleet_chosen_devices(pool, fleet, host);
        bool *wanted = NEW_ARRAY(pool, bool, calls->collectives.count);
        for (size_t i = 0; i < calls->collectives.count; i++)
            wanted[i] = collective_row_key(&calls->collectives.items[i]) == row_key;
        for (size_t call = 0; call < calls->count; call++) {
            uint8_t *match = &matches[host->instance_numbers[call]];
            if (wanted[calls->collective_numbers[call]] && *match != IN_SELECTION)
                *match = chosen[calls->device_numbers[call]] && call_touches_window(host, call) ? IN_SELECTION
                                                                                                : OUTSIDE_SELECTION;
        }
    }
    instance_rows rows = {0};
    for (size_t i = 0; i < fleet->instances.count; i++)
        if (matches[i] != OTHER_ROW)
            VEC_PUSH(pool, rows, instance_row_of(fleet, &fleet->instances.items[i]));
    VEC_SORT(rows, compare_instances);
    size_t kept = 0;
    for (size_t i = 0; i < rows.count; i++) {
        rows.items[i].number = (int64_t)i + 1;
        if (matches[rows.items[i].instance - fleet->instances.items] == IN_SELECTION)
            rows.items[kept++] = rows.items[i];
    }
    rows.count = kept;
    return rows;
}

static bool participant_precedes(const void *participants, uint32_t a, uint32_t b)
{
    const struct collective_participant *x = (const struct collective_participant *)participants + a,
                                        *y = (const struct collective_participant *)participants + b;
    return x->host != y->host ? x->host < y->host : x->call < y->call;
}

participant_rows list_participants(struct pool *pool, const struct fleet *fleet,
                                   const struct collective_instance *instance)
{
    const struct collective_participant *participants = fleet->participants + instance->first;
    const uint32_t *order = sorted_order(pool, instance->count, participant_precedes, participants);
    participant_rows rows = {0};
    for (uint32_t i = 0; i < instance->count; i++) {
        const struct fleet_host *host = &fleet->hosts.items[participants[order[i]].host];
        const struct collective_calls *calls = &host->collectives->calls;
        uint32_t call = participants[order[i]].call;
        VEC_PUSH(pool, rows,
                 (struct participant_row){
                     host->member->name, host->collectives->devices.items[calls->device_numbers[call]].name,
                     calls->track_numbers[call] == NO_CALL_TRACK
                         ? NULL
                         : file_track_id(pool, host->member, calls->track_numbers[call]),
                     call_start_ps(host, call), calls->durations_ps[call],
                     instance->count > 1 ? call_wait_ps(fleet, host, call) : TIME_UNKNOWN, calls->exposed_ps[call]});
    }
    return rows;
}
