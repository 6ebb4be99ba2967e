#include "processing/analysis/compare/phases/inference_phases.h"

#include <ctype.h>
#include <strings.h>

#include "processing/analysis/compare/stalls.h"
#include "processing/derive/program_runs.h"
#include "processing/model/cursor.h"

enum inference_phase { PHASE_NEITHER, PHASE_PREFILL, PHASE_DECODE, PHASE_COUNT };

/* The sources are tried in this order, because a host's annotation may end before the work that it launched. */
enum phase_source { FROM_PROGRAMS, FROM_DEVICE, FROM_HOST, PHASE_SOURCE_COUNT };

/* The outermost events of a phase on one track. */
struct phase_events {
    timed_steps steps;
    const char *name; /* of the first */
    int64_t total_ps;
    enum phase_source source;
};

struct phase_finder {
    struct pool *pool;
    const struct run_settings *settings;
    const char *prefill, *decode;
    struct phase_events best[PHASE_COUNT]; /* from the earliest source, on the track with the most time in the phase */
};

/* The search of one host. */
struct phase_search {
    const struct phase_finder *finder;
    struct pool *scratch;
    const struct selection *selection;
    struct map by_table; /* by label table: a struct label_phases */
};

/* Whether `name` has one of the comma-separated `words` with no letter next to it: "decoder" does not have "decode". */
static bool has_word(const char *name, const char *words)
{
    for (size_t size; *(words += strspn(words, ", ")); words += size) {
        size_t used = size = strcspn(words, ",");
        while (words[used - 1] == ' ')
            used--;
        for (const char *at = name; *at; at++)
            if (strncasecmp(at, words, used) == 0 && (at == name || !isalpha((unsigned char)at[-1])) &&
                !isalpha((unsigned char)at[used]))
                return true;
    }
    return false;
}

static enum inference_phase phase_of(const struct phase_finder *finder, const struct label *label)
{
    const uint32_t kinds =
        KIND_BIT(KIND_MODULE) | KIND_BIT(KIND_ANNOTATION) | KIND_BIT(KIND_STEP) | KIND_BIT(KIND_SPAN);
    if (!(label->traits & kinds) || label->activity == ACTIVITY_INPUT || label->activity == ACTIVITY_COMPILE)
        return PHASE_NEITHER;
    return has_word(label->name, finder->prefill)  ? PHASE_PREFILL
           : has_word(label->name, finder->decode) ? PHASE_DECODE
                                                   : PHASE_NEITHER;
}

struct label_phases {
    uint8_t *by_id;
    bool occurs[PHASE_COUNT];
};

static const struct label_phases *phases_of(struct phase_search *search, const struct label_table *table)
{
    struct map_slot *slot = map_claim(search->scratch, &search->by_table, (uintptr_t)table);
    if (!slot->pointer) {
        struct label_phases *phases = slot->pointer = NEW(search->scratch, struct label_phases);
        phases->by_id = NEW_ARRAY(search->scratch, uint8_t, table->all.count);
        for (size_t id = 0; id < table->all.count; id++) {
            phases->by_id[id] = (uint8_t)phase_of(search->finder, table->all.items[id]);
            phases->occurs[phases->by_id[id]] = true;
        }
    }
    return slot->pointer;
}

/* Replaces `best` if this track spends more time in the phase. */
static void search_track(struct phase_search *search, const struct track *track, enum inference_phase phase,
                         struct phase_events *best)
{
    const struct label_phases *phases = track ? phases_of(search, track->label_table) : NULL;
    if (!phases || !phases->occurs[phase])
        return;
    const struct session_host *member = search->selection->hosts.items[0];
    struct phase_events here = {.source = best->source};
    int64_t end_ps = INT64_MIN;
    EACH_EVENT (event, events_starting_in(track, selection_event_window(search->selection, member), ANY_TRAITS)) {
        if (phases->by_id[event_label_id(event)] != phase || event.start_ps < end_ps || event_duration(event) == 0)
            continue;
        end_ps = event.end_ps;
        here.total_ps += event_duration(event);
        here.name = here.name ? here.name : event.label->name;
        VEC_PUSH(search->scratch, here.steps,
                 (struct timed_step){.start_ns = (double)member_session_ps(member, event.start_ps) / 1e3,
                                     .wall_ns = (double)(event_duration(event) + event_drift(event)) / 1e3,
                                     .device_ns = NAN});
    }
    if (here.total_ps > best->total_ps)
        *best = here;
}

