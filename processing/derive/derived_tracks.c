#include "processing/derive/derived_tracks.h"

#include "processing/base/sort.h"
#include "processing/derive/attribution/attribution.h"
#include "processing/derive/device_cursor.h"
#include "processing/derive/program_runs.h"
#include "processing/derive/steps.h"
#include "processing/model/track_builder.h"

#define LONGEST_PAUSE_PS ((int64_t)1000000000) /* that a span bridges, where no program holds the work together */

enum { MAX_SCOPE_DEPTH = 32 };
enum level { LEVEL_SCOPE, LEVEL_FRAMEWORK_OP, LEVEL_SOURCE, LEVEL_OP, LEVEL_COUNT };

/* Our name for each level, and the other name that a file may have for it. */
static const char *const level_names[LEVEL_COUNT][2] = {{"Framework Name Scope", "TensorFlow Name Scope"},
                                                        {"Framework Ops", "TensorFlow Ops"},
                                                        {"Source code", "Source code"},
                                                        {"XLA Ops", "Sparse Core Ops"}};

/* The labels of a site on each level; NULL where it has none. */
struct site_labels {
    const struct label *single[LEVEL_COUNT], **scopes;
    size_t depth;
};

struct open_span {
    const void *identity; /* the span goes on for as long as this stays the same */
    size_t span;
};

struct deriving {
    struct pool *pool, *scratch;
    const struct host *host;
    const struct device *device;
    const struct attribution *attribution;
    struct label_table *labels;
    struct site_labels **by_site;
    VEC(int64_t) breaks; /* no span goes on across the start of a step or of a program */
    bool has_programs, wanted[LEVEL_COUNT];

    struct open_span open[LEVEL_COUNT], scopes[MAX_SCOPE_DEPTH];
    size_t depth;
    struct track *tracks[LEVEL_COUNT];
};

static const struct label *named(struct deriving *deriving, struct str name, const char *long_name,
                                 enum activity activity)
{
    struct label_draft draft = {.name = name, .activity = activity, .facts[FACT_LONG_NAME] = str_of(long_name)};
    return name.size ? label_intern(deriving->labels, &draft) : NULL;
}

static struct site_labels *label_site(struct deriving *deriving, const struct op_site *site)
{
    struct pool *scratch = deriving->scratch;
    struct site_labels *labels = NEW(scratch, struct site_labels);
    if (deriving->wanted[LEVEL_OP] && site->origin == SITE_HLO) {
        struct label_draft draft = {.name = str_of(site->name), .kind = KIND_OP, .activity = site->activity};
        draft.facts[FACT_PROGRAM] = str_of(site->program_id);
        draft.facts[FACT_MODULE] = str_of(site->module);
        labels->single[LEVEL_OP] = label_intern(deriving->labels, &draft);
    }
    if (deriving->wanted[LEVEL_FRAMEWORK_OP] && site->activity != ACTIVITY_CONTROL) {
        const char *full_name = *site->scope ? text_format(scratch, "%s/%s", site->scope, site->framework_op) : "";
        labels->single[LEVEL_FRAMEWORK_OP] = named(deriving, str_of(site->framework_op), full_name, site->activity);
    }
    if (deriving->wanted[LEVEL_SOURCE] && site->activity != ACTIVITY_CONTROL) {
        const char *slash = strrchr(site->source, '/');
        labels->single[LEVEL_SOURCE] =
            named(deriving, str_of(slash ? slash + 1 : site->source), site->source, ACTIVITY_OTHER);
    }
    const struct label *scopes[MAX_SCOPE_DEPTH];
    const char *rest = deriving->wanted[LEVEL_SCOPE] ? site->scope : "";
    if (site->backward && *rest)
        scopes[labels->depth++] = named(deriving, str_of("backward"), "", ACTIVITY_OTHER);
    for (struct str name; labels->depth < MAX_SCOPE_DEPTH && (name = scope_take_name(&rest)).size;)
        scopes[labels->depth++] = named(deriving, name, "", ACTIVITY_OTHER);
    labels->scopes = pool_small(scratch, labels->depth * sizeof *scopes);
    memcpy(labels->scopes, scopes, labels->depth * sizeof *scopes);
    return labels;
}

/* Returns whether the open span went on. */
HOT_INLINE bool draw(struct track *track, struct open_span *open, const void *identity, const struct label *label,
                     int64_t start_ps, int64_t end_ps)
{
    bool goes_on = identity && open->identity == identity;
    if (goes_on)
        track_extend_span(track, open->span, end_ps);
    else
        *open = (struct open_span){identity, track_append_span(track, label, start_ps, end_ps)};
    return goes_on;
}

/* An op without a scope or source, such as a copy that the compiler added, does not end the span around it. */
HOT_INLINE void draw_event(struct deriving *deriving, struct event event, const struct op_site *site)
{
    struct site_labels **known = &deriving->by_site[site->number];
    const struct site_labels *labels = *known ? *known : (*known = label_site(deriving, site));
    const struct run *run = attribution_run(deriving->attribution, event.ref);
    int64_t start_ps = event.start_ps, end_ps = event.end_ps;
    for (int level = LEVEL_FRAMEWORK_OP; level < LEVEL_COUNT; level++) {
        const struct label *label = labels->single[level];
        bool by_run = level == LEVEL_OP || (level == LEVEL_FRAMEWORK_OP && site->origin == SITE_OPERATOR);
        if (label)
            draw(deriving->tracks[level], &deriving->open[level], by_run ? (const void *)run : label, label, start_ps,
                 end_ps);
    }
    for (size_t depth = 0; depth < labels->depth; depth++) {
        if (depth >= deriving->depth)
            deriving->scopes[depth].identity = NULL;
        const struct label *label = labels->scopes[depth];
        if (!draw(deriving->tracks[LEVEL_SCOPE], &deriving->scopes[depth], label, label, start_ps, end_ps))
            deriving->depth = depth + 1;
    }
    if (labels->depth)
        deriving->depth = labels->depth;
}

