#include "processing/analysis/fleet/host_collectives_aggregate.h"

#include "processing/analysis/fleet/host_collectives.h"
#include "processing/analysis/time/time_breakdown.h"

static void map_collectives(struct aggregator *aggregator, void *aggregate)
{
    struct interval window = selection_chosen_window(&aggregator->selection, aggregator->member);
    const struct host_time_breakdown *breakdown = selection_narrows_devices(&aggregator->selection)
                                                      ? NULL
                                                      : aggregator_peek(aggregator, &time_breakdown_aggregate);
    if (aggregator->selection.phase && !selection_narrows_devices(&aggregator->selection))
        breakdown = aggregator_get(aggregator, &time_breakdown_aggregate);
    *(struct host_collectives *)aggregate = *host_collectives_build(aggregator->pool, aggregator->member->host,
                                                                    aggregator->selection.has_window ? &window : NULL,
                                                                    aggregator->selection.phase, breakdown);
}

static void map_collective_times(struct aggregator *aggregator, void *aggregate)
{
    *(struct host_collectives *)aggregate = *member_collective_times(aggregator->member);
}

static void code_length(struct codec *codec, int64_t *length_ps)
{
    CODE_BELOW(codec, *length_ps, 3 * TIME_LIMIT_PS + 1);
}

static void code_times(struct codec *codec, struct fleet_times *times)
{
    code_interval(codec, &times->window);
    code_length(codec, &times->work_ps);
    code_length(codec, &times->total_ps);
    code_length(codec, &times->exposed_ps);
}

/* The calls are coded column by column, with starts as differences, because that compresses best. */
static void code_calls(struct codec *codec, struct collective_calls *calls, size_t device_count)
{
    CODE_EACH (codec, text, calls->group_texts)
        code_text(codec, text);
    CODE_EACH (codec, collective, calls->collectives) {
        code_text(codec, &collective->name);
        CODE_BELOW(codec, collective->type, COLLECTIVE_TYPE_COUNT);
        code_text(codec, &collective->program_id);
        code_text(codec, &collective->group);
        code_text(codec, &collective->axis);
        code_text(codec, &collective->ranks);
        code_text(codec, &collective->group_shape);
        code_key(codec, &collective->key);
        code_amount(codec, &collective->bytes);
        CODE_BELOW(codec, collective->group_size, (uint64_t)UINT32_MAX + 1);
        CODE_BELOW(codec, collective->groups_number, calls->group_texts.count + 1);
        CODE_BELOW(codec, collective->flags, UINT16_MAX);
    }
    size_t count = code_count(codec, calls->count);
    if (!codec->out) {
        calls->count = count;
        calls->starts_ps = NEW_ARRAY(codec->pool, int64_t, count);
        calls->durations_ps = NEW_ARRAY(codec->pool, int64_t, count);
        calls->exposed_ps = NEW_ARRAY(codec->pool, int64_t, count);
        calls->offloaded_ps = NEW_ARRAY(codec->pool, int64_t, count);
        calls->collective_numbers = NEW_ARRAY(codec->pool, uint32_t, count);
        calls->device_numbers = NEW_ARRAY(codec->pool, uint16_t, count);
        calls->track_numbers = NEW_ARRAY(codec->pool, uint16_t, count);
        calls->ends_late = NEW_ARRAY(codec->pool, uint8_t, count);
    }
    for (size_t i = 0; i < count; i++) {
        CODE_BELOW(codec, calls->device_numbers[i], MIN(device_count, UINT16_MAX + 1));
        codec_require(codec->out || i == 0 || calls->device_numbers[i] >= calls->device_numbers[i - 1]);
    }
    for (size_t i = 0; i < count; i++) {
        bool follows = i > 0 && calls->device_numbers[i] == calls->device_numbers[i - 1];
        int64_t before_ps = follows ? calls->starts_ps[i - 1] : 0, step_ps = calls->starts_ps[i] - before_ps;
        code_integer(codec, &step_ps, follows ? 0 : -TIME_LIMIT_PS, 2 * TIME_LIMIT_PS - before_ps);
        if (!codec->out)
            calls->starts_ps[i] = before_ps + step_ps;
    }
    for (size_t i = 0; i < count; i++)
        CODE_BELOW(codec, calls->durations_ps[i], 2 * TIME_LIMIT_PS - calls->starts_ps[i] + 1);
    for (size_t i = 0; i < count; i++) {
        int64_t hidden_ps = calls->durations_ps[i] - calls->exposed_ps[i];
        code_integer(codec, &hidden_ps, 0, calls->durations_ps[i]);
        if (!codec->out)
            calls->exposed_ps[i] = calls->durations_ps[i] - hidden_ps;
    }
    bool has_window = calls->exposed_in_window_ps != NULL;
    CODE_BOOL(codec, has_window);
    if (has_window && !codec->out)
        calls->exposed_in_window_ps = NEW_ARRAY(codec->pool, int64_t, count);
    for (size_t i = 0; has_window && i < count; i++)
        CODE_BELOW(codec, calls->exposed_in_window_ps[i], calls->exposed_ps[i] + 1);
    for (size_t i = 0; i < count; i++)
        CODE_BELOW(codec, calls->offloaded_ps[i], calls->durations_ps[i] + 1);
    for (size_t i = 0; i < count; i++)
        CODE_BELOW(codec, calls->collective_numbers[i], calls->collectives.count);
    for (size_t i = 0; i < count; i++)
        CODE_BOOL(codec, calls->ends_late[i]);
    for (size_t i = 0; i < count; i++)
        CODE_BELOW(codec, calls->track_numbers[i], NO_CALL_TRACK + 1);
}

