#include "processing/analysis/ops/kernels.h"

#include <assert.h>

#include "processing/aggregate/host_visit.h"
#include "processing/analysis/ops/host_op_totals.h"
#include "processing/analysis/timeline/result_keeper.h"
#include "processing/base/share.h"
#include "processing/derive/track_selection.h"
#include "processing/semantics/device/kernel_details.h"
#include "processing/semantics/kernel/short_names.h"

/* One launch shape of a kernel, or one op that launched it. The row shows the variant of each kind with the most
 * time. */
struct kernel_variant {
    size_t row;
    const char *const *facts;       /* of a launch shape; NULL for an op */
    const char *owner, *program_id; /* of an op, or of what only covers the kernel */
    bool is_op;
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
    struct result_keeper keeper;
    row_groups within;
    struct map row_by_name;

    /* These four are about the host that is being visited. */
    struct pool *scratch;
    const struct session_host *member;
    const bool *is_wanted; /* by run; NULL for all */
    struct map owner_by_site;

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
    if (variant.owner)
        return hash_text(variant.owner, hash_text(variant.program_id, hash));
    static const enum fact facts[] = {FACT_KERNEL_DETAILS, FACT_GRID, FACT_BLOCK, FACT_REGISTERS, FACT_SHARED_BYTES};
    for (size_t i = 0; variant.facts && i < COUNT_OF(facts); i++)
        hash = hash_text(variant.facts[facts[i]], hash);
    return hash;
}

static struct kernel_variant keep_variant(struct kernel_table_builder *builder, struct kernel_variant variant)
{
    variant.owner = keeper_text(&builder->keeper, builder->member, variant.owner);
    variant.program_id = keeper_text(&builder->keeper, builder->member, variant.program_id);
    if (!variant.facts || !member_may_be_released(builder->member))
        return variant;
    const char **facts = pool_small(builder->pool, FACT_COUNT * sizeof *facts);
    for (size_t i = 0; i < FACT_COUNT; i++)
        facts[i] = keeper_copy(&builder->keeper, variant.facts[i]);
    variant.facts = facts;
    return variant;
}

/* Returns 1 + the variant's position, and adds the variant if it is new. */
static uint32_t find_variant(struct kernel_table_builder *builder, struct kernel_variants *variants,
                             struct kernel_variant variant)
{
    size_t number = map_number(builder->pool, &variants->by_text, hash_variant(variant));
    if (number >= variants->all.count)
        VEC_PUSH(builder->pool, variants->all, keep_variant(builder, variant));
    return (uint32_t)number + 1;
}

static struct kernel_label_slots find_slots(struct kernel_table_builder *builder, const struct label *label)
{
    uint64_t id = kernel_id(label->name);
    size_t row = map_number(builder->pool, &builder->row_by_name, id);
    if (row >= builder->table.rows.count) {
        VEC_PUSH(builder->pool, builder->table.rows,
                 (struct kernel_row){.id = id,
                                     .name = keeper_text(&builder->keeper, builder->member, label->name),
                                     .activity = label->activity,
                                     .min_ps = INT64_MAX,
                                     .max_ps = -1});
        VEC_PUSH(builder->pool, builder->delays, (struct launch_delays){0});
    }
    uint32_t shape =
        find_variant(builder, &builder->shapes, (struct kernel_variant){.row = row, .facts = label->facts});
    return (struct kernel_label_slots){.row = (uint32_t)row + 1, .shape = shape};
}

