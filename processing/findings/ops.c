#include "processing/findings/ops.h"

#include "processing/analysis/time/costliest_transfer.h"
#include "processing/findings/program.h"
#include "processing/semantics/ops/collective_names.h"
#include "processing/semantics/ops/stable_names.h"
#include "processing/semantics/ops/xla_op_names.h"

/* An op's family is its name without the number: "copy-done.4" belongs to "copy-done". */
static struct str family_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && is_digit(dot[1]) ? str_between(name, dot) : str_of(name);
}

/* Finds the family with the most time among the ops of an activity, and returns its costliest op, or NULL. */
static const struct op_row *top_family(const struct finding_context *context, enum activity activity)
{
    struct map numbers = {0};
    struct op_family_total {
        const struct op_row *first;
        wide_t self_ps;
    } best = {0};
    VEC(struct op_family_total) families = {0};
    VEC_EACH (op, context->overview->ops.rows) {
        if (op->activity != activity)
            continue;
        struct str name = family_of(op->name);
        size_t number = map_number(context->pool, &numbers, hash_bytes(name.data, name.size, 0));
        if (number >= families.count)
            VEC_PUSH(context->pool, families, (struct op_family_total){op, 0});
        families.items[number].self_ps += op->self_ps;
        best = families.items[number].self_ps > best.self_ps ? families.items[number] : best;
    }
    return best.first;
}

/* `op` is the costliest op that copies, or NULL. Only a copy on a stream states its route. Any other copy is an op of
 * the program, which stays on the device unless its rating says otherwise. */
static const char *advice_for_copies(const struct finding_context *context, const struct op_row *op)
{
    enum copy_route route = costliest_copy_route(context->overview->reduction);
    enum process_kind device = context_device_kind(context);
    if (device == PROCESS_CPU_DEVICE || process_kind_is_tpu(device)) {
        if (op && rating_bound(&op->rating) == BOUND_HOST)
            return advice_for_activity(ACTIVITY_COPY);
        route = COPY_ROUTE_WITHIN_DEVICE;
    }
    switch (route) {
    case COPY_ROUTE_HOST_PAGEABLE:
        return "Keep the data on the device, or start each transfer earlier, from pinned memory, so that compute hides "
               "it.";
    case COPY_ROUTE_HOST_PINNED:
        return "The host's buffers are already page-locked. Send less, or start each transfer earlier on a stream of "
               "its own, so that compute hides it.";
    case COPY_ROUTE_BETWEEN_DEVICES:
        return "These copies go from one device to another. Place the data where it is used, or start them earlier.";
    case COPY_ROUTE_WITHIN_DEVICE:
        return "See which op or kernel makes these copies. Keep one layout between ops, update buffers in place, or "
               "move larger blocks at a time.";
    default:
        return "See which op makes these copies, and copy less or start them earlier, so that compute hides them.";
    }
}

/* The table of ops does not tell hidden time from exposed time, so a finding that links to it gives its total too. */
static const char *describe_listed_copies(struct finding_context *context, uint64_t within, wide_t exposed_ps)
{
    row_groups groups = {0};
    VEC_PUSH(context->pool, groups, (struct row_group){.id = within});
    site_totals members = site_totals_within(context->pool, context->overview->sites, groups);
    wide_t listed_ps = 0;
    VEC_EACH (total, members)
        listed_ps += total->self_ps;
    const char *listed = context_op_time_text(context, listed_ps);
    if (listed_ps == 0 || text_is(listed, context_time_text(context, exposed_ps)))
        return "";
    return text_format(context->pool, " The ops that copy take %s, hidden or not.", listed);
}

/* The sentence names a compiled program's op, which says more than its kernel. For a framework's operator, such as
 * record_param_comms, the kernel says more and is named instead. */
