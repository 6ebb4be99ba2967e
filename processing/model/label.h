/* label.h - what an event is: its name, its classification and its facts. Labels are interned, so events that agree in
 * all of these share one label. A label never moves or changes, and lives as long as its table's pool. */
#pragma once

#include "processing/base/map.h"
#include "processing/base/text.h"
#include "processing/semantics/fact.h"
#include "processing/semantics/markers.h"
#include "processing/semantics/track_role.h"

enum label_flag {
    LABEL_UNFINISHED = 1,   /* the event began and never ended */
    LABEL_REPAIRED = 2,     /* the name in the file held bytes that are not UTF-8 */
    LABEL_UNNAMED = 4,      /* the file gives the event no name */
    LABEL_NAMED_STEP = 8,   /* the user's step marker matches the event */
    LABEL_NAMED_INPUT = 16, /* the user's input marker matches the event, whose activity is therefore input */
};

/* These traits repeat the two flags, so that a cursor and a track's `stats` can select by them. */
#define NAMED_STEP_BIT (1U << 31)
#define NAMED_INPUT_BIT (1U << 30)
/* The trait of a fusion that, like a loop, only wraps other recorded ops. */
#define WRAPS_OPS_BIT (1U << 29)
/* The traits of what shows a server's iterations: an annotation or a program, and a TPU's attention kernel. */
#define SERVING_BIT (1U << 28)
#define PAGED_ATTENTION_BIT (1U << 27)
_Static_assert(ACTIVITY_BIT(ACTIVITY_COUNT - 1) < PAGED_ATTENTION_BIT, "the bits of activities must lie below these");

struct label {
    const char *name, *category; /* the category is the file's own, or "" */
    const char *const *facts;    /* FACT_COUNT texts, "" where absent */
    uint32_t id;
    uint32_t traits; /* KIND_BIT(kind) | ACTIVITY_BIT(activity), and the bits above */
    uint8_t kind, activity, flags;
};

/* The `facts` of a label that has none. */
extern const char *const label_no_facts[FACT_COUNT];

/* The input of label_intern(). Its texts may hold any bytes, and a zeroed draft is valid. */
struct label_draft {
    struct str name, category, facts[FACT_COUNT];
    enum kind kind;
    enum activity activity;
    unsigned flags;
};

/* The labels of one host. Ids depend on the order in which threads intern labels, so ids must never reach a reply. */
struct label_table {
    struct pool *pool;
    struct markers markers; /* the user's; set before the first label is classified */
    pthread_mutex_t lock;
    struct map labels_by_hash, texts_by_hash;
    VEC(const struct label *) all; /* by id; read it only when no thread is adding */
};

struct label_table *label_table_new(struct pool *pool);

/* Returns the one label that equals `draft`. Any thread may call this, but each call takes the table's lock, so a
 * reader keeps a cache in front of it. */
const struct label *label_intern(struct label_table *table, const struct label_draft *draft);

/* Sets the kind and the activity of a draft for a track of this role, applies the table's markers, and interns the
 * draft. */
const struct label *label_classify(struct label_table *table, struct label_draft *draft, enum role role,
                                   bool has_correlation);

/* A draft that borrows the label's texts, from which to intern a variant. */
struct label_draft label_to_draft(const struct label *label);

/* The label in the form that semantics/ takes. `label` may be NULL. */
static inline struct event_texts label_texts(const struct label *label)
{
    return label ? (struct event_texts){label->name, label->facts, label->kind, label->activity}
                 : (struct event_texts){0};
}

/* A fact as a count, or NaN. */
static inline double fact_number(const struct label *label, enum fact fact)
{
    return fact_to_count(label->facts[fact]);
}
