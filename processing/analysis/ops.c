#include "processing/analysis/ops.h"

#include "processing/analysis/cost/overhang.h"
#include "processing/base/sort.h"

struct part_totals {
    struct pool *pool;
    const struct run_part *part;
    bool with_durations;
    const struct overhangs *overhangs; /* NULL unless the device is a CPU */
    uint32_t *slots;                   /* by site: 1 + its place in `totals` */
    uint32_t *expected_runs;           /* by site, or NULL: so that its durations are allocated once */
    site_totals totals;
};

static void add_run(void *context, const struct op_run *run)
{
    struct part_totals *sums = context;
    uint32_t *slot = &sums->slots[run->site->number];
    if (UNLIKELY(!*slot)) {
        VEC_PUSH(sums->pool, sums->totals,
                 (struct site_total){.site = run->site, .member = sums->part->member, .verdict = VERDICT_NONE});
        *slot = (uint32_t)sums->totals.count;
        if (sums->expected_runs)
            VEC_RESERVE(sums->pool, VEC_LAST(sums->totals).durations, sums->expected_runs[run->site->number]);
    }
    struct site_total *total = &sums->totals.items[*slot - 1];
    total->count++;
    total->total_ps += run->repeats ? 0 : run->total_ps;
    total->self_ps += run->self_ps;
    total->activity_ps[run->on_streams ? ACTIVITY_COMPUTE : run->site->activity] +=
        (wide_t)run->self_ps - run->communication_ps - run->copy_ps;
    if (run->on_streams) {
        total->activity_ps[ACTIVITY_COMMUNICATION] += run->communication_ps;
        total->activity_ps[ACTIVITY_COPY] += run->copy_ps;
    }
    total->whole_runs += run->fraction;
    if (run->device && run->total_ps > 0) {
        total->device = total->device ? total->device : run->device;
        total->working_count++;
        total->working_runs += run->fraction;
        if (sums->overhangs)
            total->costed_ps += (int64_t)(run->fraction * (double)overhang_ps(sums->overhangs, run->event));
    }
    if (sums->with_durations && !run->repeats)
        VEC_PUSH(sums->pool, total->durations, run->total_ps);
}

static uint32_t *count_runs(struct pool *pool, const struct run_part *part)
{
    const struct attribution *attribution = host_attribution(part->member->host);
    uint32_t *counts = NEW_ARRAY(pool, uint32_t, attribution->sites.count);
    VEC_EACH (track, part->device->tracks)
        for (uint32_t i = 0; (*track)->role == ROLE_OPS && i < (*track)->count; i++) {
            const struct site *site = attribution_site(attribution, (struct event_ref){*track, i});
            if (site)
                counts[site->number]++;
        }
    return counts;
}

static void total_part(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct part_totals *sums = (struct part_totals *)context + index;
    sums->slots = NEW_ARRAY(sums->pool, uint32_t, host_attribution(sums->part->member->host)->sites.count);
    if (sums->part->device && sums->part->device->is_cpu)
        sums->overhangs = host_overhangs(sums->part->member->host);
    if (sums->with_durations && sums->part->device && !sums->part->scope->has_window)
        sums->expected_runs = count_runs(sums->pool, sums->part);
    runs_visit(sums->pool, sums->part, add_run, sums);
    VEC_EACH (total, sums->totals) {
        uint32_t whole = total->site->part_of ? sums->slots[total->site->part_of->number] : 0;
        (whole ? &sums->totals.items[whole - 1] : total)->costed_ps += total->device ? total->self_ps : 0;
    }
    pool_release(sums->pool, sums->slots);
    pool_release(sums->pool, sums->expected_runs);
}

site_totals total_by_site(struct pool *pool, const struct scope *scope, enum side side, bool with_durations)
{
    run_parts parts = runs_divide(pool, scope, side);
    struct part_totals *sums = NEW_ARRAY(pool, struct part_totals, parts.count);
    for (size_t i = 0; i < parts.count; i++)
        sums[i] = (struct part_totals){.pool = pool, .part = &parts.items[i], .with_durations = with_durations};
    parallel_for(parts.count, total_part, sums);
    site_totals all = {0};
    size_t count = 0;
    for (size_t i = 0; i < parts.count; i++)
        count += sums[i].totals.count;
    for (size_t i = 0; i < parts.count; i++) {
        if (sums[i].totals.count == count)
            return sums[i].totals;
        VEC_RESERVE(pool, all, count);
        VEC_EACH (total, sums[i].totals)
            VEC_PUSH(pool, all, *total);
        pool_release(pool, sums[i].totals.items);
    }
    return all;
}

