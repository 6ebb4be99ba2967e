/* part_aggregate.c - a host's collectives, steps and pastimes, as an aggregate. */
#include "processing/analysis/fleet/part_aggregate.h"
#include "processing/analysis/fleet/part.h"
#include "processing/analysis/time/usage.h"

static void map_part(struct aggregator *aggregator, void *aggregate)
{
    struct interval window = selection_chosen_window(&aggregator->selection, aggregator->member);
    const struct host_usage *usage =
        aggregator->selection.device ? NULL : aggregator_peek(aggregator, &usage_aggregate);
    *(struct fleet_part *)aggregate = *fleet_part_build(aggregator->pool, aggregator->member->host,
                                                        aggregator->selection.has_window ? &window : NULL, usage);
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

/* By column, which compresses best. */
static void code_log(struct codec *codec, struct collective_log *log, size_t device_count)
{
    CODE_EACH (codec, collective, log->collectives) {
        code_text(codec, &collective->name);
        code_text(codec, &collective->type);
        code_text(codec, &collective->program_id);
        code_text(codec, &collective->group);
        code_key(codec, &collective->key);
        code_amount(codec, &collective->bytes);
        CODE_BELOW(codec, collective->group_size, (uint64_t)UINT32_MAX + 1);
        CODE_BELOW(codec, collective->flags, UINT16_MAX);
    }
    size_t count = code_count(codec, log->count);
    if (!codec->out) {
        log->count = count;
        log->starts = NEW_ARRAY(codec->pool, int64_t, count);
        log->durations = NEW_ARRAY(codec->pool, int64_t, count);
        log->exposed = NEW_ARRAY(codec->pool, int64_t, count);
        log->collective_numbers = NEW_ARRAY(codec->pool, uint32_t, count);
        log->device_numbers = NEW_ARRAY(codec->pool, uint16_t, count);
        log->ends_late = NEW_ARRAY(codec->pool, uint8_t, count);
    }
    for (size_t i = 0; i < count; i++) {
        CODE_BELOW(codec, log->device_numbers[i], MIN(device_count, UINT16_MAX + 1));
        codec_require(codec->out || i == 0 || log->device_numbers[i] >= log->device_numbers[i - 1]);
    }
    for (size_t i = 0; i < count; i++) {
        bool follows = i > 0 && log->device_numbers[i] == log->device_numbers[i - 1];
        int64_t before_ps = follows ? log->starts[i - 1] : 0, step_ps = log->starts[i] - before_ps;
        code_integer(codec, &step_ps, follows ? 0 : -TIME_LIMIT_PS, 2 * TIME_LIMIT_PS - before_ps);
        if (!codec->out)
            log->starts[i] = before_ps + step_ps;
    }
    for (size_t i = 0; i < count; i++)
        CODE_BELOW(codec, log->durations[i], 2 * TIME_LIMIT_PS - log->starts[i] + 1);
    for (size_t i = 0; i < count; i++) {
        int64_t hidden_ps = log->durations[i] - log->exposed[i];
        code_integer(codec, &hidden_ps, 0, log->durations[i]);
        if (!codec->out)
            log->exposed[i] = log->durations[i] - hidden_ps;
    }
    for (size_t i = 0; i < count; i++)
        CODE_BELOW(codec, log->collective_numbers[i], log->collectives.count);
    for (size_t i = 0; i < count; i++)
        CODE_BOOL(codec, log->ends_late[i]);
}

static void code_part(struct codec *codec, const struct host_info *info, void *aggregate)
{
    struct fleet_part *part = aggregate;
    CODE_EACH (codec, device, part->devices) {
        code_text(codec, &device->name);
        CODE_BOOL(codec, device->leads);
        code_times(codec, &device->whole);
    }
    codec_require(codec->out || part->devices.count <= info->devices->all.count);
    code_log(codec, &part->log, part->devices.count);
    CODE_EACH (codec, step, part->steps) {
        code_text(codec, &step->name);
        code_key(codec, &step->key);
        code_interval(codec, &step->window);
    }
    CODE_BOOL(codec, part->steps_are_marked);
    size_t cells = part->steps.count * part->devices.count;
    codec_require(code_count(codec, cells) == cells);
    if (!codec->out)
        part->step_times = NEW_ARRAY(codec->pool, struct fleet_times, cells);
    for (size_t i = 0; i < cells; i++)
        code_times(codec, &part->step_times[i]);
    CODE_EACH (codec, idle_cause, part->idle_causes) {
        code_text(codec, &idle_cause->name);
        CODE_BELOW(codec, idle_cause->activity, ACTIVITY_COUNT);
        code_length(codec, &idle_cause->total_ps);
        code_interval(codec, &idle_cause->longest);
    }
    code_integer(codec, &part->rank, -1, INT64_MAX);
    code_integer(codec, &part->world_size, -1, INT64_MAX);
    CODE_BOOL(codec, part->is_partial);
}

const struct host_aggregate_type fleet_aggregate = {
    .name = "fleet part", .size = sizeof(struct fleet_part), .map = map_part, .code = code_part};
