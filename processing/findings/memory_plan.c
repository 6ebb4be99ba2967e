#include "processing/findings/memory_plan.h"

#include "processing/analysis/memory/allocators.h"
#include "processing/analysis/memory/memory_plan.h"
#include "processing/analysis/ops/op_totals.h"
#include "processing/analysis/program/modules.h"

enum { LEAST_BYTES = 16 << 20, LEAST_STATE_ARRAYS = 3 };

static double capacity_given(struct pool *pool, const struct ceiling_inputs *inputs, const struct devices *devices,
                             struct capacity stated)
{
    struct device absent = {.name = "", .model = "", .process = &(struct process){.name = "", .model = ""}};
    const struct device *device = devices->all.count ? &devices->all.items[0] : &absent;
    struct ceiling ceiling = device_ceilings(pool, inputs, devices, device)->used[CEILING_CAPACITY];
    if (ceiling.origin == ORIGIN_OVERRIDE || inputs->chip || device->is_cpu)
        return ceiling.value;
    return stated.limit_bytes > 0 ? stated.limit_bytes : stated.total_bytes > 0 ? stated.total_bytes : ceiling.value;
}

double plan_capacity_bytes(struct pool *pool, const struct ceiling_inputs *inputs, const struct host *host)
{
    return capacity_given(pool, inputs, host_devices(host), device_capacity(host, NULL));
}

/* The outputs that have the shape of a parameter and do not use its memory, if they are enough to be a state. */
static int64_t undonated_bytes(struct pool *pool, const struct memory_plan *plan)
{
    struct map spare = {0}; /* 1 + the parameters of a shape */
    int64_t bytes = 0, count = 0;
    for (enum buffer_kind kind = BUFFER_PARAMETER; kind <= BUFFER_OUTPUT; kind++)
        VEC_EACH (each, plan->lifetimes) {
            if (each->kind != kind || each->is_aliased || !each->value || !each->value->shape)
                continue;
            struct map_slot *slot = map_claim(pool, &spare, hash_text(each->value->shape->text, 0));
            slot->value = MAX(slot->value, 1) + (kind == BUFFER_PARAMETER);
            if (kind == BUFFER_OUTPUT && slot->value > 1) {
                slot->value--;
                bytes += each->size_bytes;
                count++;
            }
        }
    return count >= LEAST_STATE_ARRAYS ? bytes : 0;
}

/* A host's main module. Its sizes are 0 if it has no plan. */
struct main_plan {
    const char *name; /* NULL if the host has no program */
    wide_t self_ps;
    int64_t allocated_bytes, peak_bytes, padding_bytes, undonated_bytes;
    struct capacity stated;
    size_t place; /* once merged: the first host that has it */
};

static void map_plan(struct aggregator *aggregator, void *aggregate)
{
    struct main_plan *own = aggregate;
    module_list modules = list_modules(aggregator->pool, &aggregator->selection);
    if (modules.count == 0)
        return;
    modules_rank(aggregator->pool, &modules, work_totals(aggregator, SIDE_DEVICE, false));
    own->name = modules.items[0].name;
    own->self_ps = MAX(modules.items[0].self_ps, 0);
    const struct program *program = program_of(aggregator->member->host, VEC_LAST(modules.items[0].stages));
    if (!program || program->assignment.allocations.count == 0)
        return;
    struct memory_plan plan = plan_memory(aggregator->pool, program, 0);
    own->allocated_bytes = plan.allocated_bytes;
    own->peak_bytes = plan.peak_bytes;
    for (int kind = 0; kind < BUFFER_KIND_COUNT; kind++)
        own->padding_bytes += plan.parts[kind].padding_bytes;
    own->undonated_bytes = undonated_bytes(aggregator->pool, &plan);
    own->stated = device_capacity(aggregator->member->host, NULL);
}

static void code_plan(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    struct main_plan *plan = aggregate;
    int64_t *sizes[] = {&plan->allocated_bytes, &plan->peak_bytes, &plan->padding_bytes, &plan->undonated_bytes};
    code_text_or_null(codec, &plan->name);
    code_wide(codec, &plan->self_ps);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        code_integer(codec, sizes[i], 0, INT64_MAX);
    code_double(codec, &plan->stated.limit_bytes);
    code_double(codec, &plan->stated.total_bytes);
}

