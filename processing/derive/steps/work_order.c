#include "processing/derive/steps/work_order.h"

#include <assert.h>

#include "processing/base/sort.h"
#include "processing/derive/device_work.h"

/* A stream that has work queued pauses for no longer than this between two kernels. */
#define QUEUED_PAUSE_PS ((int64_t)30000000)
/* A device that is idle for this long, and for half a turn, has nothing queued. */
#define LEAST_REST_PS ((int64_t)1000000000)

struct work_cutter {
    struct pool *scratch;
    const struct track *track;
    uint32_t traits;
    const struct step_mark *turns;
    size_t turn_count;
    struct interval loop; /* from the first turn's start to the last turn's end */
    interval_list rests;  /* the device's long idle times that begin within the loop */
    int64_t drained_ps;   /* when the device first rests after the loop */
    size_t first, end;    /* the events of `track` that start between the loop's start and `drained_ps` */
};

static bool is_busy_at(const struct track *track, int64_t time_ps)
{
    size_t next = track_count_before(track, time_ps);
    if (next == 0)
        return false;
    int64_t end_ps = event_at(track, next - 1).end_ps;
    return end_ps > time_ps ||
           (end_ps < time_ps && next < track->count && event_at(track, next).start_ps - end_ps <= QUEUED_PAUSE_PS);
}

/* Whether no work starts in a turn, although some is running or is still to come. */
static bool is_skipped(const struct track *track, struct interval turn)
{
    size_t next = track_count_before(track, turn.start_ps);
    return next > 0 && next == track_count_before(track, turn.end_ps) &&
           event_at(track, next - 1).end_ps >= turn.end_ps;
}

static void find_rests(struct work_cutter *cutter, const struct device *device)
{
    int64_t least_ps = MAX(LEAST_REST_PS, interval_length(cutter->loop) / (int64_t)cutter->turn_count / 2);
    int64_t reach_ps = cutter->loop.start_ps;
    EACH_DEVICE_WORK (event, cutter->scratch, device) {
        if (event.start_ps - reach_ps > least_ps) {
            if (event.start_ps >= cutter->loop.end_ps)
                break;
            VEC_PUSH(cutter->scratch, cutter->rests, (struct interval){reach_ps, event.start_ps});
        }
        reach_ps = MAX(reach_ps, event.end_ps);
    }
    cutter->drained_ps = reach_ps;
    cutter->first = track_count_before(cutter->track, cutter->loop.start_ps);
    cutter->end = MAX(cutter->first, track_count_before(cutter->track, reach_ps));
}

struct name_tally {
    const char *name;
    size_t count, last_index;
};

/* Of equally rare names, the last to occur is nearest to the end of a turn. The count is 0 if no name will do. */
static struct name_tally find_anchor(const struct work_cutter *cutter, size_t turn_count)
{
    VEC(struct name_tally) tallies = {0};
    struct map numbers = {0};
    EACH_EVENT (event, events_between(cutter->track, cutter->first, cutter->end, cutter->traits)) {
        size_t number = map_number(cutter->scratch, &numbers, (uintptr_t)event.label->name);
        if (number >= tallies.count)
            VEC_PUSH(cutter->scratch, tallies, (struct name_tally){.name = event.label->name});
        tallies.items[number].count++;
        tallies.items[number].last_index = event.ref.index;
    }
    struct name_tally best = {0};
    VEC_EACH (tally, tallies)
        if (tally->count >= turn_count && (!best.count || tally->count < best.count ||
                                           (tally->count == best.count && tally->last_index > best.last_index)))
            best = *tally;
    return best;
}

/* Returns the bounds of the turns, or NULL. Whole turns that were queued before the loop can be told from the loop's
 * own only if the anchor runs once in a turn. */
