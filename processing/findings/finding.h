/* finding.h - one piece of advice about a run: what is wrong, what it costs, and what to do next. */
#pragma once

#include "processing/base/interval.h"
#include "processing/base/text.h"

/* The page that shows the evidence. Texts are NULL, and the range is empty, where they do not apply. */
struct finding_link {
    const char *view, *op, *program_id, *cause, *search, *module, *allocator;
    const char *group;     /* of the table of ops */
    struct interval range; /* in the session's time */
};

struct finding {
    const char *code, *text, *next_step;
    wide_t at_stake_ps;     /* of wall time */
    double share;           /* of the time in which the run was at work */
    int64_t at_stake_bytes; /* above 0 for a finding on memory, which has no time and no share */
    const char *follows;    /* the code of the finding that names this one's cause and so ranks before it, or NULL */
    struct finding_link link;
};

typedef VEC(struct finding) finding_list;
