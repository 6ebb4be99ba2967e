#include "processing/derive/steps/async_dispatch.h"

#include "processing/derive/steps/launched_work.h"

/* What the devices that set the pace did, together. */
struct loop_work {
    struct turn_work *turns; /* by turn; only `any_end_ps`, `total_ps` and `count` are set */
    int64_t *ready_ps;       /* by turn: when the devices were ready for its work, or INT64_MIN */
    bool is_recorded, is_lost;
};

static void add_readiness(struct loop_work *all, const struct turn_work *turns, size_t count, struct pool *scratch)
{
    int64_t *moved_on_ps = NEW_ARRAY(scratch, int64_t, count + 1), finished_ps = INT64_MIN;
    moved_on_ps[count] = INT64_MAX;
    for (size_t i = count; i-- > 0;)
        moved_on_ps[i] = MIN(moved_on_ps[i + 1], turns[1 + i].start_ps);
    for (size_t i = 0; i < count; i++) {
        finished_ps = MAX(finished_ps, turns[i].end_ps);
        all->ready_ps[i] = MAX(all->ready_ps[i], MIN(finished_ps, moved_on_ps[i]));
    }
    pool_release(scratch, moved_on_ps);
}

static struct loop_work gather_work(const struct step_finder *finder, struct host_loop loop,
                                    const struct step_marks *marks)
{
    size_t count = marks->all.count;
    struct loop_work all = {.turns = NEW_ARRAY(finder->scratch, struct turn_work, count),
                            .ready_ps = NEW_ARRAY(finder->scratch, int64_t, count)};
    for (size_t i = 0; i < count; i++) {
        all.turns[i] = TURN_WORK_NONE;
        all.ready_ps[i] = INT64_MIN;
    }
    VEC_EACH (device, host_devices(finder->host)->all) {
        if (device->process->is_auxiliary || (loop.has_device && !loop.has_device[device->number]))
            continue;
        struct step_finder own = {finder->pool, pool_new(finder->scratch), finder->host};
        struct launched_work work = launched_work_find(&own, device, loop.thread, marks, loop.limit_ps);
        add_readiness(&all, work.turns, count, own.scratch);
        for (size_t i = 0; i < count; i++) {
            all.turns[i].any_end_ps = MAX(all.turns[i].any_end_ps, work.turns[1 + i].any_end_ps);
            all.turns[i].total_ps += work.turns[1 + i].total_ps;
            all.turns[i].count += work.turns[1 + i].count;
        }
        all.is_recorded |= work.is_recorded;
        all.is_lost |= work.is_lost;
        pool_free(own.scratch);
        if (step_finder_sees_drift(finder))
            break;
    }
    return all;
}

/* A stub does next to nothing compared with each of the turns before it. If those recorded no work either, the lengths
 * are compared instead. */
static bool ends_in_stub(const struct step_marks *marks, const struct turn_work *turns)
{
    size_t last = marks->all.count - 1;
    bool is_stub = last > 0;
    for (size_t i = last - MIN(last, TURNS_ALWAYS_FILLED - 1); i < last; i++)
        is_stub &=
            turns[i].count
                ? turns[last].total_ps * 10 <= turns[i].total_ps && turns[last].count * 2 < turns[i].count
                : interval_length(marks->all.items[last].window) < interval_length(marks->all.items[i].window) / 10;
    return is_stub;
}

/* If recording stops while the devices are behind, the last turns have no work in the capture, and the turn before them
 * may have only a part. Returns the number of the other turns. */
static size_t count_recorded_turns(const struct step_marks *marks, const struct loop_work *work)
{
    size_t count = marks->all.count;
    while (count > 1 && work->turns[count - 1].count == 0 &&
           work->ready_ps[count - 1] > marks->all.items[count - 1].window.start_ps)
        count--;
    bool is_cut = count < marks->all.count && count > 2 &&
                  work->turns[count - 1].count < MIN(work->turns[count - 2].count, work->turns[count - 3].count);
    return count - is_cut;
}

/* A turn that launches nothing while the devices are behind would have no length. It keeps its length on the host,
 * which comes out of the turn before it. */
static void make_room_for_idle_turns(const struct step_marks *marks, int64_t *ready_ps)
{
    const struct step_mark *all = marks->all.items;
    for (size_t i = marks->all.count - 1; i-- > 0;) {
        int64_t next_ps = MAX(ready_ps[i + 1], all[i + 1].window.start_ps);
        if (ready_ps[i] >= next_ps)
            ready_ps[i] = next_ps - interval_length(all[i].window);
    }
}

bool steps_time_on_devices(const struct step_finder *finder, struct host_loop loop, struct step_marks *marks)
{
    struct loop_work work = gather_work(finder, loop, marks);
    marks->turns = NEW_ARRAY(finder->pool, struct interval, marks->all.count);
    for (size_t i = 0; i < marks->all.count; i++)
        marks->turns[i] =
            (struct interval){marks->all.items[i].window.start_ps,
                              i + 1 < marks->all.count ? marks->all.items[i + 1].window.start_ps : loop.limit_ps};
    marks->all.count -= loop.may_end_in_stub && ends_in_stub(marks, work.turns);
    marks->all.count = count_recorded_turns(marks, &work);
    make_room_for_idle_turns(marks, work.ready_ps);

    int64_t last_work_ps = INT64_MIN;
    for (size_t i = 0; i < marks->all.count; i++) {
        struct step_mark *mark = &marks->all.items[i];
        bool starts_on_device = work.ready_ps[i] > mark->window.start_ps;
        marks->device_timed |= work.ready_ps[i] > mark->window.start_ps + interval_length(mark->window) / 100;
        mark->window.start_ps = MAX(mark->window.start_ps, work.ready_ps[i]);
        mark->on_device_clock = starts_on_device;
        if (i > 0) {
            mark[-1].window.end_ps = mark->window.start_ps;
            mark[-1].on_device_clock &= starts_on_device;
        }
        last_work_ps = MAX(last_work_ps, work.turns[i].any_end_ps);
    }
    struct step_mark *last = &VEC_LAST(marks->all);
    bool ends_on_device = last_work_ps > last->window.end_ps;
    marks->device_timed |=
        work.is_recorded && last_work_ps > last->window.end_ps + MAX(interval_length(last->window), 0) / 100;
    last->window.end_ps = MAX(MAX(last_work_ps, last->window.end_ps), last->window.start_ps);
    last->on_device_clock &= ends_on_device;

    return !work.is_lost;
}