static struct phase_events search_source(struct phase_search *search, enum phase_source source,
                                         enum inference_phase phase)
{
    struct phase_events best = {.source = source};
    const struct host *host = search->selection->hosts.items[0]->host;
    VEC_EACH (device, host_devices(host)->all)
        if (source == FROM_PROGRAMS && selection_has_device(search->selection, device) &&
            !device->process->is_auxiliary)
            search_track(search, device_program_runs(host, device), phase, &best);
    VEC_EACH (track, host->tracks) {
        bool is_annotated = (*track)->process->is_device && (*track)->stats.traits & KIND_BIT(KIND_ANNOTATION);
        if (source == FROM_HOST ? (*track)->role == ROLE_THREAD : source == FROM_DEVICE && is_annotated)
            search_track(search, *track, phase, &best);
    }
    return best;
}

struct phase_finder *phase_finder_new(struct pool *scratch, const struct run_settings *settings)
{
    const char *const *texts = settings->texts;
    struct phase_finder *finder = NEW(scratch, struct phase_finder);
    *finder = (struct phase_finder){.pool = scratch,
                                    .settings = settings,
                                    .prefill = *texts[RUN_PREFILL] ? texts[RUN_PREFILL] : "prefill",
                                    .decode = *texts[RUN_DECODE] ? texts[RUN_DECODE] : "decode"};
    finder->best[PHASE_PREFILL].source = finder->best[PHASE_DECODE].source = FROM_HOST;
    return finder;
}

void phase_finder_add_host(struct phase_finder *finder, struct pool *scratch, const struct selection *one)
{
    struct phase_search search = {.finder = finder, .scratch = scratch, .selection = one};
    for (enum inference_phase phase = PHASE_PREFILL; phase < PHASE_COUNT; phase++) {
        struct phase_events *best = &finder->best[phase];
        for (enum phase_source source = 0; source <= best->source; source++) {
            struct phase_events found = search_source(&search, source, phase);
            if (found.total_ps <= (source == best->source ? best->total_ps : 0))
                continue;
            best->steps.count = 0;
            VEC_EACH (step, found.steps)
                VEC_PUSH(finder->pool, best->steps, *step);
            best->name = text_copy(finder->pool, str_of(text_shorten(scratch, found.name, 80)));
            best->total_ps = found.total_ps;
            best->source = source;
        }
    }
}

static void fill_series(struct pool *pool, struct step_series *series, const struct phase_events *found)
{
    static const char *const sources[] = {"The runs of the program", "On the device, the annotation",
                                          "On the host, the annotation"};
    VEC_EACH (step, found->steps)
        VEC_PUSH(pool, series->steps, *step);
    if (found->steps.count)
        series->basis = text_format(pool, "%s %s", sources[found->source], found->name);
}

/* A token takes the time from one decode's start to the next, which includes the sampling between them. The last
 * decode, and one that a prefill follows, have no such time and are dropped. */
static void time_from_start_to_start(struct pool *pool, struct step_series *decode, const struct step_series *prefill)
{
    timed_steps paced = {0};
    size_t next = 0;
    for (size_t i = 0; i + 1 < decode->steps.count; i++) {
        struct timed_step step = decode->steps.items[i];
        double until_ns = decode->steps.items[i + 1].start_ns;
        while (next < prefill->steps.count && prefill->steps.items[next].start_ns < step.start_ns)
            next++;
        step.wall_ns = until_ns - step.start_ns;
        if (next == prefill->steps.count || prefill->steps.items[next].start_ns >= until_ns)
            VEC_PUSH(pool, paced, step);
    }
    if (paced.count) {
        decode->steps = paced;
        decode->basis = text_format(pool, "%s, from each start to the next", decode->basis);
    }
}

void phase_finder_finish(const struct phase_finder *finder, struct pool *pool, struct step_series *prefill,
                         struct step_series *decode, text_list *notes)
{
    const struct run_settings *settings = finder->settings;
    const char *const *texts = settings->texts;
    fill_series(pool, prefill, &finder->best[PHASE_PREFILL]);
    fill_series(pool, decode, &finder->best[PHASE_DECODE]);
    time_from_start_to_start(pool, decode, prefill);
    struct step_series *both[] = {prefill, decode};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        const char *names = texts[i ? RUN_DECODE : RUN_PREFILL];
        step_series_mark_warmup(both[i], settings->numbers[RUN_WARMUP]);
        stalls_classify(pool, both[i]);
        step_series_summarise(pool, both[i], 1);
        if (*names && !both[i]->steps.count)
            VEC_PUSH(pool, *notes,
                     text_format(pool, "No program or annotation has the word \"%s\" in its name, so no %s was found.",
                                 text_shorten(pool, names, 80), i ? "decode" : "prefill"));
    }
}