const char *site_program_name(struct pool *pool, const struct site *site)
{
    if (*site->program_id)
        return text_format(pool, "%s(%s)", *site->module ? site->module : "program", site->program_id);
    return *site->module ? site->module : "(outside any compiled program)";
}

const char *op_row_title(struct pool *pool, const struct op_row *op)
{
    enum { NAME_BYTES = 70, PART_BYTES = 40 };
    const char *name = op->name, *slash = strrchr(op->source, '/'), *source = slash ? slash + 1 : op->source;
    if (text_starts(name, "void ")) /* a C++ kernel */
        name += strlen("void ");
    const struct site *site = op->costliest->site;
    struct str made = {site->framework_op, site->origin == SITE_HLO ? strcspn(site->framework_op, "[:") : 0};
    const char *maker = text_copy(pool, made);
    maker = text_starts(name, maker) ? "" : text_shorten(pool, maker, PART_BYTES);
    name = text_shorten(pool, name, NAME_BYTES);
    if (!*maker && !*source)
        return name;
    return text_format(pool, "%s (%s%s%s)", name, maker, *maker && *source ? ", " : "",
                       text_shorten(pool, source, PART_BYTES));
}

static const char *group_name(struct pool *pool, const struct site *site, enum op_group group)
{
    switch (group) {
    case GROUP_OP:
        return site->name;
    case GROUP_CATEGORY:
        return *site->category ? site->category : "(no category)";
    case GROUP_MODULE:
        return site_program_name(pool, site);
    case GROUP_SCOPE:
        return *site->scope ? site->scope : "(no scope)";
    default:
        return *site->source ? site->source : "(no source line)";
    }
}

static const char *if_same(const char *a, const char *b)
{
    return a == b || text_is(a, b) ? a : "";
}

enum activity main_activity(const wide_t time_ps[ACTIVITY_COUNT])
{
    enum activity most = ACTIVITY_OTHER;
    for (enum activity each = ACTIVITY_OTHER; each < ACTIVITY_COUNT; each++)
        most = time_ps[each] > time_ps[most] ? each : most;
    return most;
}

struct group {
    wide_t activity_ps[ACTIVITY_COUNT];
    size_t last; /* 1 + the last of its totals */
};

/* Outside a table of ops, a loop or an operator would count again the ops inside it, so only self time is summed. */
static void add_to_row(struct op_row *row, struct group *extra, const struct site_total *total, bool is_op)
{
    const struct site *site = total->site;
    wide_t time_ps = is_op ? total->total_ps : total->self_ps;
    row->program_id = if_same(row->program_id, site->program_id);
    row->module = if_same(row->module, site->module);
    row->category = if_same(row->category, site->category);
    row->scope = if_same(row->scope, site->scope);
    row->source = if_same(row->source, site->source);
    for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
        extra->activity_ps[activity] += total->activity_ps[activity];
    row->count += total->count;
    row->total_ps += time_ps;
    row->self_ps += total->self_ps;
    row->rematerialized_ps += site->rematerialized ? total->self_ps : 0;
    if (total->self_ps > row->costliest->self_ps)
        row->costliest = total;
    double runs = is_op ? total->whole_runs : total_summed_runs(total);
    add_known(&row->flops, site->cost->flops * runs);
    add_known(&row->matrix_flops, site->cost->matrix_flops * runs);
    add_known(&row->bytes, site->cost->bytes * runs);
    if (cost_is_known(site->cost) && (!row->best_known || total->self_ps > row->best_known->self_ps))
        row->best_known = total;
    if (is_op && site->activity == ACTIVITY_CONTROL)
        rating_add(&row->rating, site->cost, VERDICT_NONE, total->working_runs, (double)total->total_ps);
    total_rate(&row->rating, total);
}

void op_row_set_durations(struct op_row *row, int64_t *durations_ps, size_t count)
{
    row->mean_ps = row->total_ps / (count ? (int64_t)count : MAX(row->count, 1));
    row->p50_ps = count ? quantile(durations_ps, count, 0.5) : TIME_UNKNOWN;
    row->p99_ps = count ? quantile(durations_ps, count, 0.99) : TIME_UNKNOWN;
}

