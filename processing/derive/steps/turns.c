#include "processing/derive/steps/turns.h"

#include <stdlib.h>

#include "processing/base/sort.h"

/* The event with which each turn begins. */
struct turn_opener {
    const char *name; /* NULL if turns begin with their anchors */
    int64_t first_start_ps;
};

/* The events of one name that lie between two anchors. */
struct opener_candidate {
    struct event first;
    size_t count, count_before;  /* between the two anchors, and before the first anchor of all */
    size_t passed;               /* how many of the latter have been visited */
    struct interval counterpart; /* the event before the first anchor that corresponds to `first` */
};

static struct interval gap_before(const struct step_marks *marks, size_t number)
{
    int64_t end_ps = marks->all.items[number].window.start_ps;
    return (struct interval){MIN(marks->all.items[number - 1].window.end_ps, end_ps), end_ps};
}

/* Returns the number of the anchor that follows the gap of median length. There must be two anchors. */
static size_t find_typical_gap(struct pool *scratch, const struct step_marks *marks)
{
    int64_t *lengths_ps = NEW_ARRAY(scratch, int64_t, marks->all.count);
    for (size_t i = 1; i < marks->all.count; i++)
        lengths_ps[i - 1] = interval_length(gap_before(marks, i));
    int64_t median_ps = quantile(lengths_ps, marks->all.count - 1, 0.5);
    size_t typical = 1;
    for (size_t i = 2; i < marks->all.count; i++)
        if (llabs(interval_length(gap_before(marks, i)) - median_ps) <
            llabs(interval_length(gap_before(marks, typical)) - median_ps))
            typical = i;
    return typical;
}

/* Brief Python calls, such as reading a timer, happen anywhere in a program, and so say nothing about the loop. */
static bool can_open_turn(struct event event, struct interval gap)
{
    return event.end_ps <= gap.end_ps && event_duration(event) > 0 &&
           (event.label->kind != KIND_PYTHON || event.label->activity == ACTIVITY_INPUT ||
            event_duration(event) >= interval_length(gap) / 10);
}

/* The opener is the first event of a typical gap whose name has also run, as often or more, before the first anchor. */
static struct turn_opener find_opener(struct pool *scratch, const struct track *track, enum anchor_place place,
                                      const struct step_marks *marks)
{
    size_t typical = find_typical_gap(scratch, marks);
    struct interval gap = gap_before(marks, typical), lead_in = {INT64_MIN, marks->all.items[0].window.start_ps};
    if (interval_length(gap) <= interval_length(marks->all.items[typical - 1].window) / 100)
        return (struct turn_opener){0};

    VEC(struct opener_candidate) candidates = {0};
    struct map numbers = {0};
    EACH_EVENT (event, events_starting_in(track, gap, ANY_TRAITS)) {
        if (!can_open_turn(event, gap) && !map_get(&numbers, (uintptr_t)event.label->name))
            continue;
        size_t number = map_number(scratch, &numbers, (uintptr_t)event.label->name);
        if (number == candidates.count)
            VEC_PUSH(scratch, candidates, (struct opener_candidate){.first = event});
        candidates.items[number].count++;
    }
    for (int pass = 0; pass < 2; pass++)
        EACH_EVENT (event, events_starting_in(track, lead_in, ANY_TRAITS)) {
            uint64_t number = event.end_ps <= lead_in.end_ps ? map_get(&numbers, (uintptr_t)event.label->name) : 0;
            struct opener_candidate *candidate = number ? &candidates.items[number - 1] : NULL;
            if (candidate && pass == 0)
                candidate->count_before++;
            else if (candidate && candidate->passed++ + candidate->count == candidate->count_before)
                candidate->counterpart = event_interval(event);
        }
    /* A counterpart long before the first anchor belongs to the setup, unless the turn's whole work lies between. */
    VEC_EACH (candidate, candidates)
        if (candidate->count_before >= candidate->count &&
            (place == ANCHOR_LAST || (lead_in.end_ps - candidate->counterpart.end_ps) / 3 <= interval_length(gap)))
            return (struct turn_opener){candidate->first.label->name, candidate->counterpart.start_ps};
    return (struct turn_opener){0};
}

static int64_t turn_start_ps(const struct track *track, struct turn_opener opener, enum anchor_place place,
                             struct interval gap)
{
    if (opener.name)
        EACH_EVENT (event, events_starting_in(track, gap, ANY_TRAITS))
            if (event.label->name == opener.name)
                return event.start_ps;
    return place == ANCHOR_LAST ? gap.start_ps : gap.end_ps;
}

/* Without an opener, a turn that ends with its anchor begins with the first call that is no mere Python frame. */
static int64_t first_call_ps(const struct host *host, const struct track *track, int64_t anchor_ps)
{
    uint32_t traits = KIND_BIT(KIND_OPERATOR) | KIND_BIT(KIND_ANNOTATION) | KIND_BIT(KIND_MODULE);
    EACH_EVENT (event, events_starting_in(track, (struct interval){host->dense_first_ps, anchor_ps}, traits))
        return event.start_ps;
    return anchor_ps;
}

int64_t steps_widen_to_turns(const struct step_finder *finder, const struct track *track, enum anchor_place place,
                             struct step_marks *marks)
{
    size_t count = marks->all.count;
    struct step_mark *all = marks->all.items;
    struct turn_opener opener = {0};
    if (count > 1 && place != ANCHOR_FIRST)
        opener = find_opener(finder->scratch, track, place, marks);
    if (opener.name)
        all[0].window.start_ps = MAX(opener.first_start_ps, finder->host->dense_first_ps);
    else if (place == ANCHOR_LAST)
        all[0].window.start_ps = first_call_ps(finder->host, track, all[0].window.start_ps);

    int64_t *tails_ps = NEW_ARRAY(finder->scratch, int64_t, count);
    for (size_t i = 1; i < count; i++) {
        struct interval gap = gap_before(marks, i);
        all[i - 1].window.end_ps = all[i].window.start_ps = turn_start_ps(track, opener, place, gap);
        tails_ps[i - 1] = all[i].window.start_ps - gap.start_ps;
    }
    int64_t tail_ps = count > 1 ? quantile(tails_ps, count - 1, 0.5) : 0;
    return all[count - 1].window.end_ps + tail_ps + tail_ps / 2;
}

void steps_end_on_track(const struct track *track, int64_t limit_ps, struct step_marks *marks)
{
    struct interval *last = &VEC_LAST(marks->all).window;
    EACH_EVENT (event, events_starting_in(track, (struct interval){last->start_ps, limit_ps}, ANY_TRAITS))
        last->end_ps = MAX(last->end_ps, event.end_ps);
    marks->device_timed = true;
    VEC_EACH (mark, marks->all)
        mark->on_device_clock = true;
}
