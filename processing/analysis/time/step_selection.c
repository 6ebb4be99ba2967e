#include "processing/analysis/time/step_selection.h"

#include "processing/analysis/time/host_time_breakdown.h"
#include "processing/derive/steps/matcher.h"

const struct step_marks *member_step_marks(struct pool *pool, const struct session *session,
                                           const struct session_host *member)
{
    if (member->host)
        return host_step_marks(member->host);
    struct selection whole = {.session = session, .hosts = {&member, 1, 1}};
    const struct host_time_breakdown *breakdown =
        reduction_aggregate(reduction_new(pool, &whole), 0, &time_breakdown_aggregate);
    return breakdown->marks;
}

struct session_step selection_find_step(struct pool *pool, const struct selection *selection, const char *name)
{
    struct session_step found = {0};
    for (size_t place = 0; place < selection->hosts.count && !found.member; place++) {
        struct pool *scratch = pool_new(pool);
        const struct step_marks *marks = member_step_marks(scratch, selection->session, selection->hosts.items[place]);
        for (size_t i = 0; i < marks->all.count && !found.member; i++)
            if (text_is(step_mark_name(scratch, marks, i), name))
                found = (struct session_step){selection->hosts.items[place], i};
        pool_free(scratch);
    }
    return found;
}

/* Returns the matcher's number for each of the marks. */
static const size_t *match_marks(struct pool *pool, struct step_matcher *matcher, const struct step_marks *marks,
                                 const struct session_host *member)
{
    size_t *turns = NEW_ARRAY(pool, size_t, marks->all.count);
    step_matcher_add(matcher, marks->all.items, marks->all.count, member->offset_ps, marks->source == STEPS_MARKED,
                     turns);
    return turns;
}

static struct interval cut_to(struct interval span, struct interval range)
{
    int64_t start_ps = MAX(span.start_ps, range.start_ps);
    return (struct interval){start_ps, MAX(start_ps, MIN(span.end_ps, range.end_ps))};
}

bool selection_narrow_to_step(struct pool *pool, struct selection *selection, struct session_step step)
{
    const struct session *session = selection->session;
    struct step_matcher matcher = {.pool = pool};
    const struct step_marks *named = member_step_marks(pool, session, step.member);
    if (step.number >= named->all.count)
        return false;
    const size_t *named_turns = match_marks(pool, &matcher, named, step.member);

    struct selected_step *steps = NEW_ARRAY(pool, struct selected_step, session->host_count);
    for (size_t i = 0; i < session->host_count; i++)
        steps[i] = (struct selected_step){NO_STEP, selection_chosen_window(selection, &session->hosts[i]), {0, 0}};
    struct selection narrowed = selection_with_window(*selection, (struct interval){INT64_MAX, INT64_MIN});
    memset(&narrowed.hosts, 0, sizeof narrowed.hosts);
    narrowed.steps = steps;
    VEC_EACH (each, selection->hosts) {
        const struct session_host *member = *each;
        struct pool *scratch = pool_new(pool);
        const struct step_marks *marks = member == step.member ? named : member_step_marks(scratch, session, member);
        const size_t *turns = member == step.member ? named_turns : match_marks(scratch, &matcher, marks, member);
        struct selected_step *own = &steps[member->number];
        for (size_t i = 0; i < marks->all.count && own->number == NO_STEP; i++) {
            if (turns[i] != named_turns[step.number])
                continue;
            own->number = i;
            own->window = cut_to(marks->all.items[i].window, own->range);
            narrowed.window =
                (struct interval){MIN(narrowed.window.start_ps, member_session_ps(member, own->window.start_ps)),
                                  MAX(narrowed.window.end_ps, member_session_ps(member, own->window.end_ps))};
            VEC_PUSH(pool, narrowed.hosts, member);
        }
        pool_free(scratch);
    }
    if (narrowed.hosts.count == 0)
        return false;
    /* The views that compare hosts also read those that are not selected, over the time that the step spans. */
    for (size_t i = 0; i < session->host_count; i++)
        if (steps[i].number == NO_STEP)
            steps[i].window = member_host_interval(&session->hosts[i], narrowed.window);
    *selection = narrowed;
    return true;
}
