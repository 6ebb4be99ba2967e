#include "processing/derive/program_runs.h"

#include "processing/derive/attribution/attribution.h"
#include "processing/model/track_builder.h"

struct open_program {
    size_t span;
    const struct op_site *first_op; /* the first that runs once in each run of the program */
    uint64_t first_tag;
};

struct finder {
    struct pool *scratch;
    const struct host *host;
    struct label_table *labels;
    struct sketch sketch;
    struct map label_by_site, span_by_run_id, open_by_label;
};

static const struct label *program_label(struct finder *finder, const struct op_site *site)
{
    struct map_slot *slot = map_claim(finder->scratch, &finder->label_by_site, site->number);
    if (!slot->pointer) {
        const char *name =
            *site->program_id ? text_format(finder->scratch, "%s(%s)", site->module, site->program_id) : site->module;
        slot->pointer = (void *)sketch_label(finder->labels, str_of(name), KIND_MODULE, ACTIVITY_OTHER);
    }
    return slot->pointer;
}

static bool runs_once(const struct host *host, const struct op_site *site)
{
    const struct instruction *instruction = site_instruction(host, site);
    return !instruction || instruction->in_entry;
}

static uint64_t run_id_of(const struct attribution *attribution, const struct device *device, struct event_ref event)
{
    if (device->is_cpu)
        return track_tag(event.track, event.index);
    const struct launch *launch = attribution_launch(attribution, event);
    return launch ? launch->execution : 0;
}

/* Without an id, a run ends when its first op comes again, in another launch: a command buffer is a single one. */
static size_t guess_run(struct finder *finder, const struct label *label, const struct op_site *site,
                        struct event_ref event)
{
    struct map_slot *slot = map_claim(finder->scratch, &finder->open_by_label, label->id);
    bool begins = !slot->pointer;
    struct open_program *open = slot->pointer = begins ? NEW(finder->scratch, struct open_program) : slot->pointer;
    const struct run *run = attribution_run(host_attribution(finder->host), event);
    uint64_t tag = track_tag(event.track, event.index);
    bool op_begins = !run || (run->event.track == event.track && run->event.index == event.index);
    if (open->first_op)
        begins = op_begins && site == open->first_op && (!tag || tag != open->first_tag);
    else
        begins |= open->span + 1 != finder->sketch.count;
    if (begins)
        *open = (struct open_program){.span = sketch_open(&finder->sketch, label, event.track->starts[event.index],
                                                          track_end(event.track, event.index))};
    if (!open->first_op && runs_once(finder->host, site))
        *open = (struct open_program){open->span, site, tag};
    return open->span;
}

static struct track *find_runs(struct finder *finder, const struct device *device)
{
    const struct attribution *attribution = host_attribution(finder->host);
    struct sketch *sketch = &finder->sketch;
    struct work_cursor cursor;
    work_cursor_init(&cursor, finder->scratch, device);
    for (struct event_ref event; work_cursor_next(&cursor, &event);) {
        const struct op_site *site = attribution_site(attribution, event);
        if (!site || site->origin != SITE_HLO || (!*site->module && !*site->program_id))
            continue;
        const struct label *label = program_label(finder, site);
        int64_t end_ps = track_end(event.track, event.index);
        uint64_t run_id = run_id_of(attribution, device, event);
        if (run_id) {
            struct map_slot *slot = map_claim(finder->scratch, &finder->span_by_run_id, hash_pair(run_id, label->id));
            slot->value =
                slot->value ? slot->value : sketch_open(sketch, label, event.track->starts[event.index], end_ps) + 1;
            sketch_extend(sketch, slot->value - 1, end_ps);
        } else {
            sketch_extend(sketch, guess_run(finder, label, site, event), end_ps);
        }
    }
    return sketch_finish(sketch, finder->labels, device->process, "XLA Modules", ROLE_MODULES);
}

static void *find_all_runs(struct pool *pool, const void *context)
{
    const struct host *host = context;
    const struct devices *devices = host_devices(host);
    const struct track **tracks = NEW_ARRAY(pool, const struct track *, devices->all.count);
    struct label_table *labels = label_table_new(pool);
    VEC_EACH (device, devices->all) {
        tracks[device->number] = process_track(host, device->process, ROLE_MODULES);
        if (tracks[device->number])
            continue;
        struct finder finder = {.scratch = pool_new(pool), .host = host, .labels = labels, .sketch = {.pool = pool}};
        tracks[device->number] = find_runs(&finder, device);
        pool_free(finder.scratch);
    }
    return tracks;
}

const struct track *device_program_runs(const struct host *host, const struct device *device)
{
    const struct track *const *tracks = host_memoize(host, find_all_runs);
    return tracks[device->number];
}
