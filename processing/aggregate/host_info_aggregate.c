#include "processing/aggregate/host_info_aggregate.h"

static void map_host_info(struct aggregator *aggregator, void *aggregate)
{
    *(struct host_info *)aggregate = *host_info_of(aggregator->member->host);
}

static void code_properties(struct codec *codec, property_list *properties)
{
    CODE_EACH (codec, property, *properties) {
        code_text(codec, &property->key);
        code_text(codec, &property->value);
    }
}

static void code_process(struct codec *codec, struct process **place)
{
    if (!codec->out)
        *place = NEW(codec->pool, struct process);
    struct process *process = *place;
    code_text(codec, &process->name);
    code_text(codec, &process->model);
    CODE_BELOW(codec, process->kind, PROCESS_KIND_COUNT);
    CODE_BOOL(codec, process->is_device);
    CODE_BOOL(codec, process->is_auxiliary);
    CODE_BELOW(codec, process->number, UINT32_MAX);
    code_properties(codec, &process->properties);
}

static void code_diagnostic(struct codec *codec, struct diagnostic *diagnostic)
{
    CODE_BELOW(codec, diagnostic->count, UINT64_MAX);
    if (!diagnostic->count)
        return;
    CODE_BELOW(codec, diagnostic->lost_bytes, UINT64_MAX);
    CODE_BELOW(codec, diagnostic->offset_count, DIAGNOSTIC_OFFSETS + 1);
    for (unsigned i = 0; i < diagnostic->offset_count; i++)
        CODE_BELOW(codec, diagnostic->offsets[i], UINT64_MAX);
    struct str detail = str_of(diagnostic->detail);
    code_bytes(codec, &detail);
    if (!codec->out)
        memcpy(diagnostic->detail, detail.data, MIN(detail.size, sizeof diagnostic->detail - 1));
}

static void code_devices(struct codec *codec, struct devices *devices)
{
    CODE_BOOL(codec, devices->runs_operators);
    CODE_BOOL(codec, devices->lacks_kernels);
    CODE_EACH (codec, device, devices->all) {
        code_text(codec, &device->name);
        code_text(codec, &device->model);
        CODE_BOOL(codec, device->is_cpu);
        code_process(codec, (struct process **)&device->process);
        if (!codec->out)
            device->number = (uint32_t)(device - devices->all.items);
    }
}

static void code_readings(struct codec *codec, struct readings *readings, bool is_throttle)
{
    size_t count = code_count(codec, readings->count);
    code_integer(codec, &readings->interval_ns, 0, TIME_LIMIT_PS / 250);
    if (!codec->out) {
        readings->count = count;
        readings->times_ns = NEW_ARRAY(codec->pool, int64_t, count);
        readings->values = NEW_ARRAY(codec->pool, double, count);
    }
    for (size_t i = 0; i < count; i++) {
        code_integer(codec, &readings->times_ns[i], i ? readings->times_ns[i - 1] : -TIME_LIMIT_PS / 500,
                     TIME_LIMIT_PS / 500);
        code_double(codec, &readings->values[i]);
        codec_require(codec->out || !(readings->values[i] > 1e10 || readings->values[i] < (is_throttle ? 0 : -1e10)));
    }
}

static bool was_throttled(const struct meter *meter)
{
    const struct readings *throttle = &meter->gauges[GAUGE_THROTTLE];
    for (size_t i = 0; i < throttle->count; i++)
        if (throttle->values[i] > 0)
            return true;
    return false;
}

/* Readings are large, and the overview needs only those of meters that show throttling, so the others are left out. */
static void code_meters(struct codec *codec, const struct devices *devices, capture_meters *meters)
{
    CODE_EACH (codec, each, *meters) {
        struct meter *meter = &each->meter;
        const char **texts[] = {&meter->name, &meter->machine, &meter->model, &meter->power_column};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            code_text(codec, texts[i]);
        int64_t index = meter->index;
        code_integer(codec, &index, -1, INT32_MAX);
        size_t device = 0;
        while (device < devices->all.count && devices->all.items[device].process != each->process)
            device++;
        CODE_BELOW(codec, device, devices->all.count + 1);
        if (device == devices->all.count)
            code_process(codec, &each->process);
        else if (!codec->out)
            each->process = (struct process *)devices->all.items[device].process;
        if (!codec->out)
            meter->index = (int)index;
        bool has_readings = codec_pass_below(codec, was_throttled(meter), 2);
        for (int gauge = 0; has_readings && gauge < GAUGE_COUNT; gauge++)
            code_readings(codec, &meter->gauges[gauge], gauge == GAUGE_THROTTLE);
    }
}

/* A damaged trace may give a base time and event times of up to 10^36 each, which is more than code_wide() accepts. */
static void code_origin(struct codec *codec, wide_t *origin_ps)
{
    const int64_t most = (int64_t)1 << 57;
    int64_t high = (int64_t)(*origin_ps >> 64);
    uint64_t low = codec_pass(codec, (uint64_t)*origin_ps);
    code_integer(codec, &high, -most, most);
    if (!codec->out)
        *origin_ps = (wide_t)high * ((wide_t)1 << 64) + low;
}

static void code_extent(struct codec *codec, struct host_extent *extent)
{
    CODE_BOOL(codec, extent->has_events);
    CODE_BOOL(codec, extent->is_slice);
    code_origin(codec, &extent->origin_ps);
    code_time(codec, &extent->first_ps);
    code_time(codec, &extent->last_ps);
    code_time(codec, &extent->dense_first_ps);
    code_time(codec, &extent->dense_last_ps);
    codec_require(codec->out ||
                  (extent->first_ps <= extent->dense_first_ps && extent->dense_first_ps <= extent->dense_last_ps &&
                   extent->dense_last_ps <= extent->last_ps));
}

static void code_host_info(struct codec *codec, const struct host_info *unused, void *aggregate)
{
    (void)unused;
    struct host_info *info = aggregate;
    if (!codec->out) {
        info->diagnostics = NEW(codec->pool, struct diagnostics);
        info->devices = NEW(codec->pool, struct devices);
        info->meters = NEW(codec->pool, capture_meters);
    }
    code_extent(codec, &info->extent);
    code_text(codec, &info->format);
    code_properties(codec, &info->properties);
    CODE_EACH (codec, process, info->device_processes)
        code_process(codec, process);
    CODE_BELOW(codec, info->process_count, UINT32_MAX);
    CODE_BELOW(codec, info->program_count, UINT32_MAX);
    CODE_BELOW(codec, info->event_count, (uint64_t)1 << 48);
    CODE_BELOW(codec, info->traits, (uint64_t)UINT32_MAX + 1);
    CODE_BELOW(codec, info->parallelism_signs, ALL_PARALLELISM_SIGNS + 1);
    CODE_BOOL(codec, info->has_allocators);
    CODE_BOOL(codec, info->has_counters);
    CODE_BOOL(codec, info->has_inner_tracks);
    CODE_BOOL(codec, info->has_work);
    code_interval(codec, &info->work);
    /* These casts are safe because the codec writes through them only when it reads into the new objects above. */
    for (unsigned code = 0; code < DIAG_COUNT; code++)
        code_diagnostic(codec, (struct diagnostic *)&info->diagnostics->by_code[code]);
    code_devices(codec, (struct devices *)info->devices);
    code_meters(codec, info->devices, (capture_meters *)info->meters);
}

const struct host_aggregate_type host_info_aggregate = {
    .name = "host info", .size = sizeof(struct host_info), .map = map_host_info, .code = code_host_info};
