#include "processing/derive/derived_tracks.h"

#include "processing/derive/attribution/attribution.h"
#include "processing/derive/device_work.h"
#include "processing/derive/program_runs.h"
#include "processing/derive/steps.h"
#include "processing/model/packed/span_packer.h"
#include "processing/model/track_builder.h"
#include "processing/semantics/device/derived_track_names.h"

#define LONGEST_PAUSE_PS ((int64_t)1000000000) /* that a span may bridge on a device without programs */

enum { MAX_SCOPE_DEPTH = 32 };

/* The labels of the spans that one site belongs to: one for each kind of track, or NULL, and one for each name of
 * its scope. */
struct site_labels {
    const struct label *single[OP_TRACK_COUNT], **scopes;
    size_t depth;
};

static const struct site_labels no_labels;

struct growing_span {
    const void *identity; /* the span grows for as long as the work has this identity */
    size_t position;
};

struct op_tracks_builder {
    struct pool *pool, *scratch;
    const struct host *host;
    const struct device *device;
    const struct attribution *attribution;
    struct label_table *labels;
    const struct site_labels **by_site;
    VEC(int64_t) breaks; /* starts of steps or of programs, which no span crosses */
    bool has_programs, wanted[OP_TRACK_COUNT];

    struct growing_span open[OP_TRACK_COUNT], scopes[MAX_SCOPE_DEPTH];
    size_t depth;
    struct span_packer packers[OP_TRACK_COUNT];
    struct track *tracks[OP_TRACK_COUNT];
    VEC(struct track *) stream_tracks; /* of the streams other than the main one */
};

static const struct label *intern_named(struct op_tracks_builder *builder, struct str name, const char *long_name,
                                        enum activity activity)
{
    struct label_draft draft = {.name = name, .activity = activity, .facts[FACT_LONG_NAME] = str_of(long_name)};
    return name.size ? label_intern(builder->labels, &draft) : NULL;
}

static const struct site_labels *label_site(struct op_tracks_builder *builder, const struct op_site *site)
{
    struct pool *scratch = builder->scratch;
    struct site_labels *labels = NEW(scratch, struct site_labels);
    if (builder->wanted[OP_TRACK_OP] && site->origin == SITE_HLO) {
        struct label_draft draft = {.name = str_of(site->name), .kind = KIND_OP, .activity = site->activity};
        draft.facts[FACT_PROGRAM] = str_of(site->program_id);
        draft.facts[FACT_MODULE] = str_of(site->module);
        labels->single[OP_TRACK_OP] = label_intern(builder->labels, &draft);
    }
    if (builder->wanted[OP_TRACK_FRAMEWORK_OP] && site->activity != ACTIVITY_CONTROL) {
        const char *full_name = *site->scope ? text_format(scratch, "%s/%s", site->scope, site->framework_op) : "";
        labels->single[OP_TRACK_FRAMEWORK_OP] =
            intern_named(builder, str_of(site->framework_op), full_name, site->activity);
    }
    if (builder->wanted[OP_TRACK_SOURCE] && site->activity != ACTIVITY_CONTROL) {
        const char *slash = strrchr(site->source, '/');
        labels->single[OP_TRACK_SOURCE] =
            intern_named(builder, str_of(slash ? slash + 1 : site->source), site->source, ACTIVITY_OTHER);
    }
    const struct label *scopes[MAX_SCOPE_DEPTH];
    const char *rest = builder->wanted[OP_TRACK_SCOPE] ? site->scope : "";
    if (site->backward && *rest)
        scopes[labels->depth++] = intern_named(builder, str_of("backward"), "", ACTIVITY_OTHER);
    for (struct str name; labels->depth < MAX_SCOPE_DEPTH && (name = scope_take_name(&rest)).size;)
        scopes[labels->depth++] = intern_named(builder, name, "", ACTIVITY_OTHER);
    labels->scopes = pool_small(scratch, labels->depth * sizeof *scopes);
    memcpy(labels->scopes, scopes, labels->depth * sizeof *scopes);
    bool has_label = labels->depth > 0;
    for (int kind = 0; kind < OP_TRACK_COUNT; kind++)
        has_label |= labels->single[kind] != NULL;
    return has_label ? labels : &no_labels;
}

/* Extends the open span if the work has the same identity, and otherwise starts a new span. Returns whether it
 * extended one. */
HOT_INLINE bool extend_or_append(struct span_packer *packer, struct growing_span *open, const void *identity,
                                 const struct label *label, int64_t start_ps, int64_t end_ps)
{
    bool continues = identity && open->identity == identity;
    if (continues)
        span_packer_extend(packer, open->position, end_ps);
    else
        *open = (struct growing_span){identity, span_packer_add(packer, label, start_ps, end_ps)};
    return continues;
}

/* An op without a scope or source line, such as a copy that the compiler added, does not end the span around it.
 * Returns whether the op belongs to any span. */
