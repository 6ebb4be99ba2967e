#include "processing/analysis/fleet/collective_op.h"

#include "processing/derive/arguments.h"
#include "processing/derive/attribution/attribution.h"
#include "processing/derive/mesh_axes.h"
#include "processing/model/cursor.h"
#include "processing/semantics/cost/torch.h"
#include "processing/semantics/device/kernel_details.h"
#include "processing/semantics/ops/collective_names.h"
#include "processing/semantics/ops/collective_shapes.h"
#include "processing/semantics/ops/group_shape.h"
#include "processing/semantics/ops/process_groups.h"

enum { NAME_BYTES = 200, GROUP_BYTES = 80 };

/* The size of an all-to-all or a send changes from call to call, and would give each call a row. */
uint64_t collective_row_key(const struct collective *collective)
{
    bool ignores_size = collective_size_varies(collective->type) || isnan(collective->bytes);
    uint64_t bytes = ignores_size ? 0 : (uint64_t)collective->bytes;
    uint64_t key = *collective->program_id ? collective->key : hash_text(collective->name, 0);
    key = hash_pair(hash_pair(key, bytes), collective->group_size);
    const char *group = *collective->program_id ? "" : collective->group; /* an instruction implies its groups */
    return hash_text(group, hash_text(collective_type_name(collective->type), key));
}

static enum collective_type type_from_names(const char *name, const char *fallback_name)
{
    enum collective_type type = collective_type_from_name(name);
    return type != COLLECTIVE_UNKNOWN ? type : collective_type_from_name(fallback_name);
}

static uint32_t size_of_group(double size)
{
    return size >= 1 && size <= UINT32_MAX ? (uint32_t)size : 0;
}

void collective_complete(struct collective *collective, const struct collective *source)
{
    if (collective->type == COLLECTIVE_UNKNOWN)
        collective->type = source->type;
    if (isnan(collective->bytes) && collective->type == source->type)
        collective->bytes = source->bytes;
    if (*collective->group || !*source->group)
        return;
    collective->group = source->group;
    collective->group_shape = source->group_shape;
    collective->group_size = source->group_size;
    collective->groups_number = source->groups_number;
    collective->flags = (collective->flags & ~(uint32_t)COLLECTIVE_MAYBE_SPLIT) | (source->flags & COLLECTIVE_SPLIT);
}

/* What the collectives with one text of replica groups have in common. */
struct known_groups {
    const char *title, *shape;
    uint32_t size, number; /* as a collective's `group_size` and `groups_number` */
};

static void set_groups(struct collective_op_cache *cache, struct collective *collective, struct str text)
{
    bool lists_pairs = collective->type == COLLECTIVE_PERMUTE;
    uint64_t key = hash_bytes(text.data, text.size, lists_pairs);
    struct known_groups *known = map_get_pointer(&cache->groups_by_text, key);
    if (!known) {
        struct pool *scratch = pool_new(cache->scratch);
        const char *whole = text_copy(scratch, text);
        struct replica_groups groups = replica_groups_parse(scratch, whole, lists_pairs);
        if (groups.count > 1)
            VEC_PUSH(cache->pool, cache->group_texts, text_copy(cache->pool, text));
        known = NEW(cache->scratch, struct known_groups);
        *known = (struct known_groups){
            groups.count ? text_copy(cache->pool, str_of(text_shorten(scratch, whole, GROUP_BYTES))) : "",
            text_copy(cache->pool,
                      str_of(group_shape_text(scratch, group_shape_of_replicas(scratch, groups), "device"))),
            groups.size, groups.count > 1 ? (uint32_t)cache->group_texts.count : 0};
        map_claim(cache->scratch, &cache->groups_by_text, key)->pointer = known;
        pool_free(scratch);
    }
    collective->group = known->title;
    collective->group_shape = known->shape;
    collective->group_size = known->size;
    collective->groups_number = known->number;
    collective->flags |= known->number ? COLLECTIVE_SPLIT : 0;
}

