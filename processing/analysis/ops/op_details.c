#include "processing/analysis/ops/op_details.h"

#include "processing/analysis/ops/host_op_totals.h"
#include "processing/analysis/ops/kernels.h"
#include "processing/base/sort.h"
#include "processing/derive/track_selection.h"

enum { HISTOGRAM_BINS = 24 };

struct op_details_builder {
    struct pool *pool;
    struct op_details *card;
    const struct session_host *member;
    site_totals totals; /* of the op */
    struct map shapes, kernels;
    VEC(int64_t) durations; /* of the runs that are not inside a run of the same op */
};

static struct op_details_part *add_part(struct pool *pool, struct map *numbers, op_details_parts *parts,
                                        const char *name, const char *types, int64_t time_ps)
{
    size_t number = map_number(pool, numbers, hash_text(name, hash_text(types, 0)));
    if (number == parts->count)
        VEC_PUSH(pool, *parts, (struct op_details_part){.name = name, .types = types});
    parts->items[number].count++;
    parts->items[number].total_ps += time_ps;
    return &parts->items[number];
}

static void add_run(void *context, const struct op_run *run)
{
    struct op_details_builder *builder = context;
    const struct session_host *member = builder->member;
    VEC_PUSH(builder->pool, builder->card->runs,
             (struct op_details_run){{member, run->event},
                                     member->name,
                                     run->device ? run->device->name : NULL,
                                     event_get(run->event).start_ps + member->offset_ps,
                                     run->total_ps});
    if (!run->repeats)
        VEC_PUSH(builder->pool, builder->durations, run->total_ps);
    const struct label *label = run->site->label;
    if (label && *label->facts[FACT_SHAPES])
        add_part(builder->pool, &builder->shapes, &builder->card->shapes, label->facts[FACT_SHAPES],
                 label->facts[FACT_TYPES], run->repeats ? 0 : run->total_ps);
}

static void add_kernel(struct op_details_builder *builder, const struct label *label, struct event_ref event,
                       int64_t time_ps)
{
    struct op_details_part *kernel =
        add_part(builder->pool, &builder->kernels, &builder->card->kernels, label->name, "", time_ps);
    if (kernel->count > 1 && time_ps <= kernel->longest_ps)
        return;
    kernel->id = label->kind == KIND_KERNEL ? kernel_id(label->name) : 0;
    kernel->longest_ps = time_ps;
    kernel->longest = (struct session_event){builder->member, event};
}

static void add_kernels(struct op_details_builder *builder, const struct selection *selection,
                        const struct track *stream, const bool *is_within)
{
    const struct attribution *attribution = host_attribution(builder->member->host);
    struct track_selection selected = selection_on_track(selection, builder->member, stream);
    EACH_SELECTED_EVENT (event, stream, &selected, ANY_TRAITS) {
        const struct attributed_run *run = attribution_run(attribution, event.ref);
        if (run && is_within[run - attribution->runs.items])
            add_kernel(builder, event.label, event.ref,
                       interval_overlap(selected.window, event.start_ps, event.end_ps));
    }
}

static void add_runs_of_part(struct op_details_builder *builder, const struct run_part *part)
{
    const struct host *host = part->member->host;
    const struct attribution *attribution = host_attribution(host);
    builder->member = part->member;
    bool *is_wanted = host_sites_of_totals(builder->pool, part->member, builder->totals);
    op_runs_visit_some(builder->pool, part, is_wanted, add_run, builder);
    bool *is_within = part->device ? NULL : runs_inside_sites(builder->pool, attribution, is_wanted);
    VEC_EACH (device, host_devices(host)->all)
        VEC_EACH (track, device->tracks)
            if (is_within && (*track)->role == ROLE_STREAM && selection_has_device(part->selection, device))
                add_kernels(builder, part->selection, *track, is_within);
    pool_release(builder->pool, is_within);
    pool_release(builder->pool, is_wanted);
}

static int compare_runs(const struct op_details_run *x, const struct op_details_run *y)
{
    if (x->duration_ps != y->duration_ps)
        return COMPARE(y->duration_ps, x->duration_ps);
    if (x->start_ps != y->start_ps)
        return COMPARE(x->start_ps, y->start_ps);
    if (x->event.member != y->event.member)
        return COMPARE(x->event.member->number, y->event.member->number);
    struct event_ref p = x->event.event, q = y->event.event;
    return p.track != q.track ? COMPARE(p.track->number, q.track->number) : COMPARE(p.index, q.index);
}

static bool run_follows(const void *runs, uint32_t a, uint32_t b)
{
    return compare_runs((const struct op_details_run *)runs + a, (const struct op_details_run *)runs + b) > 0;
}