static size_t *cut_at_anchor(const struct work_cutter *cutter, size_t turn_count)
{
    struct name_tally anchor = find_anchor(cutter, turn_count);
    size_t each = anchor.count / turn_count, early = anchor.count % turn_count;
    bool began_busy = is_busy_at(cutter->track, cutter->loop.start_ps);
    if (each == 0 || (each > 1 && (early || began_busy)) || (early && cutter->drained_ps <= cutter->loop.end_ps))
        return NULL;
    size_t *firsts = NEW_ARRAY(cutter->scratch, size_t, turn_count + 1), seen = 0;
    size_t tail = cutter->end - 1 - anchor.last_index;
    firsts[0] = cutter->first;
    EACH_EVENT (event, events_between(cutter->track, cutter->first, cutter->end, cutter->traits))
        if (event.label->name == anchor.name && ++seen >= early && (seen - early) % each == 0)
            firsts[(seen - early) / each] = event.ref.index + 1 + tail;
    return firsts;
}

static bool is_plausible(const struct work_cutter *cutter, const size_t *firsts, size_t turn_count)
{
    int64_t *counts = NEW_ARRAY(cutter->scratch, int64_t, turn_count);
    const struct interval *rests = cutter->rests.items;
    for (size_t i = 0, at = 0; i < turn_count; i++) {
        if (firsts[i] >= firsts[i + 1] ||
            event_at(cutter->track, firsts[i]).start_ps < cutter->turns[i].window.start_ps)
            return false;
        int64_t last_start_ps = event_at(cutter->track, firsts[i + 1] - 1).start_ps;
        for (; at < cutter->rests.count && rests[at].end_ps <= last_start_ps; at++)
            if (rests[at].start_ps + interval_length(rests[at]) / 2 > cutter->turns[i].window.end_ps)
                return false;
        counts[i] = (int64_t)(firsts[i + 1] - firsts[i]);
    }
    int64_t usual = quantile(counts, turn_count, 0.5);
    size_t regular = 0;
    for (size_t i = 0; i < turn_count; i++)
        regular += counts[i] == usual;
    return 3 * regular >= 2 * turn_count;
}

static size_t count_starting_in(const struct track *thread, struct interval turn)
{
    return track_count_before(thread, turn.end_ps) - track_count_before(thread, turn.start_ps);
}

/* Whether the host does too little in the last turn to have launched a turn's work. */
static bool ends_in_stub(const struct work_cutter *cutter, const struct track *thread)
{
    if (cutter->turn_count < 2)
        return false;
    struct interval last = cutter->turns[cutter->turn_count - 1].window,
                    before = cutter->turns[cutter->turn_count - 2].window;
    return interval_length(last) < interval_length(before) / 10 ||
           2 * count_starting_in(thread, last) <= count_starting_in(thread, before);
}

struct work_order work_order_find(const struct step_finder *finder, const struct device *device,
                                  const struct track *busiest, const struct track *thread,
                                  const struct step_marks *turns)
{
    struct work_order order = {.last_end_ps = INT64_MIN};
    size_t count = turns->all.count, unfinished = 0, skipped = 0;
    assert(count > 0);
    VEC_EACH (turn, turns->all) {
        unfinished += is_busy_at(busiest, turn->window.end_ps);
        skipped += is_skipped(busiest, turn->window);
    }
    if (4 * unfinished < count)
        return order;
    struct work_cutter cutter = {.scratch = finder->scratch,
                                 .track = busiest,
                                 .traits = device->traits,
                                 .turns = turns->all.items,
                                 .turn_count = count,
                                 .loop = {turns->all.items[0].window.start_ps, VEC_LAST(turns->all).window.end_ps}};
    find_rests(&cutter, device);
    order.turn_count = count - ends_in_stub(&cutter, thread);
    order.firsts = cut_at_anchor(&cutter, order.turn_count);
    if (order.firsts && is_plausible(&cutter, order.firsts, order.turn_count))
        return order;
    order.firsts = NULL;
    /* A lag of up to a turn is the last turn's own work. A longer one is harmless only in a very long loop. One or two
     * kernels that span many turns are persistent, and serve all of those turns. */
    int64_t lag_ps = cutter.drained_ps - cutter.loop.end_ps, loop_ps = interval_length(cutter.loop);
    if (lag_ps <= loop_ps / (int64_t)count)
        order.last_end_ps = cutter.drained_ps;
    order.is_lost = cutter.end - cutter.first >= 3 &&
                    (lag_ps > MAX(loop_ps / (int64_t)count, loop_ps / 50) || 2 * skipped >= count);
    return order;
}
