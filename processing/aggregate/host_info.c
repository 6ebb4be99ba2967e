#include "processing/aggregate/host_info.h"

static void *build_info(struct pool *pool, const void *context)
{
    const struct host *host = context;
    struct host_info *info = NEW(pool, struct host_info);
    *info = (struct host_info){.format = host->reader->format,
                               .extent = host_extent(host),
                               .properties = host->properties,
                               .process_count = host->processes.count,
                               .program_count = host->programs.count,
                               .diagnostics = &host->diagnostics,
                               .devices = host_devices(host),
                               .meters = host_meters(host)};
    VEC_EACH (process, host->processes)
        if ((*process)->is_device)
            VEC_PUSH(pool, info->device_processes, *process);
    return info;
}

const struct host_info *host_info_of(const struct host *host)
{
    return host_memoize(host, build_info);
}
