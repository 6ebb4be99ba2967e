#include "processing/derive/program_runs.h"

#include "processing/derive/attribution/attribution.h"
#include "processing/derive/device_work.h"
#include "processing/derive/first_program_op.h"
#include "processing/model/track_builder.h"
#include "processing/semantics/device/derived_track_names.h"

/* The latest run of one program, where runs have no id. */
struct open_program {
    size_t row;                     /* on the track of runs */
    const struct op_site *first_op; /* the first op that runs just once in each run of the program */
    uint64_t first_tag;
};

struct program_run_finder {
    struct pool *scratch;
    const struct host *host;
    struct track *runs;
    struct map label_by_site, row_by_run_id, open_by_label;
    const struct label *first_label;    /* of the device's first program */
    const struct op_site *cut_first_op; /* of the device's first program, if that program's first run is cut */
    bool is_start_unknown;              /* nothing tells with which op that program begins */
    /* That program's latest op, and the last op of the run before its latest. */
    const struct op_site *latest_op, *closing_op;
};

struct device_runs {
    const struct track *track;
    bool is_first_cut, is_start_unknown, is_last_cut;
};

static const struct label *program_label(struct program_run_finder *finder, const struct op_site *site)
{
    struct map_slot *slot = map_claim(finder->scratch, &finder->label_by_site, site->number);
    if (!slot->pointer) {
        const char *name =
            *site->program_id ? text_format(finder->scratch, "%s(%s)", site->module, site->program_id) : site->module;
        slot->pointer = (void *)track_intern_label(finder->runs, str_of(name), KIND_MODULE, ACTIVITY_OTHER);
    }
    return slot->pointer;
}

/* Returns a number that is equal for all the work of one run of a program, or 0 if the capture has none. */
static uint64_t run_id_of(const struct attribution *attribution, const struct device *device, struct event event)
{
    if (device->is_cpu)
        return event_tag(event);
    const struct launch *launch = attribution_launch(attribution, event.ref);
    return launch ? launch->execution : 0;
}

/* Returns the row of the run that an op belongs to, and adds a row if the op begins a run. A new run begins when the
 * program's first op comes again in another launch. The launch matters because a command buffer runs many ops in a
 * single launch. */
static size_t find_run_without_id(struct program_run_finder *finder, const struct label *label,
                                  const struct op_site *site, struct event event)
{
    struct map_slot *slot = map_claim(finder->scratch, &finder->open_by_label, label->id);
    bool begins = !slot->pointer;
    struct open_program *open = slot->pointer = begins ? NEW(finder->scratch, struct open_program) : slot->pointer;
    uint64_t tag = event_tag(event);
    bool op_begins = event_begins_op(host_attribution(finder->host), event.ref);
    if (open->first_op)
        begins = op_begins && site == open->first_op && (!tag || tag != open->first_tag);
    else
        begins |= open->row + 1 != finder->runs->count;
    if (finder->runs->count == 0)
        finder->first_label = label;
    if (label == finder->first_label) {
        finder->closing_op = begins ? finder->latest_op : finder->closing_op;
        finder->latest_op = site;
    }
    if (begins)
        *open = (struct open_program){.row = track_append_span(finder->runs, label, event.start_ps, event.end_ps)};
    if (begins && open->row == 0)
        open->first_op = finder->cut_first_op;
    if (!open->first_op && site_runs_once(finder->host, site))
        *open = (struct open_program){open->row, site, tag};
    return open->row;
}

static struct track *find_runs(struct program_run_finder *finder, const struct device *device)
{
    const struct attribution *attribution = host_attribution(finder->host);

    EACH_DEVICE_WORK (event, finder->scratch, device) {
        const struct op_site *site = attribution_site_of_work(attribution, event);
        if (!site || site->origin != SITE_HLO || (!*site->module && !*site->program_id))
            continue;
        const struct label *label = program_label(finder, site);
        int64_t end_ps = event.end_ps;
        uint64_t run_id = run_id_of(attribution, device, event);
        if (run_id) {
            struct map_slot *slot = map_claim(finder->scratch, &finder->row_by_run_id, hash_pair(run_id, label->id));
            slot->value =
                slot->value ? slot->value : track_append_span(finder->runs, label, event.start_ps, end_ps) + 1;
            track_extend_span(finder->runs, slot->value - 1, end_ps);
        } else {
            if (finder->runs->count == 0)
                finder->cut_first_op =
                    find_first_op_of_cut_program(finder->scratch, finder->host, device, &finder->is_start_unknown);
            track_extend_span(finder->runs, find_run_without_id(finder, label, site, event), end_ps);
        }
    }
    return track_finish(finder->runs);
}

static bool has_hlo_ops(const struct host *host)
{
    VEC_EACH (site, host_attribution(host)->sites)
        if ((*site)->origin == SITE_HLO)
            return true;
    return false;
}

static void *find_all_runs(struct pool *pool, const void *context)
{
    const struct host *host = context;
    const struct devices *devices = host_devices(host);
    struct device_runs *all = NEW_ARRAY(pool, struct device_runs, devices->all.count);
    struct label_table *labels = label_table_new(pool);
    VEC_EACH (device, devices->all) {
        struct device_runs *runs = &all[device->number];
        runs->track = process_track(host, device->process, ROLE_MODULES);
        if (runs->track || !has_hlo_ops(host))
            continue;
        struct program_run_finder finder = {
            .scratch = pool_new(pool),
            .host = host,
            .runs = track_new(pool, labels, device->process, PROGRAM_RUNS_TRACK_NAME, ROLE_MODULES)};
        runs->track = find_runs(&finder, device);
        runs->is_first_cut = finder.cut_first_op != NULL;
        runs->is_start_unknown = finder.is_start_unknown;
        runs->is_last_cut = finder.is_start_unknown && finder.closing_op && finder.latest_op != finder.closing_op;
        pool_free(finder.scratch);
    }
    return all;
}

const struct track *device_program_runs(const struct host *host, const struct device *device)
{
    const struct device_runs *all = host_memoize(host, find_all_runs);
    return all[device->number].track;
}

bool device_first_run_is_cut(const struct host *host, const struct device *device)
{
    const struct device_runs *all = host_memoize(host, find_all_runs);
    return all[device->number].is_first_cut;
}

bool device_run_start_is_unknown(const struct host *host, const struct device *device)
{
    const struct device_runs *all = host_memoize(host, find_all_runs);
    return all[device->number].is_start_unknown;
}

bool device_last_run_is_cut(const struct host *host, const struct device *device)
{
    const struct device_runs *all = host_memoize(host, find_all_runs);
    return all[device->number].is_last_cut;
}