static void draw_work(struct deriving *deriving, const struct device *device)
{
    size_t next_break = 0;
    int64_t break_ps = INT64_MIN, reach_ps = -TIME_LIMIT_PS;
    EACH_DEVICE_EVENT(event, deriving->scratch, device)
    {
        int64_t start_ps = event.start_ps;
        bool paused = !deriving->has_programs && start_ps - reach_ps > LONGEST_PAUSE_PS;
        reach_ps = MAX(reach_ps, event.end_ps);
        if (start_ps >= break_ps || paused) {
            while (next_break < deriving->breaks.count && deriving->breaks.items[next_break] <= start_ps)
                next_break++;
            break_ps = next_break < deriving->breaks.count ? deriving->breaks.items[next_break] : INT64_MAX;
            memset(deriving->open, 0, sizeof deriving->open);
            deriving->depth = 0;
        }
        const struct op_site *site = attribution_site(deriving->attribution, event.ref);
        if (site)
            draw_event(deriving, event, site);
    }
}

static void derive_device(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct deriving *deriving = (struct deriving *)context + index;
    const struct device *device = deriving->device;
    deriving->scratch = pool_new(deriving->pool);
    deriving->labels = label_table_new(deriving->pool);
    deriving->by_site = NEW_ARRAY(deriving->scratch, struct site_labels *, deriving->attribution->sites.count);
    for (int level = 0; level < LEVEL_COUNT; level++) {
        deriving->tracks[level] =
            track_new(deriving->pool, deriving->labels, device->process, level_names[level][0], ROLE_OPS);
        deriving->wanted[level] = true;
        VEC_EACH (track, deriving->host->tracks)
            if ((*track)->process == device->process &&
                (text_is((*track)->name, level_names[level][0]) || text_is((*track)->name, level_names[level][1])))
                deriving->wanted[level] = false;
    }
    const struct track *runs = device_program_runs(deriving->host, device);
    if (runs)
        EACH_EVENT (event, events_of(runs, ANY_TRAITS))
            VEC_PUSH(deriving->scratch, deriving->breaks, event.start_ps);
    /* An unknown vendor's ops, which belong to no program, are on the timeline already. */
    deriving->wanted[LEVEL_OP] &= runs != NULL;
    deriving->has_programs = runs != NULL;
    for (size_t i = 0; !runs && i < host_step_marks(deriving->host)->all.count; i++)
        VEC_PUSH(deriving->scratch, deriving->breaks, host_step_marks(deriving->host)->all.items[i].window.start_ps);

    /* A stream runs its work in order, so each is drawn alone. A CPU device's ops wander between its threads. */
    for (size_t i = 0; i < (device->is_cpu ? 1 : device->tracks.count); i++) {
        struct device part = *device;
        if (!device->is_cpu)
            part.tracks = (track_vec){device->tracks.items + i, 1, 1};
        draw_work(deriving, &part);
    }
    for (int level = 0; level < LEVEL_COUNT; level++)
        deriving->tracks[level] = track_finish(deriving->tracks[level]);
    pool_free(deriving->scratch);
}

static struct track *derive_steps(struct pool *pool, const struct host *host)
{
    const struct step_marks *marks = host_step_marks(host);
    struct process *process = NEW(pool, struct process);
    *process = (struct process){.name = "Steps", .model = "", .number = (uint32_t)host->processes.count};
    struct track *track = track_new(pool, label_table_new(pool), process,
                                    marks->source == STEPS_INFERRED ? "Steps (inferred)" : "Steps", ROLE_STEPS);
    struct pool *scratch = pool_new(pool);
    for (size_t i = 0; !marks->by_device && i < marks->all.count; i++) {
        const struct label *label =
            track_intern_label(track, str_of(step_mark_name(scratch, marks, i)), KIND_STEP, ACTIVITY_OTHER);
        track_append_span(track, label, marks->all.items[i].window.start_ps, marks->all.items[i].window.end_ps);
    }
    pool_free(scratch);
    return track_finish(track);
}

static void add_track(struct pool *pool, track_vec *tracks, struct track *track)
{
    if (!track || !track->derived)
        return;
    track->number = (uint32_t)tracks->count;
    VEC_PUSH(pool, *tracks, track);
}

static void *derive(struct pool *pool, const void *context)
{
    const struct host *host = context;
    const struct devices *devices = host_devices(host);
    track_vec *tracks = NEW(pool, track_vec);
    add_track(pool, tracks, derive_steps(pool, host));
    size_t count = devices->runs_operators ? 0 : devices->all.count;
    struct deriving *all = NEW_ARRAY(pool, struct deriving, count);
    for (size_t i = 0; i < count; i++)
        all[i] = (struct deriving){
            .pool = pool, .host = host, .device = &devices->all.items[i], .attribution = host_attribution(host)};
    parallel_for(count, derive_device, all);
    for (size_t i = 0; i < count; i++) {
        add_track(pool, tracks, (struct track *)device_program_runs(host, all[i].device));
        for (int level = 0; level < LEVEL_COUNT; level++)
            add_track(pool, tracks, all[i].tracks[level]);
    }
    return tracks;
}

const track_vec *host_derived_tracks(const struct host *host)
{
    return host_memoize(host, derive);
}
