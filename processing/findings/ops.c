/* ops.c - findings on the ops that ran: exposed transfers, repeated work and the costliest computation. */
#include "processing/analysis/time/exposed.h"
#include "processing/findings/context.h"

static struct finding_link link_to_op(const struct op_row *op)
{
    return (struct finding_link){
        .view = "op_profile", .op = op ? op->name : NULL, .program_id = op && *op->program_id ? op->program_id : NULL};
}

/* "copy-done.4" is one of the family "copy-done". */
static struct str family_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && is_digit(dot[1]) ? str_between(name, dot) : str_of(name);
}

/* The family with the most time among the ops of an activity, and its costliest op. */
static const struct op_row *top_family(const struct judging *judging, enum activity activity)
{
    struct map numbers = {0};
    struct family {
        const struct op_row *first;
        wide_t self_ps;
    } best = {0};
    VEC(struct family) families = {0};
    VEC_EACH (op, judging->overview->ops.rows) {
        if (op->activity != activity)
            continue;
        struct str name = family_of(op->name);
        size_t number = map_number(judging->pool, &numbers, hash_bytes(name.data, name.size, 0));
        if (number >= families.count)
            VEC_PUSH(judging->pool, families, (struct family){op, 0});
        families.items[number].self_ps += op->self_ps;
        best = families.items[number].self_ps > best.self_ps ? families.items[number] : best;
    }
    return best.first;
}

/* A compiled program's op says more than its kernel; a framework's operator, such as record_param_comms, says less. */
void judge_exposed(struct judging *judging, enum part part, enum activity activity, const char *code, const char *what)
{
    wide_t ps = judging->parts_ps[part];
    if (!judging_matters(judging, ps, 5))
        return;
    const struct op_row *op = top_family(judging, activity);
    const char *name = op && op->costliest->site->origin == SITE_HLO && !op->costliest->site->in_graph
                           ? NULL
                           : costliest_transfer(judging->overview->reduction, activity);
    struct finding_link link = name ? (struct finding_link){.view = "timeline", .search = name} : link_to_op(op);
    if (activity == ACTIVITY_COMMUNICATION)
        link = (struct finding_link){.view = "communication"};
    if (!name && op)
        name = text_copy(judging->pool, family_of(op->name));
    const char *where = name ? text_format(judging->pool, ", above all %s %s",
                                           strstr(name, "-done") ? "waiting in" : "in", judging_name(judging, name))
                             : "";
    const char *text = text_format(judging->pool, "%.0f%% of the time (%s) goes to %s that no compute hides%s.",
                                   judging_percent(judging, ps), judging_time(judging, ps), what, where);
    judging_add(judging, (struct finding){code, text, advice_for_activity(activity), ps, 0, .link = link});
}

/* Streams and threads overlap, so an op's share of all op time is taken of the busy time. */
static wide_t wall_time(const struct judging *judging, wide_t op_ps)
{
    return judging->overview->ops.self_ps > 0
               ? (wide_t)(share_of(op_ps, judging->overview->ops.self_ps) * (double)judging->busy_ps)
               : 0;
}

static const char *advice_for_hot_op(const struct judging *judging, const struct op_row *op)
{
    enum bound bound = rating_bound(&op->rating);
    if (bound == BOUND_UNKNOWN || !(op->grade.roof_share <= 1))
        return "Any speed-up has to start here. Check whether smaller shapes, a narrower type or a cheaper op would "
               "do.";
    return text_format(judging->pool, "It is %s, at %.0f%% of its roof. %s", bound_phrase(bound),
                       100 * op->grade.roof_share, bound_remedy(bound));
}

/* In an unrolled model each layer has ops of its own, so that no one op is hot although their scope is. */
static bool judge_hot_scope(struct judging *judging)
{
    const struct op_row *top = NULL;
    struct op_table scopes = ops_group(judging->pool, judging->overview->sites, GROUP_SCOPE);
    VEC_EACH (row, scopes.rows)
        if (!top && row->activity == ACTIVITY_COMPUTE && strchr(row->scope, '/'))
            top = row;
    wide_t ps = top ? wall_time(judging, top->self_ps) : 0;
    if (!top || !judging_matters(judging, ps, 20))
        return false;
    const char *name = top->scope;
    while (strlen(name) > FINDING_NAME_BYTES && strchr(name, '/'))
        name = strchr(name, '/') + 1;
    const struct op_site *site = top->costliest->site;
    const char *text = text_format(
        judging->pool, "The ops under %s are the costliest computation: %.0f%% of all op time, in %lld runs.",
        judging_name(judging, name), 100 * top->share, (long long)top->count);
    judging_add(judging, (struct finding){
                             "hot_op", text, advice_for_hot_op(judging, top), ps, 0,
                             .link = link_to_op(&(struct op_row){.name = site->name, .program_id = site->program_id})});
    return true;
}

void judge_ops(struct judging *judging)
{
    const struct op_row *hottest = NULL;
    wide_t rematerialized_ps = 0;
    VEC_EACH (op, judging->overview->ops.rows) {
        rematerialized_ps += op->rematerialized_ps;
        if (!hottest && op->activity == ACTIVITY_COMPUTE && op->name[0] != '(')
            hottest = op;
    }
    wide_t ps = wall_time(judging, rematerialized_ps);
    if (judging_matters(judging, ps, 5))
        judging_add(judging, (struct finding){
                                 "rematerialization",
                                 text_format(judging->pool,
                                             "%.0f%% of the time (%s) goes to computing values again to save memory.",
                                             judging_percent(judging, ps), judging_time(judging, ps)),
                                 "If memory allows, checkpoint fewer layers or keep more activations.", ps, 0,
                                 .link = {.view = "op_profile"}});
    ps = hottest ? wall_time(judging, hottest->self_ps) : 0;
    const struct finding *below_roof = judging_found(judging, "below_roof");
    if (hottest && below_roof && text_is(below_roof->link.op, hottest->name) &&
        text_is(below_roof->link.program_id ? below_roof->link.program_id : "", hottest->program_id))
        return;
    if (ps > 0 && !judging_matters(judging, ps, 10) && judge_hot_scope(judging))
        return;
    if (ps > 0 && (judging_matters(judging, ps, 10) || judging->overview->findings.count == 0))
        judging_add(judging,
                    (struct finding){"hot_op",
                                     text_format(judging->pool,
                                                 "%s is the costliest computation: %.0f%% of all op time, in %lld %s.",
                                                 op_row_title(judging->pool, hottest), 100 * hottest->share,
                                                 (long long)hottest->count, hottest->count == 1 ? "run" : "runs"),
                                     advice_for_hot_op(judging, hottest), ps, 0, .link = link_to_op(hottest)});
}