/* An op's name and category say more than the opcode inside it: an "all-reduce-scatter fusion" holds an all-reduce. */
static enum collective_type instruction_type(const struct op_site *site, const char *name, const char *opcode,
                                             const struct instruction *inner)
{
    if (collective_type_from_name(site->name) == COLLECTIVE_PLANNING)
        return COLLECTIVE_PLANNING;
    enum collective_type type = type_from_names(opcode, site->category);
    return type != COLLECTIVE_UNKNOWN ? type : type_from_names(inner ? inner->opcode : "", name);
}

static void identify_instruction(struct collective_op_cache *cache, struct collective_op *op,
                                 const struct op_site *site, const struct label *label)
{
    struct collective *collective = &op->collective;
    const char *text = site_hlo(cache->scratch, cache->host, site);
    struct hlo_line line = hlo_line_parse(text ? text : "");
    const char *opcode = text_copy(cache->scratch, line.opcode);
    const struct instruction *instruction = site_instruction(cache->host, site);
    const struct instruction *inner = instruction ? instruction_collective(instruction) : NULL;
    inner = inner == instruction ? NULL : inner;
    enum async_phase phase = collective_phase(opcode, site->name);
    struct collective_shapes shapes = collective_shapes_of(
        &line, instruction_type(site, label->kind == KIND_OP ? site->name : label->name, opcode, inner), phase);
    bool has_size = !collective_size_is_limit(inner ? inner->opcode : opcode) && !collective_size_is_limit(site->name);
    collective->name = text_copy(cache->pool, str_of(site->name));
    collective->program_id = text_copy(cache->pool, str_of(site->program_id));
    collective->type = shapes.type;
    collective->bytes = has_size ? shapes.bytes : NAN;
    collective->flags |= text && collective_crosses_slices(str_of(text)) ? COLLECTIVE_CROSS_SLICE : 0;

    const struct instruction *stating = inner ? inner : instruction;
    struct str groups = replica_groups_find(stating ? instruction_text(cache->scratch, stating) : line.attributes);
    set_groups(cache, collective, groups);
    if (!collective->group_size && !isnan(shapes.group_size)) {
        collective->group_size = size_of_group(shapes.group_size);
        collective->flags |= groups.size ? 0 : COLLECTIVE_MAYBE_SPLIT;
        collective->group_shape =
            group_shape_text(cache->pool, (struct group_shape){.size = collective->group_size}, "device");
    }
    /* Each process numbers its programs independently, so the program id is not part of the key. */
    collective->key = hash_text(label->name, hash_text(site->name, hash_text(site->module, collective->group_size)));
    if (label->kind == KIND_OP) {
        op->phase = phase;
        op->earlier_op = text_copy(cache->scratch, line.last_operand);
        op->stem_hash = op_name_stem_hash(site->name);
    }
}

/* What PyTorch recorded about a collective kernel. */
struct torch_collective_info {
    const struct label *stated; /* of the event whose arguments describe the collective, or NULL */
    const struct label *range;  /* of a range such as "nccl:all_reduce", or NULL */
    const char *group[PROCESS_GROUP_FIELD_COUNT];
};

static struct torch_collective_info find_torch_info(struct collective_op_cache *cache, struct event_ref event)
{
    const struct attribution *attribution = host_attribution(cache->host);
    const struct label *label = event_get(event).label;
    struct torch_collective_info info = {.range = annotation_is_collective(label->name) ? label : NULL,
                                         .group = {"", "", ""}};
    const struct launch *launch = event.track->role == ROLE_STREAM ? attribution_launch(attribution, event) : NULL;
    if (launch && launch->range && annotation_is_collective(launch->range->name))
        info.range = launch->range;
    const struct attributed_run *run = launch && launch->run ? &attribution->runs.items[launch->run - 1] : NULL;
    if (run && !info.range && annotation_is_collective(event_get(run->event).label->name)) {
        info.range = event_get(run->event).label;
        run = run->parent ? &attribution->runs.items[run->parent - 1] : NULL;
    }
    struct event_ref source = *label->facts[FACT_COLLECTIVE] || !run ? event : run->event;
    if (*event_get(source).label->facts[FACT_COLLECTIVE]) {
        info.stated = event_get(source).label;
        event_arguments(cache->scratch, cache->host, source, process_group_keys, PROCESS_GROUP_FIELD_COUNT, info.group);
    }
    return info;
}

