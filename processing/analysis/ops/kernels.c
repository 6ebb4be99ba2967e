#include "processing/analysis/ops/kernels.h"

#include <assert.h>

#include "processing/analysis/ops/host_op_totals.h"
#include "processing/base/share.h"
#include "processing/derive/track_selection.h"
#include "processing/semantics/device/kernel_details.h"

/* One launch shape of a kernel, or one op that launched it. The row shows the variant of each kind with the most
 * time. */
struct kernel_variant {
    size_t row;
    const struct label *label;
    const struct op_site *site;
    wide_t total_ps;
};

struct kernel_variants {
    struct map by_text;
    VEC(struct kernel_variant) all;
};

/* The sums to which the kernels of one label are added. Each is 1 + a position, or 0 for none. */
struct kernel_label_slots {
    uint32_t row, shape, owner;
    const struct op_site *site; /* the latest site seen, to which `owner` belongs */
};

struct launch_delays {
    wide_t total_ps;
    int64_t count;
};

struct kernel_table_builder {
    struct pool *pool;
    struct kernel_table table;
    const bool *is_wanted; /* by run of the current host; NULL for all */
    struct map row_by_name, owner_by_site;
    VEC(struct launch_delays) delays; /* by row */
    struct kernel_variants shapes, owners;
    const struct kernel_variant **best_shapes, **best_owners; /* by row */
};

static bool site_is_only_covered(const struct op_site *site)
{
    return site->origin == SITE_UNCLAIMED && site->unclaimed != UNCLAIMED_LAUNCHED_EARLY && *site->owner;
}

static const char *site_owner_name(const struct op_site *site)
{
    return site_is_only_covered(site) ? site->owner : site->name;
}

static uint64_t hash_variant(struct kernel_variant variant)
{
    uint64_t hash = variant.row;
    if (variant.site)
        return hash_text(site_owner_name(variant.site), hash_text(variant.site->program_id, hash));
    static const enum fact facts[] = {FACT_KERNEL_DETAILS, FACT_GRID, FACT_BLOCK, FACT_REGISTERS, FACT_SHARED_BYTES};
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        hash = hash_text(variant.label->facts[facts[i]], hash);
    return hash;
}

/* Returns 1 + the variant's position, and adds the variant if it is new. */
static uint32_t find_variant(struct pool *pool, struct kernel_variants *variants, struct kernel_variant variant)
{
    size_t number = map_number(pool, &variants->by_text, hash_variant(variant));
    if (number >= variants->all.count)
        VEC_PUSH(pool, variants->all, variant);
    return (uint32_t)number + 1;
}

static struct kernel_label_slots find_slots(struct kernel_table_builder *builder, const struct label *label)
{
    uint64_t id = kernel_id(label->name);
    size_t row = map_number(builder->pool, &builder->row_by_name, id);
    if (row >= builder->table.rows.count) {
        VEC_PUSH(builder->pool, builder->table.rows,
                 (struct kernel_row){
                     .id = id, .name = label->name, .activity = label->activity, .min_ps = INT64_MAX, .max_ps = -1});
        VEC_PUSH(builder->pool, builder->delays, (struct launch_delays){0});
    }
    uint32_t shape = find_variant(builder->pool, &builder->shapes, (struct kernel_variant){.row = row, .label = label});
    return (struct kernel_label_slots){.row = (uint32_t)row + 1, .shape = shape};
}

static uint32_t find_owner(struct kernel_table_builder *builder, size_t row, const struct label *label,
                           const struct op_site *site)
{
    if (!site || (site->origin == SITE_UNCLAIMED && text_is(site_owner_name(site), label->name)))
        return 0;
    struct map_slot *slot = map_claim(builder->pool, &builder->owner_by_site, hash_pair(row, (uintptr_t)site));
    if (!slot->value)
        slot->value = find_variant(builder->pool, &builder->owners, (struct kernel_variant){.row = row, .site = site});
    return (uint32_t)slot->value;
}

