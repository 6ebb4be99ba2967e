#include "processing/derive/first_program_op.h"

#include "processing/base/sort.h"
#include "processing/derive/device_work.h"
#include "processing/semantics/host/launch_names.h"

enum { MOST_RUNS_COMPARED = 8, MOST_EVENTS_COMPARED = 1 << 18 };

#define LEAST_PAUSE_PS ((int64_t)20000000)
#define NO_LAUNCH INT64_MIN

struct program_op {
    const struct op_site *site;
    int64_t start_ps, pause_ps; /* the pause is the time since the program's earlier work ended */
    int64_t launch_ps;
};

typedef VEC(struct program_op) program_ops;

/* The weakest signs, over all the runs of one op, that a run of the program begins with that op. */
struct start_signs {
    const struct op_site *site;
    int64_t places_back, pause_ps;
    bool has_launch;
    bool follows_call; /* among the runs of the op that have a launch */
};

bool site_runs_once(const struct host *host, const struct op_site *site)
{
    const struct instruction *instruction = site_instruction(host, site);
    return !instruction || instruction->in_entry;
}

static program_ops list_first_runs(struct pool *scratch, const struct host *host, const struct device *device)
{
    const struct attribution *attribution = host_attribution(host);
    const struct op_site *first = NULL;
    program_ops ops = {0};
    size_t events = 0, runs = 0;
    int64_t reach_ps = host->dense_first_ps;
    EACH_DEVICE_WORK (event, scratch, device) {
        const struct op_site *site = attribution_site_of_work(attribution, event);
        if (++events > MOST_EVENTS_COMPARED || runs > MOST_RUNS_COMPARED)
            break;
        if (!site || site->origin != SITE_HLO)
            continue;
        first = first ? first : site;
        if (!text_is(site->program_id, first->program_id) || !text_is(site->module, first->module))
            continue;
        if (event_begins_op(attribution, event.ref) && site_runs_once(host, site)) {
            const struct launch *launch = attribution_launch(attribution, event.ref);
            VEC_PUSH(scratch, ops,
                     (struct program_op){site, event.start_ps, event.start_ps - reach_ps,
                                         launch ? event_get(launch->event).start_ps : NO_LAUNCH});
            runs += site == ops.items[0].site;
        }
        reach_ps = MAX(reach_ps, event.end_ps);
    }
    return ops;
}

/* Returns 1 + each instruction's place in the schedule, by its address. The map is empty without HLO. */
static struct map map_schedule(struct pool *scratch, const struct instruction *any)
{
    struct map places = {0};
    if (any)
        VEC_EACH (instruction, any->parent->sequence)
            map_number(scratch, &places, (uintptr_t)*instruction);
    return places;
}

/* Returns the starts of the host's calls that execute any program, each as an interval of 1 ps. */
static interval_list list_calls(struct pool *scratch, const struct host *host, int64_t end_ps)
{
    interval_list calls = {0};
    VEC_EACH (track, host->tracks)
        if ((*track)->role == ROLE_THREAD && (*track)->stats.traits & ACTIVITY_BIT(ACTIVITY_LAUNCH))
            EACH_EVENT (event, events_starting_in(*track, (struct interval){INT64_MIN, end_ps}, KIND_BIT(KIND_SPAN)))
                if (span_executes_program(event.label->name))
                    VEC_PUSH(scratch, calls, (struct interval){event.start_ps, event.start_ps + 1});
    intervals_merge(&calls);
    return calls;
}

static bool call_begins_between(const struct interval_index *calls, int64_t after_ps, int64_t until_ps)
{
    return until_ps > after_ps &&
           interval_index_length_within(calls, (struct interval){MAX(after_ps, -TIME_LIMIT_PS) + 1, until_ps + 1}) > 0;
}

static bool are_stronger(const struct start_signs *a, const struct start_signs *b)
{
    if (a->places_back != b->places_back)
        return a->places_back > b->places_back;
    return a->follows_call != b->follows_call ? a->follows_call : a->pause_ps > b->pause_ps;
}

const struct op_site *find_first_op_of_cut_program(struct pool *scratch, const struct host *host,
                                                   const struct device *device, bool *is_unknown)
{
    program_ops ops = list_first_runs(scratch, host, device);
    if (ops.count < 2)
        return NULL;
    struct map places = map_schedule(scratch, site_instruction(host, ops.items[0].site)), numbers = {0};
    struct interval_index calls = interval_index_new(scratch, list_calls(scratch, host, VEC_LAST(ops).start_ps));
    VEC(struct start_signs) all = {0};
    for (const struct program_op *op = ops.items + 1; op < ops.items + ops.count; op++) {
        struct start_signs own = {
            .site = op->site,
            .places_back = (int64_t)map_get(&places, (uintptr_t)site_instruction(host, op[-1].site)) -
                           (int64_t)map_get(&places, (uintptr_t)site_instruction(host, op->site)),
            .pause_ps = op->pause_ps,
            .follows_call = op->launch_ps == NO_LAUNCH || call_begins_between(&calls, op[-1].launch_ps, op->launch_ps),
            .has_launch = op->launch_ps != NO_LAUNCH};
        size_t number = map_number(scratch, &numbers, op->site->number);
        if (number >= all.count)
            VEC_PUSH(scratch, all, own);
        struct start_signs *signs = &all.items[number];
        signs->places_back = MIN(signs->places_back, own.places_back);
        signs->pause_ps = MIN(signs->pause_ps, own.pause_ps);
        signs->follows_call &= own.follows_call;
        signs->has_launch |= own.has_launch;
    }
    VEC_EACH (signs, all)
        signs->follows_call &= signs->has_launch;
    uint64_t first_number = map_get(&numbers, ops.items[0].site->number);
    if (!first_number)
        return NULL;
    const struct start_signs *first = &all.items[first_number - 1], *best = first;
    VEC_EACH (signs, all)
        best = are_stronger(signs, best) ? signs : best;
    if (best->places_back > first->places_back || best->follows_call > first->follows_call)
        return best->site;
    /* A capture that begins with a pause like that between two runs has caught the first run whole. */
    bool pauses = !first->follows_call && best->pause_ps / 4 > MAX(first->pause_ps, 0) &&
                  best->pause_ps >= LEAST_PAUSE_PS && ops.items[0].pause_ps < best->pause_ps;
    bool begins_after_pause = ops.items[0].pause_ps >= MAX(best->pause_ps, LEAST_PAUSE_PS);
    bool stands_out = first->pause_ps >= LEAST_PAUSE_PS;
    VEC_EACH (signs, all)
        stands_out &= signs == first || first->pause_ps / 4 > signs->pause_ps;
    *is_unknown = all.count > 1 && first->places_back <= 0 && !first->follows_call && !pauses && !begins_after_pause &&
                  !stands_out;
    return pauses ? best->site : NULL;
}