static double kernel_bytes(const struct torch_collective_info *info)
{
    if (info->stated)
        return torch_collective_bytes(label_texts(info->stated));
    return info->range ? torch_first_input_bytes(label_texts(info->range)) : NAN;
}

/* What the collectives of one process group have in common. */
struct known_process_group {
    const char *axis, *ranks, *shape;
};

/* Returns what the trace's header says of the group with this name. */
static struct process_group listed_process_group(struct collective_op_cache *cache, const char *name)
{
    const char *key = text_format(cache->scratch, PROCESS_GROUP_PROPERTY "%s", name);
    return process_group_from_property(cache->scratch, property_get(&cache->host->properties, key));
}

static void set_process_group(struct collective_op_cache *cache, struct collective *collective,
                              const struct torch_collective_info *info)
{
    const char *name = info->group[PROCESS_GROUP_NAME], *ranks_text = info->group[PROCESS_GROUP_RANKS];
    /* A kernel that PyTorch neither describes nor wraps in a range may be of a library that bypasses its groups. */
    if (!*name && (info->range || info->stated))
        name = process_group_only_name(property_get(&cache->host->properties, "pg_count"));
    uint64_t key = hash_text(name, hash_text(ranks_text, hash_pair(collective->group_size, 2)));
    struct known_process_group *known = map_get_pointer(&cache->groups_by_text, key);
    if (!known) {
        struct process_group listed = listed_process_group(cache, name);
        const char *description = info->group[PROCESS_GROUP_DESCRIPTION];
        description = process_group_is_described(description) ? description : listed.description;
        rank_list ranks = process_group_ranks(cache->scratch, ranks_text, collective->group_size);
        if (ranks.count == 0)
            ranks = process_group_ranks(cache->scratch, ranks_text = listed.ranks, collective->group_size);
        struct group_shape shape = ranks.count ? group_shape_of_members(ranks.items, ranks.count)
                                               : (struct group_shape){.size = collective->group_size};
        description =
            process_group_is_described(description) ? text_shorten(cache->scratch, description, GROUP_BYTES) : "";
        known = NEW(cache->scratch, struct known_process_group);
        *known = (struct known_process_group){
            text_copy(cache->pool, str_of(description)), ranks.count ? text_copy(cache->pool, str_of(ranks_text)) : "",
            text_copy(cache->pool, str_of(group_shape_text(cache->scratch, shape, "rank")))};
        map_claim(cache->scratch, &cache->groups_by_text, key)->pointer = known;
    }
    collective->axis = known->axis;
    collective->ranks = known->ranks;
    collective->group_shape = known->shape;
}

/* Returns a hash of the ranks of the pipeline that the trace's header lists, or 0. */
static uint64_t listed_pipeline_key(struct collective_op_cache *cache)
{
    VEC_EACH (property, cache->host->properties) {
        if (cache->pipeline_key)
            break;
        rank_list ranks = property_pipeline_ranks(cache->scratch, property->key, property->value);
        cache->pipeline_key = ranks.count > 1 ? hash_bytes(ranks.items, ranks.count * sizeof *ranks.items, 0) | 2 : 0;
    }
    cache->pipeline_key = MAX(cache->pipeline_key, 1);
    return cache->pipeline_key > 1 ? cache->pipeline_key : 0;
}

