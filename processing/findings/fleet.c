#include "processing/findings/fleet.h"

#include "processing/analysis/fleet/straggler.h"

enum { NAME_BYTES = 70, ABSENCES_NAMED = 3 };

static const char *advice_for(const struct straggling *found)
{
    const struct surplus *top = found->doing.count ? found->doing.items : NULL;
    if (top && top->device)
        return "Check that its share of the work is no larger than the others', and that the device is not throttled.";
    if (top && top->activity == ACTIVITY_INPUT)
        return "Check that host's storage and its shard of the data, and prefetch batches ahead of the step.";
    return "Compare it with another host on the timeline, just before the collective to which it comes latest.";
}

static void note_clocks(struct pool *pool, const struct session *session, text_list *notes)
{
    size_t count = 0;
    int64_t most_ps = 0;
    const char *name = NULL;
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++) {
        int64_t correction_ps = session_correction_ps(session, member), size_ps = MAX(correction_ps, -correction_ps);
        count += size_ps > 0;
        name = size_ps > most_ps ? member->name : name;
        most_ps = MAX(most_ps, size_ps);
    }
    if (count == 0)
        return;
    name = text_shorten(pool, name, NAME_BYTES);
    const char *size = text_duration(pool, (double)most_ps);
    VEC_PUSH(pool, *notes,
             count == 1
                 ? text_format(pool, "The clock of %s was moved by %s, so that its collectives end with the others'.",
                               name, size)
                 : text_format(pool,
                               "The clocks of %zu hosts were moved, so that their collectives end with the "
                               "others'. That of %s moved most, by %s.",
                               count, name, size));
}

static void note_absences(struct pool *pool, const struct fleet *fleet, text_list *notes)
{
    absence_list absences = list_absences(pool, fleet);
    struct buffer names = {.pool = pool};
    for (size_t i = 0; i < MIN(absences.count, ABSENCES_NAMED); i++)
        buffer_add_format(&names, "%s%s (%s)", i ? "; " : "", text_shorten(pool, absences.items[i].name, NAME_BYTES),
                          absences.items[i].state);
    if (absences.count > ABSENCES_NAMED)
        buffer_add_format(&names, "; and %zu more", absences.count - ABSENCES_NAMED);
    if (absences.count)
        VEC_PUSH(pool, *notes, text_format(pool, "Missing in whole or in part: %s.", buffer_text(&names)));
}

fleet_findings find_fleet_findings(struct pool *pool, const struct selection *selection, text_list *notes)
{
    fleet_findings findings = {0};
    if (selection->session->host_count < 2)
        return findings;
    struct pool *scratch = pool_new(pool);
    const struct fleet *fleet = fleet_gather(scratch, selection);
    const struct straggling *found = find_straggler(scratch, fleet);
    if (found->straggler)
        VEC_PUSH(pool, findings,
                 (struct finding){.code = "straggler",
                                  .text = text_copy(pool, str_of(found->text)),
                                  .next_step = advice_for(found),
                                  .at_stake_ps = found->excess_ps,
                                  .link = {.view = "hosts"}});
    note_clocks(pool, selection->session, notes);
    note_absences(pool, fleet, notes);
    pool_free(scratch);
    return findings;
}