static bool check_exposed(struct finding_context *context, struct finding *finding, enum time_part part,
                          enum activity activity, const char *what)
{
    wide_t time_ps = context->means->parts_ps[part];
    if (!context_matters(context, time_ps, 5))
        return false;
    const struct op_row *op = top_family(context, activity);
    const char *name = op && op->costliest->site->origin == SITE_HLO && !op->costliest->site->in_graph
                           ? NULL
                           : costliest_transfer(context->overview->reduction, activity);
    struct finding_link link = {.view = "timeline", .search = name};
    if (activity == ACTIVITY_COMMUNICATION)
        link = (struct finding_link){.view = "communication"};
    else if (op || !name)
        link = (struct finding_link){
            .view = "op_profile", .group = "op", .within = op_activity_id(activity), .row = op ? op->id : 0};
    if (!name && op)
        name = text_copy(context->pool, family_of(op->name));
    const char *where =
        name ? text_format(context->pool, ", above all %s %s", op_name_awaits_transfer(name) ? "waiting in" : "in",
                           context_name_text(context, name))
             : "";
    const char *text = text_format(context->pool, "%.0f%% of the time (%s) goes to %s that no compute hides%s.%s",
                                   context_percent(context, time_ps), context_time_text(context, time_ps), what, where,
                                   link.within ? describe_listed_copies(context, link.within, time_ps) : "");
    *finding = (struct finding){.text = text,
                                .next_step = activity == ACTIVITY_COPY ? advice_for_copies(context, op)
                                                                       : advice_for_activity(activity),
                                .at_stake_ps = time_ps,
                                .link = link};
    return true;
}

bool check_exposed_communication(struct finding_context *context, struct finding *finding)
{
    if (!check_exposed(context, finding, PART_COMMUNICATION, ACTIVITY_COMMUNICATION, "communication"))
        return false;
    /* A stage spends its bubbles inside collectives. The pipeline is the cause if it explains a third of their time. */
    const struct finding *cause = context_found(context, "pipeline_bubbles");
    if (!cause || cause->at_stake_ps * 3 < finding->at_stake_ps)
        cause = context_found(context, "pipeline_imbalance");
    if (cause && cause->at_stake_ps * 3 >= finding->at_stake_ps)
        finding->follows = cause->code;
    return true;
}

bool check_exposed_copies(struct finding_context *context, struct finding *finding)
{
    return check_exposed(context, finding, PART_COPY, ACTIVITY_COPY, "copies");
}

/* Converts op time, which is summed over devices, to the time of one device. Ops on a CPU's threads overlap, so the
 * result is limited to the busy time. */
static wide_t wall_time(const struct finding_context *context, wide_t op_ps)
{
    const struct active_means *means = context->means;
    return means->device_count ? MIN(op_ps / (wide_t)means->device_count, means->busy_ps) : 0;
}

/* Whether a scope has a name besides that of a program or of an annotation around everything. */
static bool is_inner_scope(const struct op_row *scope)
{
    return scope->name[0] != '(' && strchr(scope->costliest->site->scope, '/') &&
           (strchr(scope->name, '/') || !scope_starts_with_jit(scope->name));
}

static const char *advice_for_hot_op(const struct finding_context *context, const struct op_row *op)
{
    enum bound bound = rating_bound(&op->rating);
    if (bound == BOUND_UNKNOWN || op->rating.upper_bounds || !(op->metrics.roof_share <= 1))
        return "Any speed-up has to start here. Check whether smaller shapes, a narrower type or a cheaper op would "
               "do.";
    return text_format(context->pool, "It is %s, at %.0f%% of its roof. %s", bound_phrase(bound),
                       100 * op->metrics.roof_share, advice_for_bound(context, bound, op));
}

