#include "processing/analysis/memory/allocator_peaks.h"

#include "processing/analysis/memory/allocators.h"

static void map_peaks(struct aggregator *aggregator, void *aggregate)
{
    struct allocator_peaks *peaks = aggregate;
    *peaks = (struct allocator_peaks){.device_bytes = NAN, .host_bytes = NAN};
    allocator_uses uses = allocators_in_selection(aggregator->pool, &aggregator->selection);
    VEC_EACH (use, uses) {
        double *most = use->allocator->device ? &peaks->device_bytes : &peaks->host_bytes;
        *most = fmax(*most, allocator_value(use->allocator, SERIES_IN_USE, use->peak));
        *(use->allocator->device ? &peaks->device_omits_earlier : &peaks->host_omits_earlier) |=
            use->allocator->omits_earlier;
    }
}

static void code_peaks(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    struct allocator_peaks *peaks = aggregate;
    code_double(codec, &peaks->device_bytes);
    code_double(codec, &peaks->host_bytes);
    CODE_BOOL(codec, peaks->device_omits_earlier);
    CODE_BOOL(codec, peaks->host_omits_earlier);
}

const struct host_aggregate_type allocator_peaks_aggregate = {
    .name = "peaks", .size = sizeof(struct allocator_peaks), .map = map_peaks, .code = code_peaks};

static bool add_peaks(void *context, size_t place, const void *aggregate)
{
    (void)place;
    struct allocator_peaks *all = context;
    const struct allocator_peaks *own = aggregate;
    *all = (struct allocator_peaks){fmax(all->device_bytes, own->device_bytes), fmax(all->host_bytes, own->host_bytes),
                                    all->device_omits_earlier || own->device_omits_earlier,
                                    all->host_omits_earlier || own->host_omits_earlier};
    return false;
}

struct allocator_peaks reduce_allocator_peaks(struct reduction *reduction)
{
    struct allocator_peaks all = {.device_bytes = NAN, .host_bytes = NAN};
    reduce_hosts(reduction, &allocator_peaks_aggregate, add_peaks, &all);
    return all;
}