static void keep_longest(struct pool *pool, struct op_details *card, size_t most)
{
    size_t count = card->run_count = card->runs.count, wanted = MIN(count, most);
    uint32_t *order = NEW_ARRAY(pool, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)i;
    sort_first(order, count, wanted, run_follows, card->runs.items);
    struct op_details_run *longest = NEW_ARRAY(pool, struct op_details_run, wanted);
    for (size_t i = 0; i < wanted; i++)
        longest[i] = card->runs.items[order[i]];
    card->runs.items = longest;
    card->runs.count = card->runs.capacity = wanted;
}

static int compare_parts(const void *a, const void *b)
{
    const struct op_details_part *x = a, *y = b;
    if (x->total_ps != y->total_ps)
        return COMPARE(y->total_ps, x->total_ps);
    return text_is(x->name, y->name) ? strcmp(x->types, y->types) : strcmp(x->name, y->name);
}

static void make_histogram(struct pool *pool, struct op_details *card)
{
    wide_t least_ps = card->runs.items[0].duration_ps, most_ps = least_ps;
    VEC_EACH (run, card->runs) {
        least_ps = MIN(least_ps, run->duration_ps);
        most_ps = MAX(most_ps, run->duration_ps);
    }
    wide_t range_ps = most_ps - least_ps, width_ps = range_ps / HISTOGRAM_BINS + 1;
    const struct op_details_run *longest[HISTOGRAM_BINS] = {0};
    for (wide_t from_ps = 0; from_ps <= range_ps; from_ps += width_ps)
        VEC_PUSH(pool, card->histogram,
                 (struct op_details_bin){.from_ps = least_ps + from_ps, .to_ps = least_ps + from_ps + width_ps});
    VEC_EACH (run, card->runs) {
        size_t number = (size_t)((run->duration_ps - least_ps) / width_ps);
        card->histogram.items[number].count++;
        if (!longest[number] || compare_runs(run, longest[number]) < 0) {
            longest[number] = run;
            card->histogram.items[number].example = run->event;
        }
    }
}

/* Returns the totals of the op that `lookup` names, which are empty if there is none. */
static site_totals find_totals(struct pool *pool, site_totals totals, const struct op_lookup *lookup)
{
    site_totals named = {0}, within = site_totals_within(pool, totals, lookup->within);
    VEC_EACH (total, within)
        if ((!lookup->name || text_is(total->site->name, lookup->name)) &&
            (!lookup->program_id || text_is(total->site->program_id, lookup->program_id)))
            VEC_PUSH(pool, named, *total);
    if (named.count == 0)
        return named;
    struct op_table ops = op_table_build(pool, named, GROUP_OP);
    struct row_group op = {.id = ops.rows.items[0].id};
    VEC_EACH (row, ops.rows)
        op.id = lookup->name && !*row->program_id ? row->id : op.id;
    return site_totals_within(pool, named, (row_groups){.items = &op, .count = 1});
}

static wide_t sum_self_time(site_totals totals)
{
    wide_t all_ps = 0;
    VEC_EACH (total, totals)
        all_ps += total->self_ps;
    return all_ps;
}

bool op_details_build(struct pool *pool, const struct selection *selection, const struct ceiling_inputs *inputs,
                      const struct op_lookup *lookup, struct op_details *card)
{
    site_totals totals = selection_site_totals(pool, selection, lookup->side);
    site_totals sparse_core_totals = site_totals_take_sparse_cores(pool, &totals);
    struct op_details_builder builder = {.pool = pool, .card = card, .totals = find_totals(pool, totals, lookup)};
    bool is_on_sparse_core = builder.totals.count == 0;
    if (is_on_sparse_core)
        builder.totals = find_totals(pool, sparse_core_totals, lookup);
    if (builder.totals.count == 0)
        return false;
    site_totals_set_limits(pool, builder.totals, inputs);
    *card = (struct op_details){.row = op_table_build(pool, builder.totals, GROUP_OP).rows.items[0],
                                .sources = op_table_build(pool, builder.totals, GROUP_SOURCE)};
    card->row.share = share_of(card->row.self_ps, sum_self_time(is_on_sparse_core ? sparse_core_totals : totals));
    VEC_RESERVE(pool, card->runs, (size_t)card->row.count);
    VEC_RESERVE(pool, builder.durations, (size_t)card->row.count);
    run_parts parts = op_runs_divide(pool, selection, lookup->side);
    VEC_EACH (part, parts)
        if (!sparse_core_totals.count ||
            (part->device && part->device->process->kind == PROCESS_SPARSE_CORE) == is_on_sparse_core)
            add_runs_of_part(&builder, part);
    op_row_set_durations(&card->row, builder.durations.items, builder.durations.count);
    VEC_SORT(card->shapes, compare_parts);
    VEC_SORT(card->kernels, compare_parts);
    if (card->runs.count)
        make_histogram(pool, card);
    keep_longest(pool, card, lookup->most_runs);
    return true;
}
