/* event.h - decides the kind and the activity of an event. Every reader uses these rules, through
 * label_classify(), once for each distinct label. */
#pragma once

#include "processing/base/text.h"
#include "processing/semantics/fact.h"
#include "processing/semantics/track_role.h"

/* An event as the file has it. The texts may hold any bytes. */
struct unclassified_event {
    struct str name, category;
    const struct str *facts; /* FACT_COUNT texts, empty where absent */
    enum role role;          /* the role of the event's track */
    bool has_correlation;    /* the event has a correlation id */
};

struct event_class {
    enum kind kind;
    enum activity activity;
};

/* A category of Kineto's decides the kind, whatever the role. */
struct event_class classify_event(const struct unclassified_event *event);

/* The role of the track that holds an event of this Kineto category: ROLE_STREAM for device work, ROLE_NOTES for other
 * things on a device, and ROLE_THREAD for the rest and for an unknown category. */
enum role classify_category(struct str category, struct str name);

/* The Kineto category that an event without one has by its pid, as PyTorch's legacy profiler writes pids, or "". */
const char *category_implied_by_process(struct str pid, struct str event_name);
