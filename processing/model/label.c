#include "processing/model/label.h"

#include "processing/semantics/classify/argument_keys.h"
#include "processing/semantics/classify/event.h"
#include "processing/semantics/ops/xla_op_names.h"
#include "processing/semantics/serving/iteration_names.h"

const char *const label_no_facts[FACT_COUNT] = {"", "", "", "", "", "", "", "", "", "", "", "", "",
                                                "", "", "", "", "", "", "", "", "", "", "", "", "",
                                                "", "", "", "", "", "", "", "", "", "", ""};
_Static_assert(FACT_COUNT == 37, "label_no_facts needs an entry for each fact");

struct label_table *label_table_new(struct pool *pool)
{
    struct label_table *table = NEW(pool, struct label_table);
    table->pool = pool;
    pthread_mutex_init(&table->lock, NULL);
    return table;
}

static const char *intern_text(struct label_table *table, struct str text)
{
    if (text.size == 0)
        return "";
    struct map_slot *slot = map_claim(table->pool, &table->texts_by_hash, hash_bytes(text.data, text.size, 0));
    if (!slot->pointer)
        slot->pointer = text_clean(table->pool, text);
    return slot->pointer;
}

static uint64_t hash_draft(const struct label_draft *draft, bool *has_facts)
{
    uint64_t hash = hash_pair(draft->kind * ACTIVITY_COUNT + draft->activity, draft->flags);
    hash = hash_bytes(draft->name.data, draft->name.size, hash);
    hash = hash_bytes(draft->category.data, draft->category.size, hash);
    for (unsigned fact = 0; fact < FACT_COUNT; fact++)
        if (draft->facts[fact].size) {
            hash = hash_bytes(draft->facts[fact].data, draft->facts[fact].size, hash + fact);
            *has_facts = true;
        }
    return hash;
}

/* The label itself is allocated last. If an allocation fails, all that remains is interned texts, which a retry reuses.
 */
static struct label *label_new(struct label_table *table, const struct label_draft *draft, bool has_facts)
{
    const char *name = intern_text(table, draft->name), *category = intern_text(table, draft->category);
    const char *facts[FACT_COUNT];
    for (unsigned fact = 0; has_facts && fact < FACT_COUNT; fact++)
        facts[fact] = intern_text(table, draft->facts[fact]);
    VEC_RESERVE(table->pool, table->all, table->all.count + 1);
    struct label *label = pool_small(table->pool, sizeof *label + (has_facts ? sizeof facts : 0));
    *label = (struct label){
        .name = name,
        .category = category,
        .facts = label_no_facts,
        .id = (uint32_t)table->all.count,
        .traits = KIND_BIT(draft->kind) | ACTIVITY_BIT(draft->activity) |
                  (draft->flags & LABEL_NAMED_STEP ? NAMED_STEP_BIT : 0) |
                  (draft->flags & LABEL_NAMED_INPUT ? NAMED_INPUT_BIT : 0) |
                  (xla_category_wraps_ops(draft->facts[FACT_HLO_CATEGORY]) ? WRAPS_OPS_BIT : 0) |
                  (event_suggests_serving(name, draft->kind, has_facts ? facts[FACT_MODULE] : "") ? SERVING_BIT : 0) |
                  (draft->kind == KIND_OP && op_is_paged_attention(name) ? PAGED_ATTENTION_BIT : 0),
        .kind = (uint8_t)draft->kind,
        .activity = (uint8_t)draft->activity,
        .flags = (uint8_t)(draft->flags | (str_is_clean(draft->name) ? 0 : LABEL_REPAIRED)),
    };
    if (has_facts)
        label->facts = memcpy(label + 1, facts, sizeof facts);
    VEC_PUSH(table->pool, table->all, label);
    return label;
}

const struct label *label_intern(struct label_table *table, const struct label_draft *draft)
{
    bool has_facts = false;
    uint64_t hash = hash_draft(draft, &has_facts);
    guard_lock(&table->lock);
    struct map_slot *slot = map_claim(table->pool, &table->labels_by_hash, hash);
    if (!slot->pointer)
        slot->pointer = label_new(table, draft, has_facts);
    const struct label *label = slot->pointer;
    guard_unlock(&table->lock);
    return label;
}

/* A step marker leaves the kind alone, so that a launch, an operator or a frame that marks steps is still one. */
static void apply_markers(struct markers markers, struct label_draft *draft, enum role role)
{
    draft->flags &= ~(unsigned)(LABEL_NAMED_STEP | LABEL_NAMED_INPUT);
    if (marker_matches(markers.step, draft->name, draft->kind))
        draft->flags |= LABEL_NAMED_STEP;
    if (role == ROLE_THREAD && marker_matches(markers.input, draft->name, draft->kind)) {
        draft->flags |= LABEL_NAMED_INPUT;
        draft->activity = ACTIVITY_INPUT;
    }
}

const struct label *label_classify(struct label_table *table, struct label_draft *draft, enum role role,
                                   bool has_correlation)
{
    /* A label that is classified again, once its track's role is known, stays a launch. */
    has_correlation |= draft->kind == KIND_LAUNCH;
    struct event_class class =
        classify_event(&(struct unclassified_event){draft->name, draft->category, draft->facts, role, has_correlation});
    draft->kind = class.kind;
    draft->activity = class.activity;
    apply_markers(table->markers, draft, role);
    if (!draft->facts[FACT_COPY_BYTES].size && draft->facts[FACT_COPY_DETAILS].size)
        draft->facts[FACT_COPY_BYTES] = classify_copy_size(draft->facts[FACT_COPY_DETAILS]);
    return label_intern(table, draft);
}

struct label_draft label_to_draft(const struct label *label)
{
    struct label_draft draft = {.name = str_of(label->name),
                                .category = str_of(label->category),
                                .kind = label->kind,
                                .activity = label->activity,
                                .flags = label->flags};
    for (unsigned fact = 0; fact < FACT_COUNT; fact++)
        draft.facts[fact] = str_of(label->facts[fact]);
    return draft;
}