const struct host_aggregate_type plan_findings_aggregate = {
    .name = "main plan", .size = sizeof(struct main_plan), .map = map_plan, .code = code_plan};

struct merging {
    struct pool *pool;
    struct map numbers;
    VEC(struct main_plan) plans;
};

static bool add_plan(void *context, size_t place, const void *aggregate)
{
    struct merging *merging = context;
    const struct main_plan *own = aggregate;
    if (!own->name)
        return false;
    size_t number = map_number(merging->pool, &merging->numbers, hash_text(own->name, 0));
    if (number < merging->plans.count) {
        merging->plans.items[number].self_ps += own->self_ps;
        return false;
    }
    VEC_PUSH(merging->pool, merging->plans, *own);
    VEC_LAST(merging->plans).place = place;
    return true;
}

static struct main_plan reduce_plan(struct reduction *reduction)
{
    struct merging merging = {.pool = reduction->pool};
    reduce_hosts(reduction, &plan_findings_aggregate, add_plan, &merging);
    struct main_plan plan = {0};
    VEC_EACH (each, merging.plans)
        if (!plan.name || each->self_ps > plan.self_ps)
            plan = *each;
    return plan;
}

double reduce_planned_bytes(struct reduction *reduction)
{
    struct main_plan plan = reduce_plan(reduction);
    return plan.self_ps > 0 && plan.allocated_bytes > 0 ? (double)plan.peak_bytes : NAN;
}

struct judging {
    struct pool *pool;
    struct overview *overview;
    const struct main_plan *plan;
};

static void add(const struct judging *judging, const char *code, int64_t bytes, const char *text, const char *next_step)
{
    VEC_PUSH(judging->pool, judging->overview->findings,
             (struct finding){code, text, next_step, .link = {.view = "memory_viewer", .module = judging->plan->name},
                              .at_stake_bytes = bytes});
}

static void judge_waste(const struct judging *judging, const char *code, int64_t bytes, const char *what,
                        const char *next_step)
{
    struct pool *pool = judging->pool;
    double all_bytes = (double)judging->plan->allocated_bytes;
    if (bytes >= LEAST_BYTES && (double)bytes >= 0.1 * all_bytes)
        add(judging, code, bytes,
            text_format(pool, "%s of the %s that %s needs (%.0f%%) %s.", text_size(pool, (double)bytes),
                        text_size(pool, all_bytes), text_shorten(pool, judging->plan->name, 80),
                        100 * (double)bytes / all_bytes, what),
            next_step);
}

void overview_add_plan_findings(struct pool *pool, struct overview *overview, const struct ceiling_inputs *inputs)
{
    struct main_plan plan = reduce_plan(overview->reduction);
    if (plan.allocated_bytes == 0)
        return;
    struct judging judging = {pool, overview, &plan};
    const struct host_info *info = member_info(reduction_member(overview->reduction, plan.place));
    double capacity_bytes = capacity_given(pool, inputs, info->devices, plan.stated);
    if ((double)plan.allocated_bytes >= 0.9 * capacity_bytes)
        add(&judging, "program_near_capacity", plan.allocated_bytes,
            text_format(pool, "%s needs %s, which is %.0f%% of the device's %s.", text_shorten(pool, plan.name, 80),
                        text_size(pool, (double)plan.allocated_bytes),
                        100 * (double)plan.allocated_bytes / capacity_bytes, text_size(pool, capacity_bytes)),
            "Look at the largest buffers at the peak. Shard them further, rematerialise them or lower the batch size.");
    judge_waste(&judging, "padding", plan.padding_bytes, "is padding",
                "Sort the buffers by padding. Make their last two dimensions multiples of the tile, or reorder them.");
    judge_waste(
        &judging, "undonated_buffers", plan.undonated_bytes, "holds outputs that have the same shapes as its inputs",
        "If those inputs are not used again, pass them in donate_argnums so that the outputs take their place.");
    judge_waste(&judging, "program_fragmentation", plan.allocated_bytes - plan.peak_bytes,
                "is left empty between its temporaries",
                "Look for long-lived buffers among short-lived ones in the map of lifetimes.");
}
