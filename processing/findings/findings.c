#include "processing/findings/findings.h"

#include "processing/base/sort.h"
#include "processing/findings/fleet.h"
#include "processing/findings/idle.h"
#include "processing/findings/memory.h"
#include "processing/findings/ops.h"
#include "processing/findings/parallelism.h"
#include "processing/findings/power.h"
#include "processing/findings/program.h"
#include "processing/findings/roofline.h"
#include "processing/findings/serving.h"
#include "processing/findings/time.h"

/* Of the findings on device time, only the costliest few are worth a reader's attention. */
enum { MAX_DEVICE_TIME_FINDINGS = 6 };

enum finding_kind {
    FINDING_WASTE,    /* device time that could be saved */
    FINDING_PROGRAM,  /* work that the compiler added: waste if the program ran, and in a dump bytes, like memory */
    FINDING_HOT_SPOT, /* device time in useful work, which ranks after all waste */
    FINDING_HARDWARE, /* time that the hardware loses; the rule sets its own share */
    FINDING_MEMORY,   /* bytes instead of time; these come last, in the table's order */
};

/* The rules run in this order, and a rule can see what the earlier ones found. */
static const struct finding_rule {
    const char *code;
    enum finding_kind kind;
    finding_check *check;
} rules[] = {
    {"input_wait", FINDING_WASTE, check_input_wait},
    {"compiling", FINDING_WASTE, check_compiling},
    {"recompilation", FINDING_WASTE, check_recompilation},
    {"slow_steps", FINDING_WASTE, check_slow_steps},
    {"pipeline_imbalance", FINDING_WASTE, check_pipeline_imbalance},
    {"pipeline_bubbles", FINDING_WASTE, check_pipeline_bubbles},
    {"exposed_communication", FINDING_WASTE, check_exposed_communication},
    {"exposed_copies", FINDING_WASTE, check_exposed_copies},
    {"resharding", FINDING_PROGRAM, check_resharding},
    {"layout_copies", FINDING_PROGRAM, check_layout_copies},
    {"profiler_overhead", FINDING_WASTE, check_profiler_overhead},
    {"graph_capture", FINDING_WASTE, check_graph_capture},
    {"device_idle", FINDING_WASTE, check_device_idle},
    {"scheduler_gaps", FINDING_WASTE, check_scheduler_gaps},
    {"decode_stalled", FINDING_WASTE, check_decode_stalled},
    {"host_sync", FINDING_WASTE, check_host_sync},
    {"dropped_events", FINDING_WASTE, check_dropped_events},
    {"below_roof", FINDING_WASTE, check_below_roof},
    {"fp32_products", FINDING_WASTE, check_fp32_products},
    {"memory_bound", FINDING_WASTE, check_memory_bound},
    {"small_ops", FINDING_WASTE, check_small_ops},
    {"straggler", FINDING_WASTE, check_straggler},
    {"rematerialization", FINDING_PROGRAM, check_rematerialization},
    {"hot_op", FINDING_HOT_SPOT, check_hot_op},
    {"out_of_memory", FINDING_MEMORY, check_out_of_memory},
    {"memory_leak", FINDING_MEMORY, check_memory_leak},
    {"memory_nearly_full", FINDING_MEMORY, check_memory_nearly_full},
    {"memory_fragmented", FINDING_MEMORY, check_memory_fragmented},
    {"program_near_capacity", FINDING_MEMORY, check_program_near_capacity},
    {"padding", FINDING_MEMORY, check_padding},
    {"undonated_buffers", FINDING_MEMORY, check_undonated_buffers},
    {"program_fragmentation", FINDING_MEMORY, check_program_fragmentation},
    {"throttling", FINDING_HARDWARE, check_throttling},
};

struct ranked_finding {
    const struct finding_rule *rule;
    enum finding_kind kind; /* never FINDING_PROGRAM */
    struct finding finding;
    wide_t rank_ps; /* the time at stake or, if that is less, just below that of the finding that this one follows */
};

static bool is_about_device_time(enum finding_kind kind)
{
    return kind == FINDING_WASTE || kind == FINDING_HOT_SPOT;
}

static int compare_findings(const void *a, const void *b)
{
    static const int ranks[] = {
        [FINDING_WASTE] = 0, [FINDING_HARDWARE] = 0, [FINDING_HOT_SPOT] = 1, [FINDING_MEMORY] = 2};
    const struct ranked_finding *x = a, *y = b;
    if (ranks[x->kind] != ranks[y->kind])
        return COMPARE(ranks[x->kind], ranks[y->kind]);
    if (x->kind == FINDING_MEMORY)
        return COMPARE(x->rule, y->rule);
    if (x->rank_ps != y->rank_ps)
        return COMPARE(y->rank_ps, x->rank_ps);
    return strcmp(x->rule->code, y->rule->code);
}

finding_list findings_build(struct pool *pool, const struct overview *overview, const struct power_alignment *power)
{
    struct finding_context context = {.pool = pool, .overview = overview, .means = &overview->means, .power = power};
    VEC(struct ranked_finding) ranked = {0};
    for (const struct finding_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        struct finding finding = {0};
        enum finding_kind kind = rule->kind != FINDING_PROGRAM ? rule->kind
                                 : overview->is_dump           ? FINDING_MEMORY
                                                               : FINDING_WASTE;
        if ((is_about_device_time(kind) && !overview->means.device_count) || !rule->check(&context, &finding))
            continue;
        finding.code = rule->code;
        if (is_about_device_time(kind)) {
            /* A step or a collective counts in full if a range holds its middle, so it can be longer than the range. */
            finding.at_stake_ps = MIN(finding.at_stake_ps, overview->means.active_ps);
            finding.share = share_of(finding.at_stake_ps, overview->means.active_ps);
        }
        VEC_PUSH(pool, context.found, finding);
        wide_t rank_ps = finding.at_stake_ps;
        VEC_EACH (cause, ranked)
            if (finding.follows && text_is(cause->finding.code, finding.follows))
                rank_ps = MIN(rank_ps, cause->rank_ps - 1);
        VEC_PUSH(pool, ranked, (struct ranked_finding){rule, kind, finding, rank_ps});
    }
    VEC_SORT(ranked, compare_findings);
    finding_list shown = {0};
    size_t device_time_count = 0;
    VEC_EACH (each, ranked)
        if (!is_about_device_time(each->kind) || ++device_time_count <= MAX_DEVICE_TIME_FINDINGS)
            VEC_PUSH(pool, shown, each->finding);
    return shown;
}