static void finish_row(struct op_row *row, struct group *extra, wide_t all_ps)
{
    row->activity = row->self_ps ? main_activity(extra->activity_ps) : row->costliest->site->activity;
    row->share = share_of(row->self_ps, all_ps);
    row->grade = rating_grade(&row->rating);
    row->best_known = row->best_known ? row->best_known : row->costliest;
    row->flops_source = cost_source_name(row->best_known->site->cost->flops_source);
    row->bytes_source = cost_source_name(row->best_known->site->cost->bytes_source);
}

static int compare_rows(const void *a, const void *b)
{
    const struct op_row *x = a, *y = b;
    if (x->self_ps != y->self_ps)
        return COMPARE(y->self_ps, x->self_ps);
    return x->total_ps != y->total_ps ? COMPARE(y->total_ps, x->total_ps) : COMPARE(x->costliest, y->costliest);
}

struct op_table ops_group(struct pool *pool, site_totals totals, enum op_group group)
{
    struct pool *scratch = pool_new(pool);
    struct op_table table = {0};
    struct group *extras = pool_alloc_sparse(scratch, totals.count, sizeof *extras);
    size_t *earlier = NEW_ARRAY(scratch, size_t, totals.count); /* by total: 1 + the one before it in its row */
    struct map numbers = {0};
    VEC_EACH (total, totals) {
        const struct site *site = total->site;
        const char *name = group_name(pool, site, group);
        size_t number =
            map_number(scratch, &numbers, hash_text(name, group == GROUP_OP ? hash_text(site->program_id, 0) : 0));
        if (number >= table.rows.count)
            VEC_PUSH(pool, table.rows,
                     (struct op_row){.name = name,
                                     .program_id = site->program_id,
                                     .module = site->module,
                                     .category = site->category,
                                     .scope = site->scope,
                                     .source = site->source,
                                     .flops = NAN,
                                     .matrix_flops = NAN,
                                     .bytes = NAN,
                                     .rating = RATING_EMPTY,
                                     .costliest = total});
        add_to_row(&table.rows.items[number], &extras[number], total, group == GROUP_OP);
        earlier[total - totals.items] = extras[number].last;
        extras[number].last = (size_t)(total - totals.items) + 1;
        table.self_ps += total->self_ps;
    }
    VEC(int64_t) durations = {0};
    for (size_t i = 0; i < table.rows.count; i++) {
        finish_row(&table.rows.items[i], &extras[i], table.self_ps);
        durations.count = 0;
        for (size_t at = group == GROUP_OP ? extras[i].last : 0; at; at = earlier[at - 1])
            VEC_EACH (duration_ps, totals.items[at - 1].durations)
                VEC_PUSH(scratch, durations, *duration_ps);
        op_row_set_durations(&table.rows.items[i], durations.items, durations.count);
    }
    VEC_SORT(table.rows, compare_rows);
    pool_free(scratch);
    return table;
}

void ops_add_notes(struct pool *pool, site_totals totals, text_list *notes)
{
    wide_t all_ps = 0, in_graph_ps = 0, from_graph_ps = 0, early_ps = 0, replayed_ps = 0, outside_ps = 0;
    VEC_EACH (total, totals) {
        const struct site *site = total->site;
        all_ps += total->self_ps;
        in_graph_ps += site->in_graph ? total->self_ps : 0;
        from_graph_ps += site->from_graph ? total->self_ps : 0;
        if (site->origin == SITE_UNCLAIMED && text_is(site->category, UNCLAIMED_REPLAYED))
            replayed_ps += total->self_ps;
        else if (site->origin == SITE_UNCLAIMED)
            *(text_is(site->category, UNCLAIMED_EARLY) ? &early_ps : &outside_ps) += total->self_ps;
    }
    const struct {
        wide_t ps;
        const char *text;
    } parts[] = {
        {in_graph_ps, "ran inside command buffers and could not be traced back to an op. Record with "
                      "XLA_FLAGS=--xla_gpu_enable_command_buffer= to see every op."},
        {from_graph_ps, "was matched to ops by its kernels' names. Identical fusions share one kernel, and all count "
                        "under the first."},
        {early_ps, "was launched before recording began, so it has no operator."},
        {replayed_ps, "was replayed from CUDA or HIP graphs, which record no operators or shapes. Record a run without "
                      "graphs to see those."},
        {outside_ps, "was launched outside any recorded operator or program."},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].ps > 0 && share_of(parts[i].ps, all_ps) >= 0.001)
            VEC_PUSH(
                pool, *notes,
                text_format(pool, "%.1f%% of the device time %s", 100 * share_of(parts[i].ps, all_ps), parts[i].text));
}
