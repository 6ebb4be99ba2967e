#include "processing/analysis/kernel/gpu_regions.h"

#include <math.h>

#include "processing/model/cursor.h"
#include "processing/read/load.h"
#include "processing/semantics/kernel/gpu_traces.h"

struct trace_load {
    struct pool *pool;
    struct str bytes;
    const struct host *host;
};

static void load_bytes(void *context)
{
    struct trace_load *load = context;
    load->host = load_host(load->pool, load->bytes, (struct load_options){0});
}

static const struct host *load_trace(struct pool *pool, const struct dump_file *file)
{
    struct trace_load load = {.pool = pool, .bytes = dump_file_read(pool, file)};
    struct error err;
    if (guard_run(load_bytes, &load, &err))
        return load.host;
    if (err.code == ERR_NO_MEMORY)
        fail_with(&err);
    fail(err.code, "%s: %s", file->path, err.message);
}

static bool is_from_proton(const struct dump_file *file)
{
    return kernel_trace_is_protons(file->parsed.stage);
}

text_list gpu_trace_kernels(struct pool *pool, const struct dump_file *file)
{
    text_list names = {0};
    if (!is_from_proton(file)) {
        VEC_PUSH(pool, names, *file->parsed.owner ? file->parsed.owner : UNNAMED_KERNEL_NAME);
        return names;
    }
    struct pool *scratch = pool_new(pool);
    const struct host *host = load_trace(scratch, file);
    struct map seen = {0};
    VEC_EACH (process, host->processes) {
        struct str name = proton_process_kernel((*process)->name);
        if (name.size && map_number(scratch, &seen, hash_bytes(name.data, name.size, 0)) == names.count)
            VEC_PUSH(pool, names, text_copy(pool, name));
    }
    pool_free(scratch);
    return names;
}

struct traced_warp {
    interval_list busy;
    size_t block;
};

struct traced_block {
    const struct process *process;
    VEC(const struct track *) tracks;
    double cycles;
};

struct gpu_region_counter {
    struct pool *pool, *scratch;
    struct gpu_regions out;
    struct map row_numbers, warp_numbers, block_numbers;
    VEC(struct traced_warp) warps;
    VEC(struct traced_block) blocks;
};

static double cycles_of(int64_t ps)
{
    return round((double)ps / PS_PER_TRACE_CYCLE);
}

static struct region_row *find_row(struct gpu_region_counter *counter, const char *name)
{
    uint64_t id = hash_text(name, 0);
    size_t number = map_number(counter->scratch, &counter->row_numbers, id);
    if (number == counter->out.rows.count)
        VEC_PUSH(counter->pool, counter->out.rows,
                 (struct region_row){.id = id,
                                     .name = text_copy(counter->pool, str_of(name)),
                                     .total_ps = TIME_UNKNOWN,
                                     .busy_ps = TIME_UNKNOWN,
                                     .min_cycles = INFINITY});
    return &counter->out.rows.items[number];
}

static void add_track(struct gpu_region_counter *counter, const struct track *track)
{
    size_t block = map_number(counter->scratch, &counter->block_numbers, track->process->number);
    if (block == counter->blocks.count)
        VEC_PUSH(counter->scratch, counter->blocks, (struct traced_block){.process = track->process});
    VEC_PUSH(counter->scratch, counter->blocks.items[block].tracks, track);
    struct str name = proton_thread_warp(track->name);
    size_t warp = map_number(counter->scratch, &counter->warp_numbers, hash_bytes(name.data, name.size, block));
    if (warp == counter->warps.count)
        VEC_PUSH(counter->scratch, counter->warps, (struct traced_warp){.block = block});
    EACH_EVENT (event, events_of(track, ANY_TRAITS)) {
        /* The end of such a region is not known. */
        if (event.label->flags & LABEL_UNFINISHED) {
            counter->out.is_partial = true;
            continue;
        }
        struct region_row *row = find_row(counter, event.label->name);
        double cycles = cycles_of(event_duration(event));
        row->count++;
        row->total_cycles += cycles;
        row->min_cycles = fmin(row->min_cycles, cycles);
        row->max_cycles = fmax(row->max_cycles, cycles);
        VEC_PUSH(counter->scratch, counter->warps.items[warp].busy, event_interval(event));
    }
}

