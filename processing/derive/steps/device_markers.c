#include "processing/derive/steps/device_markers.h"

#include "processing/base/sort.h"
#include "processing/derive/arguments.h"
#include "processing/derive/steps/matcher.h"
#include "processing/semantics/host/loop_markers.h"

static const struct track *step_track(const struct host *host, const struct device *device)
{
    const struct track *track = device->process->is_auxiliary ? NULL : process_track(host, device->process, ROLE_STEPS);
    return track && track->count ? track : NULL;
}

/* The group that the file gives an event on a track of steps. */
struct step_group {
    const char *id, *name; /* the id is "" for no group, and the name "" if the group has none */
};

static struct step_group read_group(const struct step_finder *finder, struct event_ref event)
{
    const char *texts[STEP_GROUP_KEY_COUNT] = {"", ""};
    if (finder->host->reader)
        event_arguments(finder->scratch, finder->host, event, step_group_keys, STEP_GROUP_KEY_COUNT, texts);
    return (struct step_group){*texts[STEP_GROUP_ID] ? texts[STEP_GROUP_ID] : texts[STEP_GROUP_NAME],
                               texts[STEP_GROUP_NAME]};
}

/* Whether several events share a group. A group for each event says nothing, since XProf also gives those where it
 * knows nothing of the loop. Arguments are slow to read, so a few stretches of neighbouring events decide. */
static bool has_groups(const struct step_finder *finder, const struct track *track)
{
    enum { STRETCHES = 64, STRETCH_EVENTS = 4 };
    for (size_t first = 0; first < track->count; first += track->count / STRETCHES + 1) {
        const char *previous = "";
        EACH_EVENT (event, events_between(track, first, MIN(first + STRETCH_EVENTS, track->count), ANY_TRAITS)) {
            const char *id = read_group(finder, event.ref).id;
            if (*id && text_is(id, previous))
                return true;
            previous = id;
        }
    }
    return false;
}

static bool ran_several_programs(const struct track *runs)
{
    EACH_EVENT (run, events_of(runs, ANY_TRAITS))
        if (run.label->name != event_at(runs, 0).label->name)
            return true;
    return false;
}

static bool waits_between_events(const struct track *track)
{
    size_t pauses = 0;
    int64_t end_ps = event_at(track, 0).start_ps;
    EACH_EVENT (event, events_of(track, ANY_TRAITS)) {
        pauses += event.start_ps - end_ps > event_duration(event) / 10;
        end_ps = event.end_ps;
    }
    return 2 * pauses >= track->count;
}

struct device_steps device_steps_inspect(const struct step_finder *finder)
{
    VEC_EACH (device, host_devices(finder->host)->all) {
        const struct track *steps = step_track(finder->host, device);
        if (!steps || !process_track(finder->host, device->process, ROLE_OPS))
            continue;
        /* The capture may cut a run at either end, and leave it without its event. */
        const struct track *runs = process_track(finder->host, device->process, ROLE_MODULES);
        bool lists_runs =
            runs && steps->count + MIN(2, runs->count / 4) >= runs->count && steps->count < 2 * runs->count;
        if (!lists_runs || has_groups(finder, steps))
            return (struct device_steps){DEVICE_STEPS_TURNS, steps->count, false};
        return (struct device_steps){ran_several_programs(runs) ? DEVICE_STEPS_PROGRAMS : DEVICE_STEPS_RUNS,
                                     steps->count, waits_between_events(steps)};
    }
    return (struct device_steps){DEVICE_STEPS_ABSENT, 0, false};
}

/* Lists one device's steps, each up to the start of the next. On a track with groups, an event without one belongs to
 * the step before it. */
static struct step_marks read_steps(const struct step_finder *finder, const struct track *track)
{
    struct step_marks own = {0};
    struct map seen = {0};
    bool is_grouped = has_groups(finder, track);
    const char *open_id = "";
    EACH_EVENT (event, events_of(track, ANY_TRAITS)) {
        struct interval window = event_interval(event);
        if (window.end_ps == window.start_ps || !step_is_plausible(finder->host, window))
            continue;
        struct step_group group = is_grouped ? read_group(finder, event.ref) : (struct step_group){"", ""};
        struct interval *open = own.all.count ? &VEC_LAST(own.all).window : NULL;
        if (is_grouped && !*group.id)
            continue;
        if (open && ((is_grouped && text_is(group.id, open_id)) || window.end_ps <= open->end_ps)) {
            open->end_ps = MAX(open->end_ps, window.end_ps);
            continue;
        }
        if (open)
            open->end_ps = window.start_ps;
        open_id = group.id;
        const char *name =
            *group.name ? text_clean(finder->pool, str_of(group.name)) : step_marker_name(finder->pool, event.label);
        VEC_PUSH(finder->pool, own.all,
                 (struct step_mark){name, step_marker_key(finder->scratch, &seen, name), window, true});
    }
    return own;
}