HOT_INLINE bool add_event(struct op_tracks_builder *builder, struct event event, const struct op_site *site)
{
    const struct site_labels **known = &builder->by_site[site->number];
    const struct site_labels *labels = *known ? *known : (*known = label_site(builder, site));
    if (labels == &no_labels)
        return false;
    const struct attributed_run *run = attribution_run(builder->attribution, event.ref);
    int64_t start_ps = event.start_ps, end_ps = event.end_ps;
#pragma GCC unroll 4
    for (int kind = OP_TRACK_FRAMEWORK_OP; kind < OP_TRACK_COUNT; kind++) {
        const struct label *label = labels->single[kind];
        bool by_run = kind == OP_TRACK_OP || (kind == OP_TRACK_FRAMEWORK_OP && site->origin == SITE_OPERATOR);
        if (label)
            extend_or_append(&builder->packers[kind], &builder->open[kind], by_run ? (const void *)run : label, label,
                             start_ps, end_ps);
    }
    for (size_t depth = 0; depth < labels->depth; depth++) {
        if (depth >= builder->depth)
            builder->scopes[depth].identity = NULL;
        const struct label *label = labels->scopes[depth];
        if (!extend_or_append(&builder->packers[OP_TRACK_SCOPE], &builder->scopes[depth], label, label, start_ps,
                              end_ps))
            builder->depth = depth + 1;
    }
    if (labels->depth)
        builder->depth = labels->depth;
    return true;
}

/* The start of the first step or program that has not begun yet, and its position among the breaks. */
struct next_break {
    size_t position;
    int64_t time_ps;
};

/* Ends all spans before work that starts at `start_ps`. The tracks of the first `ordered_kinds` kinds get no other
 * work, so their spans come in order. */
HOT_INLINE void end_spans(struct op_tracks_builder *builder, struct next_break *next, int64_t start_ps,
                          int ordered_kinds)
{
    while (next->position < builder->breaks.count && builder->breaks.items[next->position] <= start_ps)
        next->position++;
    next->time_ps = next->position < builder->breaks.count ? builder->breaks.items[next->position] : INT64_MAX;
    memset(builder->open, 0, sizeof builder->open);
    builder->depth = 0;
    for (int kind = 0; kind < ordered_kinds; kind++)
        span_packer_settle(&builder->packers[kind], start_ps);
}

static void add_work(struct op_tracks_builder *builder, const struct device *device, int ordered_kinds)
{
    struct next_break next = {0, INT64_MIN};
    int64_t reach_ps = -TIME_LIMIT_PS;
    EACH_DEVICE_WORK (event, builder->scratch, device) {
        bool paused = !builder->has_programs && event.start_ps - reach_ps > LONGEST_PAUSE_PS;
        reach_ps = MAX(reach_ps, event.end_ps);
        if (event.start_ps >= next.time_ps || paused)
            end_spans(builder, &next, event.start_ps, ordered_kinds);
        const struct op_site *site = attribution_site_of_work(builder->attribution, event);
        if (site)
            add_event(builder, event, site);
    }
}

/* add_work() for a device's own track of the ops of programs. An op's label gives its site there, so the ops that
 * belong to no span can be skipped unread. */
static void add_ops(struct op_tracks_builder *builder, const struct track *track, int ordered_kinds)
{
    struct next_break next = {0, INT64_MIN};
    bool *has_no_span = NEW_ARRAY(builder->scratch, bool, track->label_table->all.count);
    struct event_cursor cursor = events_of(track, ANY_TRAITS);
    for (struct event event; event_cursor_next(&cursor, &event); event_cursor_skip_labels(&cursor, has_no_span)) {
        if (event.start_ps >= next.time_ps)
            end_spans(builder, &next, event.start_ps, ordered_kinds);
        const struct op_site *site = attribution_site_of(builder->attribution, event);
        if (!site || !device_runs(builder->device, event.label) || !add_event(builder, event, site))
            has_no_span[event.label->id] = true;
    }
}

static struct span_packer packer_new(const struct op_tracks_builder *builder, const char *name)
{
    return (struct span_packer){.track =
                                    track_new(builder->pool, builder->labels, builder->device->process, name, ROLE_OPS),
                                .scratch = builder->scratch};
}

/* The scopes, framework ops and source lines of streams that run side by side do not nest in each other, so each stream
 * gets its own tracks of them. The stream with the most events gets the device's. A span of a compiled op is a single
 * run, so one track holds those of all streams. */
static void add_streams(struct op_tracks_builder *builder)
{
    const struct device *device = builder->device;
    const struct track **main_stream = device->tracks.items;
    VEC_EACH (stream, device->tracks)
        main_stream = (*stream)->count > (*main_stream)->count ? stream : main_stream;
    VEC_EACH (stream, device->tracks) {
        struct device part = *device;
        part.tracks = (track_vec){stream, 1, 1};
        struct span_packer main_packers[OP_TRACK_OP];
        int own_kinds = stream == main_stream ? 0 : OP_TRACK_OP;
        for (int kind = 0; kind < own_kinds; kind++) {
            main_packers[kind] = builder->packers[kind];
            builder->packers[kind] = packer_new(builder, stream_op_track_name(builder->pool, kind, (*stream)->name));
        }
        int ordered_kinds = device->tracks.count == 1 ? OP_TRACK_COUNT : OP_TRACK_OP;
        if ((*stream)->role == ROLE_OPS && builder->has_programs)
            add_ops(builder, *stream, ordered_kinds);
        else
            add_work(builder, &part, ordered_kinds);
        for (int kind = 0; kind < own_kinds; kind++) {
            VEC_PUSH(builder->pool, builder->stream_tracks, span_packer_finish(&builder->packers[kind]));
            builder->packers[kind] = main_packers[kind];
        }
    }
}

