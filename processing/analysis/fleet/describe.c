#include "processing/analysis/fleet/describe.h"

#include "processing/derive/arguments.h"
#include "processing/derive/cost/stated.h"
#include "processing/derive/cost/torch_inputs.h"
#include "processing/model/cursor.h"

enum { NAME_BYTES = 200, GROUP_BYTES = 80 };

#define OTHER_TYPE "other"

/* The first whose word is in a name without its dashes and underscores. */
static const struct collective_type {
    const char *word, *name;
    bool ends_together;
} types[] = {
    {"dispatchlayout", OTHER_TYPE, false}, /* DeepEP's planning, which talks to nobody */
    {"reducescatter", "reduce-scatter", true},
    {"psumscatter", "reduce-scatter", true},
    {"allreduce", "all-reduce", true},
    {"allgather", "all-gather", true},
    {"alltoall", "all-to-all", true},
    {"all2all", "all-to-all", true},
    {"sendrecv", "send-recv", true}, /* NCCL's kernel for an all-to-all too */
    {"permute", "collective-permute", false},
    {"broadcast", "broadcast", false},
    {"barrier", "barrier", true},
    {"notify", "barrier", true},
    {"::dispatch", "all-to-all", true},
    {"::combine", "all-to-all", true},
    {"send", "send", false},
    {"recv", "recv", false},
    {"psum", "all-reduce", true},
    {"pmax", "all-reduce", true},
    {"pmin", "all-reduce", true},
    {"devicereduce", "all-reduce", true},
    {"quickreduce", "all-reduce", true},
    {"reduce", "reduce", false},
    {"", OTHER_TYPE, true},
};

static const struct collective_type *type_in(const char *name)
{
    char letters[NAME_BYTES];
    size_t size = 0;
    for (; *name && size + 1 < sizeof letters; name++)
        if (*name != '-' && *name != '_')
            letters[size++] = *name;
    letters[size] = '\0';
    const struct collective_type *type = types;
    while (!strcasestr(letters, type->word))
        type++;
    return type;
}

/* By the first of the names that tells. */
static void set_type(struct collective *collective, const char *name, const char *other_name)
{
    const struct collective_type *type = type_in(name);
    type = *type->word ? type : type_in(other_name);
    collective->type = type->name;
    collective->flags |= type->ends_together ? COLLECTIVE_ENDS_TOGETHER : 0;
}

static uint32_t size_of_group(double size)
{
    return size >= 1 && size <= UINT32_MAX ? (uint32_t)size : 0;
}

/* Without "void ", template arguments and parameters. */
static const char *bare_kernel_name(struct pool *pool, const char *name)
{
    name += text_starts(name, "void ") ? strlen("void ") : 0;
    const char *anonymous = "(anonymous namespace)::";
    name += text_starts(name, anonymous) ? strlen(anonymous) : 0;
    size_t size = strcspn(name, "<(");
    return text_copy(pool,
                     str_of(text_shorten(pool, size ? text_copy(pool, (struct str){name, size}) : name, NAME_BYTES)));
}

static enum cost_phase phase_of(const char *opcode, const char *name)
{
    const char *tells = *opcode && !text_is(opcode, "fusion") ? opcode : name;
    struct str stem = {tells, strcspn(tells, ".")};
    if (str_find(stem, "-done"))
        return PHASE_DONE;
    return str_find(stem, "-start") || str_is(stem, "send") || str_is(stem, "recv") ? PHASE_START : PHASE_WHOLE;
}

static void describe_instruction(struct describer *describer, struct description *description,
                                 const struct op_site *site, const struct label *label)
{
    struct collective *collective = &description->collective;
    const char *line = site_hlo(describer->scratch, describer->host, site);
    struct stated_collective stated = stated_collective(line ? line : "");
    const char *opcode = text_copy(describer->scratch, stated.opcode);
    const struct instruction *instruction = site_instruction(describer->host, site);
    const struct geometry *geometry = !instruction           ? NULL
                                      : instruction->wrapped ? instruction->wrapped->geometry
                                                             : instruction->geometry;
    if (geometry && geometry->group_size > 0) {
        stated.group_size = (double)geometry->group_size;
        stated.has_several_groups = geometry->group_count > 1;
    }
    collective->name = text_copy(describer->pool, str_of(site->name));
    collective->program_id = text_copy(describer->pool, str_of(site->program_id));
    collective->bytes = stated.bytes;
    collective->group_size = size_of_group(stated.group_size);
    collective->flags |= stated.has_several_groups ? COLLECTIVE_SPLIT : 0;
    collective->flags |= line && strstr(line, "xla_megascale") ? COLLECTIVE_CROSS_SLICE : 0;
    set_type(collective, *opcode ? opcode : site->category, label->kind == KIND_OP ? site->name : label->name);
    /* Each process numbers its programs itself, so the id is no part of the key. */
    collective->key = hash_text(label->name, hash_text(site->name, hash_text(site->module, collective->group_size)));
    if (label->kind == KIND_OP) {
        description->phase = phase_of(opcode, site->name);
        description->opener = text_copy(describer->scratch, stated.last_operand);
    }
}

