#include "processing/derive/steps/turns.h"

#include <assert.h>
#include <stdlib.h>

#include "processing/base/sort.h"
#include "processing/derive/waits.h"
#include "processing/semantics/host/launch_names.h"
#include "processing/semantics/host/loop_markers.h"

/* The event with which each turn begins. */
struct turn_opener {
    const struct track *track; /* NULL if turns begin with their anchors */
    const char *name;
    size_t count; /* how often it runs before an anchor */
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

/* Brief Python calls, such as reading a timer, happen anywhere in a program, and so say nothing about the loop. Between
 * anchors on a device, a host's call counts only if it is the reason for the gap. */
static bool can_open_turn(struct event event, struct interval gap, bool is_beside_anchors)
{
    if (event.end_ps > gap.end_ps || event_duration(event) == 0)
        return false;
    if (!is_beside_anchors)
        return event_duration(event) >= interval_length(gap) / 2 && event.label->activity != ACTIVITY_LAUNCH &&
               !called_function_key(event.label->name);
    return event.label->kind != KIND_PYTHON || event.label->activity == ACTIVITY_INPUT ||
           event_duration(event) >= interval_length(gap) / 10;
}

/* The opener is the first event of a typical gap whose name has also run, as often or more, before the first anchor. */
static struct turn_opener find_opener(struct pool *scratch, const struct track *track, bool is_beside_anchors,
                                      enum anchor_place place, const struct step_marks *marks)
{
    size_t typical = find_typical_gap(scratch, marks);
    struct interval gap = gap_before(marks, typical), lead_in = {INT64_MIN, marks->all.items[0].window.start_ps};
    if (interval_length(gap) <= interval_length(marks->all.items[typical - 1].window) / 100)
        return (struct turn_opener){0};

