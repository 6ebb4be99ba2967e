#include "processing/aggregate/host_info.h"

static void describe_tracks(struct host_info *info, const struct host *host)
{
    VEC_EACH (each, host->tracks) {
        const struct track *track = *each;
        bool is_counter = track->role == ROLE_COUNTER;
        info->event_count += is_counter || track->derived ? 0 : track->count;
        info->traits |= track->stats.traits;
        info->has_allocators |= track_is_allocator(track);
        info->has_inner_tracks |= track->role == ROLE_INSIDE_KERNEL;
        info->has_counters |= is_counter && !track_is_allocator(track);
    }
    VEC_EACH (device, info->devices->all)
        VEC_EACH (track, device->tracks) {
            if (device->is_cpu || !(*track)->count)
                continue;
            struct interval own = {(*track)->stats.first_ps, (*track)->stats.last_ps};
            struct interval work = info->has_work ? info->work : own;
            info->work = (struct interval){MIN(work.start_ps, own.start_ps), MAX(work.end_ps, own.end_ps)};
            info->has_work = true;
        }
}

static void *build_info(struct pool *pool, const void *context)
{
    const struct host *host = context;
    struct host_info *info = NEW(pool, struct host_info);
    *info = (struct host_info){.format = host->reader->format,
                               .extent = host_extent(host),
                               .properties = host->properties,
                               .process_count = host->processes.count,
                               .program_count = host->programs.count,
                               .parallelism_signs = host_parallelism_signs(pool, host),
                               .diagnostics = &host->diagnostics,
                               .devices = host_devices(host),
                               .meters = host_meters(host)};
    VEC_EACH (process, host->processes)
        if ((*process)->is_device)
            VEC_PUSH(pool, info->device_processes, *process);
    describe_tracks(info, host);
    return info;
}

const struct host_info *host_info_of(const struct host *host)
{
    return host_memoize(host, build_info);
}
