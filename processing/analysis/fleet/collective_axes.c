#include "processing/analysis/fleet/collective_axes.h"

#include "processing/aggregate/reduce.h"
#include "processing/derive/attribution/attribution.h"
#include "processing/derive/mesh_axes.h"

struct op_axis {
    const char *program_id, *op, *axis;
};

typedef VEC(struct op_axis) op_axis_list;

static int compare_op_axes(const void *a, const void *b)
{
    const struct op_axis *x = a, *y = b;
    int order = strcmp(x->program_id, y->program_id);
    return order ? order : strcmp(x->op, y->op);
}

static void map_axes(struct aggregator *aggregator, void *aggregate)
{
    const struct host *host = aggregator->member->host;
    struct pool *pool = aggregator->pool, *scratch = pool_new(pool);
    op_axis_list *axes = aggregate;
    struct map namers = {0};
    VEC_EACH (each, host_attribution(host)->sites) {
        const struct op_site *site = *each;
        const struct instruction *instruction =
            site->activity == ACTIVITY_COMMUNICATION ? site_instruction(host, site) : NULL;
        if (!instruction)
            continue;
        const struct program *program = host_program(host, site->program_id, site->module);
        struct mesh_axis_namer *namer = map_get_pointer(&namers, (uintptr_t)program);
        if (!namer) {
            namer = NEW(scratch, struct mesh_axis_namer);
            *namer = (struct mesh_axis_namer){
                .pool = scratch, .host = host, .program = program, .program_id = site->program_id};
            map_claim(scratch, &namers, (uintptr_t)program)->pointer = namer;
        }
        const char *axis = mesh_axes_of(namer, instruction);
        if (axis)
            VEC_PUSH(pool, *axes, (struct op_axis){site->program_id, site->name, text_copy(pool, str_of(axis))});
    }
    VEC_SORT(*axes, compare_op_axes);
    pool_free(scratch);
}

static void code_axes(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    op_axis_list *axes = aggregate;
    CODE_EACH (codec, each, *axes) {
        code_text(codec, &each->program_id);
        code_text(codec, &each->op);
        code_text(codec, &each->axis);
    }
}

const struct host_aggregate_type collective_axes_aggregate = {
    .name = "collective axes", .size = sizeof(op_axis_list), .map = map_axes, .code = code_axes};

static uint64_t op_key(const struct session_host *member, const char *program_id, const char *op)
{
    return hash_text(op, hash_text(program_id, member->number));
}

static void read_host(struct collective_axis_cache *cache, const struct session *session,
                      const struct session_host *member)
{
    struct selection *whole = NEW(cache->pool, struct selection);
    whole->session = session;
    VEC_PUSH(cache->pool, whole->hosts, member);
    struct reduction *reduction = reduction_new(cache->pool, whole);
    reduction->has_one_question = true;
    const op_axis_list *axes = reduction_aggregate(reduction, 0, &collective_axes_aggregate);
    VEC_EACH (each, *axes)
        map_claim(cache->pool, &cache->axes, op_key(member, each->program_id, each->op))->pointer = (void *)each->axis;
}

const char *collective_axis(struct collective_axis_cache *cache, const struct session *session,
                            const struct session_host *member, const struct collective *collective)
{
    if (*collective->axis)
        return collective->axis;
    if (member_info(member)->program_count == 0)
        return NULL;
    if (map_claim(cache->pool, &cache->read_hosts, member->number)->value++ == 0)
        read_host(cache, session, member);
    return map_get_pointer(&cache->axes, op_key(member, collective->program_id, collective->name));
}