    VEC(struct opener_candidate) candidates = {0};
    struct map numbers = {0};
    EACH_EVENT (event, events_starting_in(track, gap, ANY_TRAITS)) {
        if (!can_open_turn(event, gap, is_beside_anchors) && !map_get(&numbers, (uintptr_t)event.label->name))
            continue;
        size_t number = map_number(scratch, &numbers, (uintptr_t)event.label->name);
        if (number == candidates.count)
            VEC_PUSH(scratch, candidates, (struct opener_candidate){.first = event});
        assert(candidates.items);
        candidates.items[number].count++;
    }
    EACH_EVENT (event, events_starting_in(track, lead_in, ANY_TRAITS)) {
        uint64_t number = event.end_ps <= lead_in.end_ps ? map_get(&numbers, (uintptr_t)event.label->name) : 0;
        if (number)
            candidates.items[number - 1].count_before++;
    }
    /* A program may run on both sides of the anchor, and then only its runs before the anchor open the turn. */
    VEC_EACH (candidate, candidates)
        if (place == ANCHOR_ANYWHERE && candidate->first.label->kind == KIND_MODULE && candidate->count_before)
            candidate->count = MIN(candidate->count, candidate->count_before);
    EACH_EVENT (event, events_starting_in(track, lead_in, ANY_TRAITS)) {
        uint64_t number = event.end_ps <= lead_in.end_ps ? map_get(&numbers, (uintptr_t)event.label->name) : 0;
        struct opener_candidate *candidate = number ? &candidates.items[number - 1] : NULL;
        if (candidate && candidate->passed++ + candidate->count == candidate->count_before)
            candidate->counterpart = event_interval(event);
    }
    /* A counterpart long before the first anchor belongs to the setup, unless the turn's whole work lies between. */
    VEC_EACH (candidate, candidates)
        if (candidate->count_before >= candidate->count &&
            (place == ANCHOR_LAST || (lead_in.end_ps - candidate->counterpart.end_ps) / 3 <= interval_length(gap)))
            return (struct turn_opener){track, candidate->first.label->name, candidate->count,
                                        candidate->counterpart.start_ps};
    return (struct turn_opener){0};
}

/* If the opener runs more often than usual, as when an evaluation has a loader too, the extra runs end the earlier
 * turn. */
static int64_t turn_start_ps(struct turn_opener opener, enum anchor_place place, struct interval gap)
{
    if (opener.track) {
        size_t left = 0;
        EACH_EVENT (event, events_starting_in(opener.track, gap, ANY_TRAITS))
            left += event.label->name == opener.name;
        EACH_EVENT (event, events_starting_in(opener.track, gap, ANY_TRAITS))
            if (event.label->name == opener.name && left-- <= opener.count)
                return event.start_ps;
    }
    return place == ANCHOR_LAST ? gap.start_ps : gap.end_ps;
}

/* Returns the longest of the tails that is no single exception, so that an evaluation every few turns counts. */
static int64_t recurring_tail_ps(const int64_t *tails_ps, size_t count)
{
    int64_t longest_ps = 0, second_ps = 0;
    for (size_t i = 0; i < count; i++) {
        second_ps = MAX(second_ps, MIN(longest_ps, tails_ps[i]));
        longest_ps = MAX(longest_ps, tails_ps[i]);
    }
    return count > 1 ? second_ps : longest_ps;
}

/* Without an opener, a turn that ends with its anchor begins with the first call that is no mere Python frame. */
static int64_t first_call_ps(const struct host *host, const struct track *track, int64_t anchor_ps)
{
    uint32_t traits = KIND_BIT(KIND_OPERATOR) | KIND_BIT(KIND_ANNOTATION) | KIND_BIT(KIND_MODULE);
    EACH_EVENT (event, events_starting_in(track, (struct interval){host->dense_first_ps, anchor_ps}, traits))
        return event.start_ps;
    return anchor_ps;
}

static void end_on_device(const struct track *track, int64_t limit_ps, bool starts_on_device, struct step_marks *marks)
{
    struct interval *last = &VEC_LAST(marks->all).window;
    EACH_EVENT (event, events_starting_in(track, (struct interval){last->start_ps, limit_ps}, ANY_TRAITS))
        last->end_ps = MAX(last->end_ps, event.end_ps);
    marks->device_timed = true;
    VEC_EACH (mark, marks->all)
        mark->on_device_clock = starts_on_device;
}

int64_t steps_widen_to_turns(const struct step_finder *finder, const struct track *track, enum anchor_place place,
                             struct step_marks *marks)
{
    size_t count = marks->all.count;
    struct step_mark *all = marks->all.items;
    const track_vec *leads = &host_devices(finder->host)->lead_threads;
    struct turn_opener opener = {0};
    if (count > 1 && track->process->is_device && leads->count)
        opener = find_opener(finder->scratch, leads->items[0], false, ANCHOR_ANYWHERE, marks);
    if (count > 1 && place != ANCHOR_FIRST && !opener.track)
        opener = find_opener(finder->scratch, track, true, place, marks);
    if (opener.track)
        all[0].window.start_ps = MAX(opener.first_start_ps, finder->host->dense_first_ps);
    else if (place == ANCHOR_LAST)
        all[0].window.start_ps = first_call_ps(finder->host, track, all[0].window.start_ps);