static uint32_t find_owner(struct kernel_table_builder *builder, size_t row, const struct label *label,
                           const struct op_site *site)
{
    if (!site || (site->origin == SITE_UNCLAIMED && text_is(site_owner_name(site), label->name)))
        return 0;
    struct map_slot *slot = map_claim(builder->scratch, &builder->owner_by_site, hash_pair(row, (uintptr_t)site));
    if (!slot->value)
        slot->value = find_variant(builder, &builder->owners,
                                   (struct kernel_variant){.row = row,
                                                           .owner = site_owner_name(site),
                                                           .program_id = site->program_id,
                                                           .is_op = !site_is_only_covered(site)});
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
        row->op_count += variant->is_op;
        row->launch_shapes += !variant->owner;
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
        struct launch_config config = launch_config_from_facts(texts, builder->best_shapes[i]->facts);
        row->grid = config.grid;
        row->block = config.block;
        row->grid_blocks = config.grid_blocks;
        row->block_threads = config.block_threads;
        row->registers = config.registers;
        row->shared_bytes = config.shared_bytes;
        row->occupancy = config.occupancy;
        row->owner = owner ? owner->owner : NULL;
        row->op = owner && owner->is_op ? owner->owner : NULL;
        row->program_id = owner ? owner->program_id : NULL;
        row->op_id = row->op ? op_id(row->op, row->program_id) : 0;
        row->mean_ps = row->total_ps / row->count;
        row->share = share_of(row->total_ps, builder->table.total_ps);
        row->on_path_ps = row->slack_ps = TIME_UNKNOWN;
        row->launch_delay_ps = delays.count ? delays.total_ps / delays.count : TIME_UNKNOWN;
        row->tensor_core_use =
            row->activity == ACTIVITY_COMMUNICATION ? TENSOR_CORES_NO : tensor_core_use_from_kernel_name(row->name);
        row->tensor_core = tensor_core_use_name(row->tensor_core_use);
    }
}

static bool host_has_kernels(const struct host_info *info)
{
    return info->traits & KIND_BIT(KIND_KERNEL);
}

/* Returns the totals of the host's ops, if the table needs them. */
static void *prepare_host(void *context, struct pool *scratch, const struct selection *one)
{
    site_totals *ops = NEW(scratch, site_totals);
    host_attribution(visited_member(one)->host);
    if (((const struct kernel_table_builder *)context)->within.count)
        *ops = selection_site_totals(scratch, one, SIDE_DEVICE);
    return ops;
}

static void add_host(void *context, struct pool *scratch, const struct selection *one, void *ops)
{
    struct kernel_table_builder *builder = context;
    const struct session_host *member = builder->member = visited_member(one);
    const struct host *host = member->host;
    builder->scratch = scratch;
    builder->owner_by_site = (struct map){0};
    if (builder->within.count) {
        site_totals within = site_totals_within(scratch, *(site_totals *)ops, builder->within);
        builder->is_wanted =
            runs_inside_sites(scratch, host_attribution(host), host_sites_of_totals(scratch, member, within));
        VEC_EACH (group, builder->within)
            group->name = keeper_copy(&builder->keeper, group->name);
    }
    struct kernel_label_slots *by_label = NEW_ARRAY(scratch, struct kernel_label_slots, host->labels->all.count);
    VEC_EACH (device, host_devices(host)->all)
        VEC_EACH (track, device->tracks)
            if ((*track)->role == ROLE_STREAM && selection_has_device(one, device))
                add_stream(builder, member, *track, selection_on_track(one, member, *track), by_label);
    VEC_EACH (row, builder->table.rows)
        if (row->longest.member == member)
            row->longest = keeper_event(&builder->keeper, row->longest);
}

struct kernel_table total_kernels(struct pool *pool, const struct selection *selection, row_groups within)
{
    struct kernel_table_builder builder = {.pool = pool, .keeper.pool = pool, .within = within};
    /* The groups get their names from the ops, so a host without kernels is visited for those too. */
    hosts_visit(pool, selection,
                &(struct host_visitor){.map = prepare_host,
                                       .add = add_host,
                                       .context = &builder,
                                       .wants = within.count ? NULL : host_has_kernels});
    builder.best_shapes = pick_variants(&builder, &builder.shapes);
    builder.best_owners = pick_variants(&builder, &builder.owners);
    VEC_EACH (row, builder.table.rows)
        builder.table.total_ps += row->total_ps;
    parallel_for_ranges(builder.table.rows.count, finish_rows, &builder);
    VEC_ASSIGN_SHORT_NAMES(pool, builder.table.rows, name);
    return builder.table;
}
