#include "processing/analysis/ops/kernels.h"

#include <assert.h>
#include <stdlib.h>

#include "processing/analysis/ops/ops.h"

enum { MAX_REGISTERS = 1024, MAX_SHARED_BYTES = 16 << 20 };

/* "yes", "no" or "unknown". A name is all there is to go by. */
static const char *kernel_uses_tensor_cores(const char *name)
{
    static const char *const cannot[] = {"simt", "ffma", "_MAC_", "BwdPreprocess", "BwdPostprocess", NULL};
    static const char *const does[] = {"tensorop",
                                       "wmma",
                                       "hmma",
                                       "imma",
                                       "gmma",
                                       "xmma_gemm",
                                       "xmma_fprop",
                                       "xmma_dgrad",
                                       "xmma_wgrad",
                                       "s884",
                                       "h884",
                                       "s1688",
                                       "h1688",
                                       "i8816",
                                       "s16816",
                                       "h16816",
                                       "nvjet",
                                       "mfma",
                                       "_MI16x",
                                       "_MI32x",
                                       "_MI4x",
                                       "xdlops",
                                       "flash_fwd_kernel",
                                       "flash_fwd_splitkv_kernel",
                                       "flash_bwd_dq_dk_dv",
                                       "fmha_fwd",
                                       "fmha_bwd",
                                       "_sdpa_",
                                       "FlashAttnFwd<",
                                       "FlashAttnFwdSm",
                                       "FlashAttnBwd<",
                                       "FlashAttnBwdSm",
                                       "compute_attn_ws",
                                       "GMMA",
                                       "SM80_16x8",
                                       "SM90_64x",
                                       "deep_gemm::",
                                       "tensor16x8x",
                                       "tensor64x",
                                       NULL};
    static const char *const does_not[] = {"gemv",          "elementwise",
                                           "reduce_kernel", "EigenMetaKernel",
                                           "nccl",          "batch_norm",
                                           "bn_fw",         "bn_bw",
                                           "layer_norm",    "softmax",
                                           "SoftMax",       "pool",
                                           "CatArray",      "multi_tensor_apply",
                                           "nchwToNhwc",    "nhwcToNchw",
                                           "__amd_rocclr",  NULL};
    static const char *const plain_fusions[] = {"loop_",       "input_",      "wrapped_", "triton_poi_",
                                                "triton_red_", "triton_per_", NULL};
    if (text_has_one_of(name, cannot) || text_starts_one_of(name, plain_fusions) || text_has_one_of(name, does_not))
        return "no";
    if (text_has_one_of(name, does))
        return "yes";
    return strstr(name, "sgemm") || strstr(name, "scudnn") ? "no" : "unknown";
}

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

/* The value after `key` in text such as "regs:16 grid:1,1,1". */
static const char *detail(struct pool *pool, const struct label *label, const char *key)
{
    const char *details = label->facts[FACT_KERNEL_DETAILS], *at = strstr(details, key);
    if (!at || (at > details && at[-1] != ' ' && at[-1] != '\n'))
        return "";
    at += strlen(key);
    return text_copy(pool, (struct str){at, strcspn(at, " \n")});
}

static const char *dimensions(struct pool *pool, const struct label *label, enum fact fact, const char *key)
{
    const char *list = label->facts[fact];
    return list[0] == '[' ? text_copy(pool, (struct str){list + 1, strcspn(list + 1, "]")}) : detail(pool, label, key);
}

static double number_in(const char *text)
{
    return is_digit(text[0]) ? strtod(text, NULL) : NAN;
}

static void describe_launch(struct pool *pool, struct kernel_row *row, const struct label *label)
{
    static const char *const shared_keys[] = {"shm:", "static_shared:", "dynamic_shared:", "group_mem:"};
    row->grid = dimensions(pool, label, FACT_GRID, "grid:");
    row->block = dimensions(pool, label, FACT_BLOCK, "block:");
    row->registers = number_in(label->facts[FACT_REGISTERS]);
    add_known(&row->registers, number_in(detail(pool, label, "regs:")));
    row->shared_bytes = number_in(label->facts[FACT_SHARED_BYTES]);
    for (size_t i = 0; i < COUNT_OF(shared_keys); i++)
        add_known(&row->shared_bytes, number_in(detail(pool, label, shared_keys[i])));
    /* Some collectors leave these unset, so that they hold what was in memory. */
    if (row->registers > MAX_REGISTERS || row->shared_bytes > MAX_SHARED_BYTES)
        row->registers = row->shared_bytes = NAN;
    /* Collectors write 0 when they could not work it out, and no kernel that ran has none. */
    double percent =
        number_in(*label->facts[FACT_OCCUPANCY] ? label->facts[FACT_OCCUPANCY] : detail(pool, label, "occ_pct:"));
    row->occupancy = percent > 0 && percent <= 100 ? percent / 100 : NAN;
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
        describe_launch(texts, row, sums->best_shapes[i]->label);
        row->op = owner ? owner->site->name : NULL;
        row->program_id = owner ? owner->site->program_id : NULL;
        row->mean_ps = row->total_ps / row->count;
        row->share = share_of(row->total_ps, sums->table.total_ps);
        row->launch_delay_ps = delays.count ? delays.total_ps / delays.count : TIME_UNKNOWN;
        row->tensor_core = row->activity == ACTIVITY_COMMUNICATION ? "no" : kernel_uses_tensor_cores(row->name);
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
        sums.table.tensor_core_ps += text_is(row->tensor_core, "yes") ? row->total_ps : 0;
    return sums.table;
}