static void add_stream(struct kernel_table_builder *builder, const struct session_host *member,
                       const struct track *track, struct track_selection selected, struct kernel_label_slots *by_label)
{
    const struct attribution *attribution = host_attribution(member->host);
    EACH_SELECTED_EVENT (event, track, &selected, KIND_BIT(KIND_KERNEL)) {
        const struct label *label = event.label;
        if (builder->is_wanted) {
            const struct attributed_run *run = attribution_run(attribution, event.ref);
            if (!run || !builder->is_wanted[run - attribution->runs.items])
                continue;
        }
        int64_t time_ps = interval_overlap(selected.window, event.start_ps, event.end_ps);
        struct kernel_label_slots *slots = &by_label[label->id];
        if (!slots->row)
            *slots = find_slots(builder, label);
        size_t number = slots->row - 1;
        assert(number < builder->table.rows.count && builder->table.rows.items);
        struct kernel_row *row = &builder->table.rows.items[number];
        row->count++;
        row->total_ps += time_ps;
        row->min_ps = MIN(row->min_ps, time_ps);
        if (time_ps > row->max_ps) {
            row->max_ps = time_ps;
            row->longest = (struct session_event){member, event.ref};
        }
        const struct launch *launch = attribution_launch(attribution, event.ref);
        if (launch) {
            builder->delays.items[number].total_ps += MAX(event.start_ps - event_get(launch->event).end_ps, 0);
            builder->delays.items[number].count++;
        }
        builder->shapes.all.items[slots->shape - 1].total_ps += time_ps;
        const struct op_site *site = attribution_site(attribution, event.ref);
        if (site != slots->site)
            slots->owner = find_owner(builder, number, label, slots->site = site);
        if (slots->owner)
            builder->owners.all.items[slots->owner - 1].total_ps += time_ps;
    }
}

/* Returns each row's costliest variant, or NULL, and counts the variants in the rows. */
static const struct kernel_variant **pick_variants(struct kernel_table_builder *builder,
                                                   const struct kernel_variants *variants)
{
    const struct kernel_variant **best =
        NEW_ARRAY(builder->pool, const struct kernel_variant *, builder->table.rows.count);
    VEC_EACH (variant, variants->all) {
        struct kernel_row *row = &builder->table.rows.items[variant->row];
        row->op_count += variant->site && !site_is_only_covered(variant->site);
        row->launch_shapes += !variant->site;
        if (!best[variant->row] || variant->total_ps > best[variant->row]->total_ps)
            best[variant->row] = variant;
    }
    return best;
}

static void finish_rows(void *context, size_t first, size_t end)
{
    const struct kernel_table_builder *builder = context;
    struct pool *texts = pool_new(builder->pool); /* threads would contend for a shared pool */
    for (size_t i = first; i < end; i++) {
        struct kernel_row *row = &builder->table.rows.items[i];
        const struct kernel_variant *owner = builder->best_owners[i];
        struct launch_delays delays = builder->delays.items[i];
        struct launch_config config = launch_config_from_facts(texts, builder->best_shapes[i]->label->facts);
        row->grid = config.grid;
        row->block = config.block;
        row->registers = config.registers;
        row->shared_bytes = config.shared_bytes;
        row->occupancy = config.occupancy;
        row->owner = owner ? site_owner_name(owner->site) : NULL;
        row->op = owner && !site_is_only_covered(owner->site) ? owner->site->name : NULL;
        row->program_id = owner ? owner->site->program_id : NULL;
        row->op_id = row->op ? op_id(row->op, row->program_id) : 0;
        row->mean_ps = row->total_ps / row->count;
        row->share = share_of(row->total_ps, builder->table.total_ps);
        row->launch_delay_ps = delays.count ? delays.total_ps / delays.count : TIME_UNKNOWN;
        row->tensor_core_use =
            row->activity == ACTIVITY_COMMUNICATION ? TENSOR_CORES_NO : tensor_core_use_from_kernel_name(row->name);
        row->tensor_core = tensor_core_use_name(row->tensor_core_use);
    }
}

struct kernel_table total_kernels(struct pool *pool, const struct selection *selection, row_groups within)
{
    struct kernel_table_builder builder = {.pool = pool};
    site_totals ops = {0};
    if (within.count)
        ops = site_totals_within(pool, selection_site_totals(pool, selection, SIDE_DEVICE), within);
    VEC_EACH (member, selection->hosts) {
        const struct host *host = (*member)->host;
        if (within.count)
            builder.is_wanted =
                runs_inside_sites(pool, host_attribution(host), host_sites_of_totals(pool, *member, ops));
        struct kernel_label_slots *by_label = NEW_ARRAY(pool, struct kernel_label_slots, host->labels->all.count);
        VEC_EACH (device, host_devices(host)->all)
            VEC_EACH (track, device->tracks)
                if ((*track)->role == ROLE_STREAM && selection_has_device(selection, device))
                    add_stream(&builder, *member, *track, selection_on_track(selection, *member, *track), by_label);
        pool_release(pool, by_label);
    }
    builder.best_shapes = pick_variants(&builder, &builder.shapes);
    builder.best_owners = pick_variants(&builder, &builder.owners);
    VEC_EACH (row, builder.table.rows)
        builder.table.total_ps += row->total_ps;
    parallel_for_ranges(builder.table.rows.count, finish_rows, &builder);
    return builder.table;
}
