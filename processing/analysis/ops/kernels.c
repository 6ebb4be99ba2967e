#include "processing/analysis/ops/kernels.h"

#include <assert.h>

#include "processing/base/share.h"
#include "processing/derive/attribution/attribution.h"
#include "processing/semantics/device/kernel_details.h"

/* A launch shape or an owning op of one kernel, with its time, to find the costliest. */
struct variant {
    size_t row;
    const struct label *label;
    const struct op_site *site;
    wide_t total_ps;
};

struct variants {
    struct map by_text;
    VEC(struct variant) all;
};

/* Where the runs of a label go: 1 + a position, or 0 before its first. */
struct destination {
    uint32_t row, shape, owner;
    const struct op_site *site; /* that `owner` is of: the latest */
};

struct delays {
    wide_t total_ps;
    int64_t count;
};

struct summing {
    struct pool *pool;
    struct kernel_table table;
    struct map row_by_name, owner_by_site;
    VEC(struct delays) delays; /* by row */
    struct variants shapes, owners;
    const struct variant **best_shapes, **best_owners; /* by row */
};

static uint64_t hash_variant(struct variant variant)
{
    uint64_t hash = variant.row;
    if (variant.site)
        return hash_text(variant.site->name, hash_text(variant.site->program_id, hash));
    static const enum fact facts[] = {FACT_KERNEL_DETAILS, FACT_GRID, FACT_BLOCK, FACT_REGISTERS, FACT_SHARED_BYTES};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        hash = hash_text(variant.label->facts[facts[i]], hash);
    return hash;
}

/* 1 + its position. */
static uint32_t find_variant(struct pool *pool, struct variants *variants, struct variant variant)
{
    size_t number = map_number(pool, &variants->by_text, hash_variant(variant));
    if (number >= variants->all.count)
        VEC_PUSH(pool, variants->all, variant);
    return (uint32_t)number + 1;
}

static struct destination find_destination(struct summing *sums, const struct label *label)
{
    size_t row = map_number(sums->pool, &sums->row_by_name, hash_text(label->name, 0));
    if (row >= sums->table.rows.count) {
        VEC_PUSH(
            sums->pool, sums->table.rows,
            (struct kernel_row){.name = label->name, .activity = label->activity, .min_ps = INT64_MAX, .max_ps = -1});
        VEC_PUSH(sums->pool, sums->delays, (struct delays){0});
    }
    uint32_t shape = find_variant(sums->pool, &sums->shapes, (struct variant){.row = row, .label = label});
    return (struct destination){.row = (uint32_t)row + 1, .shape = shape};
}

static uint32_t find_owner(struct summing *sums, size_t row, const struct label *label, const struct op_site *site)
{
    if (!site || (site->origin == SITE_UNCLAIMED && text_is(site->name, label->name)))
        return 0;
    struct map_slot *slot = map_claim(sums->pool, &sums->owner_by_site, hash_pair(row, (uintptr_t)site));
    if (!slot->value)
        slot->value = find_variant(sums->pool, &sums->owners, (struct variant){.row = row, .site = site});
    return (uint32_t)slot->value;
}

static void add_stream(struct summing *sums, const struct session_host *member, const struct track *track,
                       struct interval window, struct destination *by_label)
{
    const struct attribution *attribution = host_attribution(member->host);
    EACH_EVENT (event, events_touching(track, window, KIND_BIT(KIND_KERNEL))) {
        const struct label *label = event.label;

        int64_t time_ps = interval_overlap(window, event.start_ps, event.end_ps);
        struct destination *to = &by_label[label->id];
        if (!to->row)
            *to = find_destination(sums, label);
        size_t number = to->row - 1;
        assert(number < sums->table.rows.count && sums->table.rows.items);
        struct kernel_row *row = &sums->table.rows.items[number];
        row->count++;
        row->total_ps += time_ps;
        row->min_ps = MIN(row->min_ps, time_ps);
        if (time_ps > row->max_ps) {
            row->max_ps = time_ps;
            row->longest = (struct session_event){member, event.ref};
        }
        const struct launch *launch = attribution_launch(attribution, event.ref);
        if (launch) {
            sums->delays.items[number].total_ps += MAX(event.start_ps - event_get(launch->event).end_ps, 0);
            sums->delays.items[number].count++;
        }
        sums->shapes.all.items[to->shape - 1].total_ps += time_ps;
        const struct op_site *site = attribution_site(attribution, event.ref);
        if (site != to->site)
            to->owner = find_owner(sums, number, label, to->site = site);
        if (to->owner)
            sums->owners.all.items[to->owner - 1].total_ps += time_ps;
    }
}

/* By row: its costliest variant, or NULL. Also counts them. */
static const struct variant **pick_variants(struct summing *sums, const struct variants *variants)
{
    const struct variant **best = NEW_ARRAY(sums->pool, const struct variant *, sums->table.rows.count);
    VEC_EACH (variant, variants->all) {
        struct kernel_row *row = &sums->table.rows.items[variant->row];
        ++*(variant->site ? &row->op_count : &row->launch_shapes);
        if (!best[variant->row] || variant->total_ps > best[variant->row]->total_ps)
            best[variant->row] = variant;
    }
    return best;
}

static void finish_rows(void *context, size_t first, size_t end)
{
    const struct summing *sums = context;
    struct pool *texts = pool_new(sums->pool); /* threads would queue for a shared one */
    for (size_t i = first; i < end; i++) {
        struct kernel_row *row = &sums->table.rows.items[i];
        const struct variant *owner = sums->best_owners[i];
        struct delays delays = sums->delays.items[i];
        struct launch_config config = launch_config_from_facts(texts, sums->best_shapes[i]->label->facts);
        row->grid = config.grid;
        row->block = config.block;
        row->registers = config.registers;
        row->shared_bytes = config.shared_bytes;
        row->occupancy = config.occupancy;
        row->op = owner ? owner->site->name : NULL;
        row->program_id = owner ? owner->site->program_id : NULL;
        row->mean_ps = row->total_ps / row->count;
        row->share = share_of(row->total_ps, sums->table.total_ps);
        row->launch_delay_ps = delays.count ? delays.total_ps / delays.count : TIME_UNKNOWN;
        row->tensor_core_use =
            row->activity == ACTIVITY_COMMUNICATION ? TENSOR_CORES_NO : tensor_core_use_from_kernel_name(row->name);
        row->tensor_core = tensor_core_use_name(row->tensor_core_use);
    }
}

struct kernel_table total_kernels(struct pool *pool, const struct selection *selection)
{
    struct summing sums = {.pool = pool};
    VEC_EACH (member, selection->hosts) {
        const struct host *host = (*member)->host;
        struct destination *by_label = NEW_ARRAY(pool, struct destination, host->labels->all.count);
        VEC_EACH (device, host_devices(host)->all)
            VEC_EACH (track, device->tracks)
                if ((*track)->role == ROLE_STREAM && selection_has_device(selection, device))
                    add_stream(&sums, *member, *track, selection_event_window(selection, *member), by_label);
        pool_release(pool, by_label);
    }
    sums.best_shapes = pick_variants(&sums, &sums.shapes);
    sums.best_owners = pick_variants(&sums, &sums.owners);
    VEC_EACH (row, sums.table.rows)
        sums.table.total_ps += row->total_ps;
    parallel_for_ranges(sums.table.rows.count, finish_rows, &sums);
    VEC_EACH (row, sums.table.rows)
        sums.table.tensor_core_ps += row->tensor_core_use == TENSOR_CORES_YES ? row->total_ps : 0;
    return sums.table;
}