/* Sets each step's window from those of the devices. A device that runs the step at quite another time has a clock of
 * its own, and so tells only how long the step is. */
static void join_windows(const struct step_finder *finder, size_t device_count, struct step_marks *marks)
{
    for (size_t i = 0; i < marks->all.count; i++) {
        struct interval *window = &marks->all.items[i].window, first = *window;
        for (size_t device = 0; device < device_count && !step_finder_sees_drift(finder); device++) {
            struct interval own = marks->by_device[i * device_count + device];
            if (!interval_overlap(first, own.start_ps, own.end_ps)) {
                window->end_ps = MAX(window->end_ps, first.start_ps + interval_length(own));
                continue;
            }
            window->start_ps = i ? MAX(window->start_ps, own.start_ps) : MIN(window->start_ps, own.start_ps);
            window->end_ps = MAX(window->end_ps, own.end_ps);
        }
        if (i > 0) {
            struct interval *before = &marks->all.items[i - 1].window;
            before->end_ps = window->start_ps = MAX(window->start_ps, before->start_ps);
            window->end_ps = MAX(window->end_ps, window->start_ps);
        }
    }
}

/* Fills `all` and `by_device` from the steps of several devices. The first device that has a step names it. */
static void match_devices(const struct step_finder *finder, const struct step_marks *own, size_t device_count,
                          struct step_marks *marks)
{
    struct step_matcher matcher = {.pool = finder->scratch};
    size_t **numbers = NEW_ARRAY(finder->scratch, size_t *, device_count);
    for (size_t device = 0; device < device_count; device++) {
        numbers[device] = NEW_ARRAY(finder->scratch, size_t, own[device].all.count);
        step_matcher_add(&matcher, own[device].all.items, own[device].all.count, 0, true, numbers[device]);
    }
    size_t count = matcher.steps.count, *places = NEW_ARRAY(finder->scratch, size_t, count);
    for (size_t i = 0; i < count; i++) {
        places[matcher.by_time.items[i].number] = i;
        VEC_PUSH(finder->pool, marks->all, (struct step_mark){0});
    }
    marks->by_device = NEW_ARRAY(finder->pool, struct interval, count * device_count);
    for (size_t device = device_count; device-- > 0;) {
        for (size_t i = 0; i < own[device].all.count; i++) {
            size_t place = places[numbers[device][i]];
            marks->all.items[place] = own[device].all.items[i];
            marks->by_device[place * device_count + device] = own[device].all.items[i].window;
        }
        pool_release(finder->pool, own[device].all.items);
    }
    join_windows(finder, device_count, marks);
}

bool steps_from_device_markers(const struct step_finder *finder, struct step_marks *marks)
{
    const struct devices *devices = host_devices(finder->host);
    size_t device_count = devices->all.count, marking_count = 0, marking = 0;
    struct step_marks *own = NEW_ARRAY(finder->scratch, struct step_marks, device_count);
    for (size_t device = 0; device < device_count; device++) {
        const struct track *track = step_track(finder->host, &devices->all.items[device]);
        if (track)
            own[device] = read_steps(finder, track);
        marking_count += own[device].all.count > 0;
        marking = own[device].all.count ? device : marking;
    }
    if (marking_count == 0)
        return false;
    *marks =
        (struct step_marks){.source = STEPS_MARKED,
                            .basis = "The Steps line of each device. A step begins once every device has begun it.",
                            .device_timed = true};
    if (marking_count > 1) {
        match_devices(finder, own, device_count, marks);
        return true;
    }
    marks->all = own[marking].all;
    marks->by_device = NEW_ARRAY(finder->pool, struct interval, marks->all.count * device_count);
    for (size_t i = 0; i < marks->all.count; i++)
        marks->by_device[i * device_count + marking] = marks->all.items[i].window;
    return true;
}