static void code_collectives(struct codec *codec, const struct host_info *info, void *aggregate)
{
    struct host_collectives *own = aggregate;
    CODE_EACH (codec, device, own->devices) {
        code_text(codec, &device->name);
        CODE_BOOL(codec, device->leads);
        code_times(codec, &device->whole);
    }
    codec_require(codec->out || own->devices.count <= info->devices->all.count);
    code_calls(codec, &own->calls, own->devices.count);
    CODE_EACH (codec, step, own->steps) {
        code_text(codec, &step->name);
        code_key(codec, &step->key);
        code_interval(codec, &step->window);
    }
    CODE_BOOL(codec, own->steps_are_marked);
    size_t cells = own->steps.count * own->devices.count;
    codec_require(code_count(codec, cells) == cells);
    if (!codec->out)
        own->step_times = NEW_ARRAY(codec->pool, struct fleet_times, cells);
    for (size_t i = 0; i < cells; i++)
        code_times(codec, &own->step_times[i]);
    CODE_EACH (codec, cause, own->idle_causes) {
        code_text(codec, &cause->name);
        CODE_BELOW(codec, cause->activity, ACTIVITY_COUNT);
        code_length(codec, &cause->total_ps);
        code_interval(codec, &cause->longest);
    }
    code_integer(codec, &own->rank, -1, INT64_MAX);
    code_integer(codec, &own->world_size, -1, INT64_MAX);
    CODE_BOOL(codec, own->has_subgroups);
    CODE_BOOL(codec, own->is_partial);
    CODE_BOOL(codec, own->has_phase);
    CODE_EACH (codec, window, own->phase_windows) {
        code_interval(codec, window);
        codec_require(codec->out || (window->start_ps <= window->end_ps &&
                                     (window == own->phase_windows.items || window[-1].end_ps <= window->start_ps)));
    }
}

static void code_collective_times(struct codec *codec, const struct host_info *info, void *aggregate)
{
    code_collectives(codec, info, aggregate);
    ((struct host_collectives *)aggregate)->has_only_times = true;
}

const struct host_aggregate_type host_collectives_aggregate = {.name = "host collectives",
                                                               .size = sizeof(struct host_collectives),
                                                               .map = map_collectives,
                                                               .code = code_collectives};

const struct host_aggregate_type collective_times_aggregate = {.name = "collective times",
                                                               .size = sizeof(struct host_collectives),
                                                               .map = map_collective_times,
                                                               .code = code_collective_times};