/* What PyTorch says of a kernel: in its arguments or its operator's, and in a range such as "nccl:all_reduce". */
struct torch_evidence {
    const struct label *stated, *range;
    const char *group[3]; /* its name, its ranks, and its description */
};

static bool names_backend(const struct label *label)
{
    return text_starts(label->name, "nccl:") || text_starts(label->name, "gloo:");
}

static struct torch_evidence find_evidence(struct describer *describer, struct event_ref event)
{
    static const char *const keys[] = {"Process Group Name", "Process Group Ranks", "Process Group Description"};
    const struct attribution *attribution = host_attribution(describer->host);
    const struct label *label = event_get(event).label;
    struct torch_evidence evidence = {.range = names_backend(label) ? label : NULL, .group = {"", "", ""}};
    const struct launch *launch = event.track->role == ROLE_STREAM ? attribution_launch(attribution, event) : NULL;
    if (launch && launch->context.annotation && names_backend(launch->context.annotation->label))
        evidence.range = launch->context.annotation->label;
    const struct run *run = launch && launch->run ? &attribution->runs.items[launch->run - 1] : NULL;
    if (run && !evidence.range && names_backend(event_get(run->event).label)) {
        evidence.range = event_get(run->event).label;
        run = run->parent ? &attribution->runs.items[run->parent - 1] : NULL;
    }
    struct event_ref source = *label->facts[FACT_COLLECTIVE] || !run ? event : run->event;
    if (*event_get(source).label->facts[FACT_COLLECTIVE]) {
        evidence.stated = event_get(source).label;
        event_arguments(describer->scratch, describer->host, source, keys, COUNT_OF(keys), evidence.group);
    }
    return evidence;
}

static double torch_size(const struct torch_evidence *evidence, const char *type)
{
    const struct label *stated = evidence->stated;
    if (stated)
        return torch_type_bytes(stated->facts[FACT_ELEMENT_TYPE]) *
               fmax(fact_number(stated, FACT_IN_ELEMENTS), fact_number(stated, FACT_OUT_ELEMENTS));
    /* A range has the shape of the input, which for an all-gather is only a part. */
    struct torch_inputs inputs;
    if (!evidence->range || text_is(type, "all-gather") || !torch_inputs_read(evidence->range, "", &inputs))
        return NAN;
    return torch_bytes(&inputs.at[0]);
}

static void describe_kernel(struct describer *describer, struct collective *collective, const struct label *label,
                            const struct torch_evidence *evidence)
{
    const struct label *stated = evidence->stated;
    collective->name = bare_kernel_name(describer->pool, label->name);
    const char *told = stated ? stated->facts[FACT_COLLECTIVE] : evidence->range ? evidence->range->name : "";
    set_type(collective, told, collective->name);
    double bytes = torch_size(evidence, collective->type);
    collective->bytes = bytes > 0 && bytes < 0x1p62 ? bytes : NAN;
    collective->group_size = stated ? size_of_group(fact_number(stated, FACT_GROUP_SIZE)) : 0;
    const char *const *group = evidence->group;
    const char *title = *group[2] && !text_is(group[2], "undefined") ? group[2] : group[0];
    collective->group = text_copy(describer->pool, str_of(text_shorten(describer->scratch, title, GROUP_BYTES)));

    /* Sizes may differ between members, and a range is missing where the launch came before the recording. */
    bool is_pair = text_is(collective->type, "send") || text_is(collective->type, "recv");
    bool names_group = *group[0] || *group[1];
    collective->key = hash_text(names_group && !is_pair ? collective->type : collective->name,
                                hash_text(group[0], hash_text(group[1], 0)));
    if (is_pair && collective->group_size != 2)
        collective->flags |= COLLECTIVE_SPLIT;
    else if (!names_group && label->kind == KIND_KERNEL)
        collective->flags |= COLLECTIVE_MAYBE_SPLIT;
}

struct description *describe_collective(struct describer *describer, struct event_ref event)
{
    const struct label *label = event_get(event).label;
    const struct op_site *site = attribution_site(host_attribution(describer->host), event);
    bool is_instruction = site && site->origin == SITE_HLO && !site->in_graph;
    struct torch_evidence evidence = {0};
    uint64_t key = hash_pair(label->id, is_instruction ? site->number + 1 : 0);
    if (!is_instruction) {
        evidence = find_evidence(describer, event);
        key = hash_pair(hash_pair(key, (uintptr_t)evidence.stated), (uintptr_t)evidence.range);
        key = hash_text(evidence.group[0], hash_text(evidence.group[1], key));
    }
    struct description *description = map_get_pointer(&describer->known, key);
    if (description)
        return description;
    description = NEW(describer->scratch, struct description);
    *description = (struct description){.collective = {.program_id = "", .group = ""}, .opener = ""};
    if (is_instruction)
        describe_instruction(describer, description, site, label);
    else
        describe_kernel(describer, &description->collective, label, &evidence);
    map_claim(describer->scratch, &describer->known, key)->pointer = description;
    return description;
}