static void add_lanes(struct gpu_region_counter *counter, const struct track *track, int64_t origin_ps)
{
    struct gpu_block *block = &counter->out.block;
    const char *warp = text_copy(counter->pool, proton_thread_warp(track->name));
    int64_t ends_ps[MAX_BLOCK_LANES];
    size_t first_lane = block->lanes.count, depth = 0;
    EACH_EVENT (event, events_of(track, ANY_TRAITS)) {
        while (depth && ends_ps[depth - 1] <= event.start_ps)
            depth--;
        size_t lane = first_lane + depth;
        if (lane == MAX_BLOCK_LANES || block->spans.count == MAX_BLOCK_SPANS) {
            block->is_cut = true;
            return;
        }
        if (event.label->flags & LABEL_UNFINISHED)
            continue;
        if (lane == block->lanes.count)
            VEC_PUSH(counter->pool, block->lanes, warp);
        ends_ps[depth++] = event.end_ps;
        VEC_PUSH(counter->pool, block->spans,
                 (struct block_span){find_row(counter, event.label->name)->name, lane,
                                     cycles_of(event.start_ps - origin_ps), cycles_of(event_duration(event))});
    }
}

static void draw_block(struct gpu_region_counter *counter, size_t number, bool is_proton)
{
    const struct traced_block *block = &counter->blocks.items[number];
    const char *name = block->process->name, *pid = strrchr(name, ' ');
    size_t sm_from_1;
    if (is_proton)
        name += proton_process_kernel(name).size + 1;
    else if (pid && (pid++, text_take_number(&pid, &sm_from_1)) && sm_from_1)
        name = text_format(counter->scratch, "SM %zu", sm_from_1 - 1);
    counter->out.block = (struct gpu_block){.name = text_copy(counter->pool, str_of(name)), .number = number};
    int64_t origin_ps = INT64_MAX;
    VEC_EACH (track, block->tracks)
        origin_ps = MIN(origin_ps, (*track)->stats.first_ps);
    VEC_EACH (track, block->tracks)
        add_lanes(counter, *track, origin_ps);
}

struct gpu_regions gpu_regions_total(struct pool *pool, const struct dump_file *file, const char *kernel, int64_t block)
{
    struct gpu_region_counter counter = {.pool = pool, .scratch = pool_new(pool)};
    struct gpu_regions *out = &counter.out;
    const struct host *host = load_trace(counter.scratch, file);
    out->is_partial = host_is_partial(host);
    /* Any trace can have such a name, and its times would then be no cycles. */
    VEC_EACH (label, host->labels->all)
        if (!is_from_proton(file) && *(*label)->category)
            fail(ERR_NOT_A_PROFILE, "%s: its events are not as Mosaic GPU writes them", file->path);
    VEC_EACH (track, host->tracks)
        if ((*track)->role == ROLE_THREAD && (*track)->count &&
            (!is_from_proton(file) || str_is(proton_process_kernel((*track)->process->name), kernel)))
            add_track(&counter, *track);
    out->block_count = counter.blocks.count;
    out->warp_count = counter.warps.count;
    VEC_EACH (warp, counter.warps) {
        intervals_merge(&warp->busy);
        VEC_EACH (interval, warp->busy) {
            counter.blocks.items[warp->block].cycles += cycles_of(interval_length(*interval));
            out->warp_cycles += cycles_of(interval_length(*interval));
        }
    }
    VEC_EACH (row, out->rows) {
        row->mean_cycles = row->total_cycles / (double)row->count;
        row->share = out->warp_cycles > 0 ? row->total_cycles / out->warp_cycles : NAN;
    }
    if (block >= (int64_t)out->block_count)
        fail(ERR_BAD_REQUEST, "block: %s has %zu blocks of this kernel, numbered from 0", file->name, out->block_count);
    size_t chosen = (size_t)MAX(block, 0);
    for (size_t i = 0; block < 0 && i < counter.blocks.count; i++)
        chosen = counter.blocks.items[i].cycles > counter.blocks.items[chosen].cycles ? i : chosen;
    if (counter.blocks.count)
        draw_block(&counter, chosen, is_from_proton(file));
    pool_free(counter.scratch);
    return *out;
}
