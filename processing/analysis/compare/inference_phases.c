#include "processing/analysis/compare/inference_phases.h"

#include <ctype.h>
#include <strings.h>

#include "processing/analysis/compare/stalls.h"
#include "processing/derive/program_runs.h"
#include "processing/model/cursor.h"

enum inference_phase { PHASE_NEITHER, PHASE_PREFILL, PHASE_DECODE, PHASE_COUNT };

/* The sources are tried in this order, because a host's annotation may end before the work that it launched. */
enum phase_source { FROM_PROGRAMS, FROM_DEVICE, FROM_HOST, PHASE_SOURCE_COUNT };

struct phase_finder {
    struct pool *scratch;
    const char *prefill, *decode;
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

static const struct label_phases *phases_of(struct phase_finder *finder, const struct label_table *table)
{
    struct map_slot *slot = map_claim(finder->scratch, &finder->by_table, (uintptr_t)table);
    if (!slot->pointer) {
        struct label_phases *phases = slot->pointer = NEW(finder->scratch, struct label_phases);
        phases->by_id = NEW_ARRAY(finder->scratch, uint8_t, table->all.count);
        for (size_t id = 0; id < table->all.count; id++) {
            phases->by_id[id] = (uint8_t)phase_of(finder, table->all.items[id]);
            phases->occurs[phases->by_id[id]] = true;
        }
    }
    return slot->pointer;
}

struct phase_track {
    const struct session_host *member;
    const struct track *track;
    VEC(uint32_t) events; /* the indices of the phase's outermost events */
    int64_t total_ps;
};

/* Replaces `best` if this track spends more time in the phase. */
static void search_track(struct phase_finder *finder, const struct selection *selection, struct phase_track here,
                         enum inference_phase phase, struct phase_track *best)
{
    const struct track *track = here.track;
    const struct label_phases *phases = track ? phases_of(finder, track->label_table) : NULL;
    if (!phases || !phases->occurs[phase])
        return;
    struct interval window = selection_event_window(selection, here.member);
    int64_t end_ps = INT64_MIN;
    EACH_EVENT (event, events_starting_in(track, window, ANY_TRAITS)) {
        if (phases->by_id[event_label_id(event)] != phase || event.start_ps < end_ps || event_duration(event) == 0)
            continue;
        end_ps = event.end_ps;
        here.total_ps += event_duration(event);
        VEC_PUSH(finder->scratch, here.events, event.ref.index);
    }
    if (here.total_ps > best->total_ps)
        *best = here;
}

static struct phase_track search_source(struct phase_finder *finder, const struct selection *selection,
                                        enum phase_source source, enum inference_phase phase)
{
    struct phase_track best = {0};
    VEC_EACH (member, selection->hosts) {
        const struct host *host = (*member)->host;
        VEC_EACH (device, host_devices(host)->all)
            if (source == FROM_PROGRAMS && selection_has_device(selection, device) && !device->process->is_auxiliary)
                search_track(finder, selection,
                             (struct phase_track){.member = *member, .track = device_program_runs(host, device)}, phase,
                             &best);
        VEC_EACH (track, host->tracks) {
            bool is_annotated = (*track)->process->is_device && (*track)->stats.traits & KIND_BIT(KIND_ANNOTATION);
            if (source == FROM_HOST ? (*track)->role == ROLE_THREAD : source == FROM_DEVICE && is_annotated)
                search_track(finder, selection, (struct phase_track){.member = *member, .track = *track}, phase, &best);
        }
    }
    return best;
}

static void fill_series(struct pool *pool, struct step_series *series, const struct phase_track *found,
                        enum phase_source source)
{
    static const char *const sources[] = {"The runs of the program", "On the device, the annotation",
                                          "On the host, the annotation"};
    for (size_t i = 0; i < found->events.count; i++) {
        struct event event = event_at(found->track, found->events.items[i]);
        int64_t duration_ps = event_duration(event) + event_drift(event);
        VEC_PUSH(pool, series->steps,
                 (struct timed_step){.start_ns = (double)(event.start_ps + found->member->offset_ps) / 1e3,
                                     .wall_ns = (double)duration_ps / 1e3,
                                     .device_ns = NAN});
    }
    if (found->events.count)
        series->basis = text_format(pool, "%s %s", sources[source],
                                    text_shorten(pool, event_at(found->track, found->events.items[0]).label->name, 80));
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

static void find_phase(struct pool *pool, struct phase_finder *finder, const struct selection *selection,
                       enum inference_phase phase, struct step_series *series)
{
    for (enum phase_source source = 0; source < PHASE_SOURCE_COUNT && !series->steps.count; source++) {
        struct phase_track found = search_source(finder, selection, source, phase);
        fill_series(pool, series, &found, source);
    }
}

void measure_inference_phases(struct pool *pool, struct pool *scratch, const struct selection *selection,
                              const struct run_settings *settings, struct step_series *prefill,
                              struct step_series *decode, text_list *notes)
{
    const char *const *texts = settings->texts;
    struct phase_finder finder = {scratch,
                                  *texts[RUN_PREFILL] ? texts[RUN_PREFILL] : "prefill",
                                  *texts[RUN_DECODE] ? texts[RUN_DECODE] : "decode",
                                  {0}};
    find_phase(pool, &finder, selection, PHASE_PREFILL, prefill);
    find_phase(pool, &finder, selection, PHASE_DECODE, decode);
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