/* In an unrolled model each layer has ops of its own, so a scope can be hot although none of its ops is. */
static bool check_hot_scope(struct finding_context *context, struct finding *finding)
{
    const struct op_row *top = NULL;
    struct op_table scopes = op_table_build(context->pool, context->overview->sites, GROUP_SCOPE);
    VEC_EACH (row, scopes.rows)
        if (!top && row->activity == ACTIVITY_COMPUTE && is_inner_scope(row))
            top = row;
    wide_t time_ps = top ? wall_time(context, top->self_ps) : 0;
    if (!top || !context_matters(context, time_ps, 20))
        return false;
    const char *name = top->name;
    while (strlen(name) > FINDING_NAME_BYTES && strchr(name, '/'))
        name = strchr(name, '/') + 1;
    const char *text = text_format(
        context->pool, "The ops under %s are the costliest computation: %.0f%% of all op time, in %lld runs (%s).",
        context_name_text(context, name), 100 * top->share, (long long)top->count,
        context_op_time_text(context, top->self_ps));
    *finding = (struct finding){.text = text,
                                .next_step = advice_for_hot_op(context, top),
                                .at_stake_ps = time_ps,
                                .link = {.view = "op_profile", .group = "scope", .row = top->id}};
    return true;
}

bool check_rematerialization(struct finding_context *context, struct finding *finding)
{
    if (!context->means->device_count)
        return check_planned_recomputation(context, finding);
    wide_t op_ps = 0, by_compiler_ps = 0;
    VEC_EACH (op, context->overview->ops.rows) {
        wide_t own_ps = op->passes.rematerialized_ps == TIME_UNKNOWN ? 0 : op->passes.rematerialized_ps;
        op_ps += own_ps;
        by_compiler_ps += xla_op_is_rematerialized(op->name) ? own_ps : 0;
    }
    wide_t time_ps = wall_time(context, op_ps);
    if (!context_matters(context, time_ps, 5))
        return false;
    bool is_compilers = by_compiler_ps * 2 > op_ps;
    *finding = (struct finding){
        .text =
            text_format(context->pool, "%.0f%% of all op time (%s) goes to computing values again to save memory.%s",
                        100 * share_of(op_ps, context->overview->ops.self_ps), context_op_time_text(context, op_ps),
                        is_compilers ? " XLA added most of that by itself, to make the program fit." : ""),
        .next_step = is_compilers ? "Lower the peak by other means: shard further, donate buffers, or choose what to "
                                    "recompute with jax.checkpoint."
                                  : "If memory allows, checkpoint fewer layers or keep more activations.",
        .at_stake_ps = time_ps,
        .link = {.view = "op_profile", .group = "scope", .sort = "-rematerialized_ns"}};
    return true;
}

/* Rows in parentheses collect the work that belongs to no op. */
static const struct op_row *find_hottest_op(const struct overview *overview)
{
    VEC_EACH (op, overview->ops.rows)
        if (op->activity == ACTIVITY_COMPUTE && op->name[0] != '(')
            return op;
    return NULL;
}

static bool is_reported_below_roof(const struct finding_context *context, const struct op_row *op)
{
    const struct finding *below_roof = context_found(context, "below_roof");
    return below_roof && below_roof->link.row == op->id;
}

/* If no earlier rule found anything, the costliest op is named however small its share is. */
bool check_hot_op(struct finding_context *context, struct finding *finding)
{
    const struct op_row *hottest = find_hottest_op(context->overview);
    wide_t time_ps = hottest ? wall_time(context, hottest->self_ps) : 0;
    if (time_ps <= 0 || is_reported_below_roof(context, hottest))
        return false;
    bool is_hot = context_matters(context, time_ps, 10);
    if (!is_hot && check_hot_scope(context, finding))
        return true;
    if (!is_hot && context->found.count)
        return false;
    *finding = (struct finding){
        .text = text_format(context->pool, "%s is the costliest computation: %.0f%% of all op time, in %lld %s (%s).",
                            op_row_title(context->pool, hottest), 100 * hottest->share, (long long)hottest->count,
                            hottest->count == 1 ? "run" : "runs", context_op_time_text(context, hottest->self_ps)),
        .next_step = advice_for_hot_op(context, hottest),
        .at_stake_ps = time_ps,
        .link = finding_link_to_op("op_profile", hottest)};
    return true;
}