    int64_t *tails_ps = NEW_ARRAY(finder->scratch, int64_t, count);
    for (size_t i = 1; i < count; i++) {
        struct interval gap = gap_before(marks, i);
        all[i - 1].window.end_ps = all[i].window.start_ps = turn_start_ps(opener, place, gap);
        tails_ps[i - 1] = all[i].window.start_ps - gap.start_ps;
    }
    int64_t tail_ps = recurring_tail_ps(tails_ps, count - 1);
    int64_t limit_ps = all[count - 1].window.end_ps + tail_ps + tail_ps / 2;
    if (track->process->is_device)
        end_on_device(track, limit_ps, !opener.track || opener.track == track, marks);
    return limit_ps;
}

/* Returns when the first work begins that ends after `time_ps`, on the devices that set the pace. */
static int64_t next_work_ps(const struct host *host, int64_t time_ps)
{
    int64_t next_ps = INT64_MAX;
    VEC_EACH (device, host_devices(host)->all)
        for (size_t i = 0; i < device->tracks.count && !device->process->is_auxiliary; i++)
            EACH_EVENT (event,
                        events_touching(device->tracks.items[i], (struct interval){time_ps, next_ps}, device->traits)) {
                next_ps = event.start_ps;
                break;
            }
    return next_ps;
}

void steps_include_first_input(const struct step_finder *finder, struct step_marks *marks)
{
    const struct host *host = finder->host;
    interval_list waits = host_waits(host)->input;
    if (marks->all.count < 2 || waits.count * 2 < marks->all.count || host_devices(host)->runs_operators)
        return;
    struct interval *first = &marks->all.items[0].window;
    int64_t work_ps = next_work_ps(host, first->start_ps);
    const struct interval *wait = NULL;
    VEC_EACH (each, waits)
        wait = each->end_ps <= work_ps ? each : wait;
    if (!wait || wait->start_ps >= first->start_ps || first->start_ps - wait->end_ps > interval_length(*first) ||
        !step_is_plausible(host, *wait) ||
        next_work_ps(host, wait->start_ps) < first->start_ps - interval_length(*first) / 100)
        return;
    first->start_ps = wait->start_ps;
    for (size_t i = 0; marks->by_device && i < host_devices(host)->all.count; i++)
        if (interval_overlap(*first, marks->by_device[i].start_ps, marks->by_device[i].end_ps))
            marks->by_device[i].start_ps = first->start_ps;
}

/* Whether a transfer that began before `wait` goes on for a quarter of that time. */
static bool waits_for_earlier_transfer(const struct host *host, struct interval wait)
{
    struct interval before = {INT64_MIN, wait.start_ps};
    VEC_EACH (track, host->tracks)
        if ((*track)->role == ROLE_THREAD)
            EACH_EVENT (event, events_starting_in(*track, before, KIND_BIT(KIND_SPAN)))
                if (event.end_ps > wait.start_ps + interval_length(wait) / 4 &&
                    (event.label->activity == ACTIVITY_COPY || span_prepares_transfer(event.label->name)))
                    return true;
    return false;
}

void steps_include_first_call(const struct step_finder *finder, const struct track *runs, struct step_marks *marks)
{
    const track_vec *leads = &host_devices(finder->host)->lead_threads;
    struct interval *first = &marks->all.items[0].window;
    size_t index = track_count_before(runs, first->start_ps), earlier_runs = 0;
    if (leads->count == 0 || index == runs->count)
        return;
    uint64_t key = program_function_key(event_at(runs, index).label->name);
    int64_t free_ps = finder->host->dense_first_ps, call_end_ps = INT64_MIN;
    EACH_EVENT (run, events_between(runs, 0, index, ANY_TRAITS)) {
        earlier_runs += program_function_key(run.label->name) == key;
        free_ps = MAX(free_ps, run.end_ps);
    }
    struct interval before = {INT64_MIN, first->start_ps};
    EACH_EVENT (call, events_starting_in(leads->items[0], before, KIND_BIT(KIND_SPAN))) {
        /* A call inside another is the same call recorded twice, or one that is only traced. */
        uint64_t called = call.start_ps < call_end_ps ? 0 : called_function_key(call.label->name);
        call_end_ps = called ? call.end_ps : call_end_ps;
        if (called == key && earlier_runs-- == 0) {
            if (!waits_for_earlier_transfer(finder->host, (struct interval){call.start_ps, first->start_ps}))
                first->start_ps = MIN(first->start_ps, MAX(call.start_ps, free_ps));
            return;
        }
    }
}