static void identify_kernel(struct collective_op_cache *cache, struct collective *collective, const struct label *label,
                            const struct torch_collective_info *info)
{
    const struct label *stated = info->stated;
    const char *function = name_without_anonymous_namespace(kernel_name_without_return_type(label->name));
    const char *name = text_copy(cache->scratch, kernel_function_name(function));
    collective->name = text_copy(cache->pool, str_of(text_shorten(cache->scratch, name, NAME_BYTES)));
    const char *stated_type = stated ? stated->facts[FACT_COLLECTIVE] : info->range ? info->range->name : "";
    collective->type = type_from_names(stated_type, collective->name);
    double bytes = kernel_bytes(info);
    collective->bytes = bytes > 0 && bytes < 0x1p62 ? bytes : NAN;
    /* A range states the shape of the input, and the input of an all-gather is only a part of its size. */
    collective->flags |= !stated && collective->type == COLLECTIVE_ALL_GATHER ? COLLECTIVE_SIZED_BY_MEMBER : 0;
    collective->group_size = stated ? size_of_group(fact_number(stated, FACT_GROUP_SIZE)) : 0;
    const char *const *group = info->group;
    const char *title = process_group_title(group);
    collective->group = text_copy(cache->pool, str_of(text_shorten(cache->scratch, title, GROUP_BYTES)));
    set_process_group(cache, collective, info);

    /* The key leaves out the size, which may differ between participants. It also leaves out the range, which is
     * missing if the launch came before the recording. */
    bool is_pair = collective->type == COLLECTIVE_SEND || collective->type == COLLECTIVE_RECV;
    bool names_group = *group[PROCESS_GROUP_NAME] || *group[PROCESS_GROUP_RANKS];
    collective->key = hash_text(names_group && !is_pair ? collective_type_name(collective->type) : collective->name,
                                hash_text(group[PROCESS_GROUP_NAME], hash_text(group[PROCESS_GROUP_RANKS], 0)));
    /* PyTorch records no group for a batch of sends and receives. In a pipeline, its peer is a stage of that pipeline.
     */
    uint64_t pipeline_key =
        collective_is_between_peers(collective->type) && !names_group ? listed_pipeline_key(cache) : 0;
    collective->key = pipeline_key ? hash_pair(collective->key, pipeline_key) : collective->key;
    if ((is_pair || pipeline_key) && collective->group_size != 2)
        collective->flags |= COLLECTIVE_SPLIT | COLLECTIVE_PAIRED;
    else if (!names_group && label->kind == KIND_KERNEL)
        collective->flags |= COLLECTIVE_MAYBE_SPLIT;
}

struct collective_op *collective_op_of(struct collective_op_cache *cache, struct event_ref event)
{
    const struct label *label = event_get(event).label;
    const struct op_site *site = attribution_site(host_attribution(cache->host), event);
    bool is_instruction = site && site->origin == SITE_HLO && !site->in_graph && !*label->facts[FACT_COLLECTIVE];
    struct torch_collective_info info = {0};
    uint64_t key = hash_pair(label->id, is_instruction ? site->number + 1 : 0);
    if (!is_instruction) {
        info = find_torch_info(cache, event);
        key = hash_pair(hash_pair(key, (uintptr_t)info.stated), (uintptr_t)info.range);
        key = hash_text(info.group[PROCESS_GROUP_NAME], hash_text(info.group[PROCESS_GROUP_RANKS], key));
    }
    struct collective_op *op = map_get_pointer(&cache->ops, key);
    if (op)
        return op;
    op = NEW(cache->scratch, struct collective_op);
    *op = (struct collective_op){
        .collective = {.program_id = "", .group = "", .axis = "", .ranks = "", .group_shape = ""},
        .earlier_op = "",
        .received_bytes = info.stated ? torch_collective_output_bytes(label_texts(info.stated)) : NAN};
    if (is_instruction)
        identify_instruction(cache, op, site, label);
    else
        identify_kernel(cache, &op->collective, label, &info);
    map_claim(cache->scratch, &cache->ops, key)->pointer = op;
    return op;
}