static void build_op_tracks(struct op_tracks_builder *builder)
{
    const struct device *device = builder->device;
    builder->scratch = pool_new(builder->pool);
    builder->labels = label_table_new(builder->pool);
    builder->by_site = NEW_ARRAY(builder->scratch, const struct site_labels *, builder->attribution->sites.count);
    track_vec recorded = process_tracks(builder->host, device->process);
    for (int kind = 0; kind < OP_TRACK_COUNT; kind++) {
        builder->packers[kind] = packer_new(builder, op_track_name(kind));
        builder->wanted[kind] = true;
        VEC_EACH (track, recorded)
            if (op_track_has_name(kind, (*track)->name))
                builder->wanted[kind] = false;
    }
    const struct track *runs = device_program_runs(builder->host, device);
    if (runs)
        EACH_EVENT (event, events_of(runs, ANY_TRAITS))
            VEC_PUSH(builder->scratch, builder->breaks, event.start_ps);
    /* An unknown vendor's ops, which belong to no program, are on the timeline already. */
    builder->wanted[OP_TRACK_OP] &= runs != NULL;
    builder->has_programs = runs != NULL;
    for (size_t i = 0; !runs && i < host_step_marks(builder->host)->all.count; i++)
        VEC_PUSH(builder->scratch, builder->breaks, host_step_marks(builder->host)->all.items[i].window.start_ps);

    /* A stream runs its work in order, so each stream is grouped alone. A CPU device's ops move between its threads,
     * so those are merged. */
    if (device->is_cpu)
        add_work(builder, device, OP_TRACK_COUNT);
    else
        add_streams(builder);
    for (int kind = 0; kind < OP_TRACK_COUNT; kind++)
        builder->tracks[kind] = span_packer_finish(&builder->packers[kind]);
    pool_free(builder->scratch);
}

static struct track *build_step_track(struct pool *pool, const struct host *host)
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

/* Analyses and links refer to the track of program runs that program_runs.h makes, so that one takes the place of its
 * stored copy. */
static track_vec *restore_derived_tracks(struct pool *pool, const struct host *host)
{
    track_vec *tracks = NEW(pool, track_vec);
    const struct devices *devices = host_devices(host);
    struct map processes = {0}; /* by number: a CPU device has a process of its own, which the host does not list */
    VEC_EACH (device, devices->all)
        map_claim(pool, &processes, device->process->number)->pointer = (void *)device->process;
    const struct device *next_device = devices->all.items;
    VEC_EACH (stored, host->stored_tracks) {
        struct track *track = *stored;
        if (track->role == ROLE_MODULES) {
            do
                track = (struct track *)device_program_runs(host, next_device++);
            while (!track || !track->derived);
        } else if (track->role != ROLE_STEPS) {
            track->process = map_get_pointer(&processes, track->process->number);
        }
        add_track(pool, tracks, track);
    }
    return tracks;
}

struct derivation {
    struct pool *pool;
    const struct host *host;
    struct track *steps;
    struct op_tracks_builder *builders; /* by device */
};

static void derive_part(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct derivation *derivation = context;
    if (index == 0)
        derivation->steps = build_step_track(derivation->pool, derivation->host);
    else
        build_op_tracks(&derivation->builders[index - 1]);
}

static void *build_derived_tracks(struct pool *pool, const void *context)
{
    const struct host *host = context;
    if (host->is_from_index)
        return restore_derived_tracks(pool, host);
    const struct devices *devices = host_devices(host);
    track_vec *tracks = NEW(pool, track_vec);
    size_t count = devices->runs_operators ? 0 : devices->all.count;
    struct op_tracks_builder *all = NEW_ARRAY(pool, struct op_tracks_builder, count);
    for (size_t i = 0; i < count; i++)
        all[i] = (struct op_tracks_builder){
            .pool = pool, .host = host, .device = &devices->all.items[i], .attribution = host_attribution(host)};
    struct derivation derivation = {.pool = pool, .host = host, .builders = all};
    parallel_for(1 + count, derive_part, &derivation);
    add_track(pool, tracks, derivation.steps);
    for (size_t i = 0; i < count; i++) {
        add_track(pool, tracks, (struct track *)device_program_runs(host, all[i].device));
        for (int kind = 0; kind < OP_TRACK_COUNT; kind++)
            add_track(pool, tracks, all[i].tracks[kind]);
    }
    for (size_t i = 0; i < count; i++)
        VEC_EACH (track, all[i].stream_tracks)
            add_track(pool, tracks, *track);
    return tracks;
}

const track_vec *host_derived_tracks(const struct host *host)
{
    return host_memoize(host, build_derived_tracks);
}
