/* record_phases.c - the prefills and decodes of inference, found by the names of programs or of annotations. */
#include <ctype.h>
#include <strings.h>

#include "processing/analysis/compare/record.h"
#include "processing/derive/program_runs.h"
#include "processing/model/cursor.h"

enum phase { PHASE_NEITHER, PHASE_PREFILL, PHASE_DECODE, PHASE_COUNT };

/* In the order in which they are tried: a host's annotation may end before the work that it launched. */
enum place { PLACE_PROGRAMS, PLACE_DEVICE, PLACE_HOST, PLACE_COUNT };

struct finder {
    struct pool *scratch;
    const char *prefill, *decode;
    struct map by_table; /* struct label_phases */
};

/* Whether one of `words`, between commas, is in `name` with no letter next to it: "decoder" is not "decode". */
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

static enum phase phase_of(const struct finder *finder, const struct label *label)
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

static const struct label_phases *phases_of(struct finder *finder, const struct label_table *table)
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

struct found {
    const struct session_host *member;
    const struct track *track;
    VEC(uint32_t) events; /* the outermost of the phase */
    int64_t total_ps;
};

/* Replaces `best` if this track has more time in them. */
static void search_track(struct finder *finder, const struct selection *selection, struct found here, enum phase phase,
                         struct found *best)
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

static struct found search_place(struct finder *finder, const struct selection *selection, enum place place,
                                 enum phase phase)
{
    struct found best = {0};
    VEC_EACH (member, selection->hosts) {
        const struct host *host = (*member)->host;
        VEC_EACH (device, host_devices(host)->all)
            if (place == PLACE_PROGRAMS && selection_has_device(selection, device) && !device->process->is_auxiliary)
                search_track(finder, selection,
                             (struct found){.member = *member, .track = device_program_runs(host, device)}, phase,
                             &best);
        VEC_EACH (track, host->tracks) {
            bool is_annotated = (*track)->process->is_device && (*track)->stats.traits & KIND_BIT(KIND_ANNOTATION);
            if (place == PLACE_HOST ? (*track)->role == ROLE_THREAD : place == PLACE_DEVICE && is_annotated)
                search_track(finder, selection, (struct found){.member = *member, .track = *track}, phase, &best);
        }
    }
    return best;
}

static void fill_series(struct pool *pool, struct series *series, const struct found *found, enum place place)
{
    static const char *const places[] = {"The runs of the program", "On the device, the annotation",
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
        series->basis = text_format(pool, "%s %s", places[place],
                                    text_shorten(pool, event_at(found->track, found->events.items[0]).label->name, 80));
}

/* A token takes from one decode's start to the next one's, with the sampling between them. The decode before a prefill,
 * and the last, have no such time. */
static void time_from_start_to_start(struct pool *pool, struct series *decode, const struct series *prefill)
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

static void find_phase(struct pool *pool, struct finder *finder, const struct selection *selection, enum phase phase,
                       struct series *series)
{
    for (enum place place = 0; place < PLACE_COUNT && !series->steps.count; place++) {
        struct found found = search_place(finder, selection, place, phase);
        fill_series(pool, series, &found, place);
    }
}

void record_phases(struct pool *pool, struct pool *scratch, const struct selection *selection,
                   struct run_record *record)
{
    const char *const *texts = record->settings.texts;
    struct finder finder = {scratch,
                            *texts[RUN_PREFILL] ? texts[RUN_PREFILL] : "prefill",
                            *texts[RUN_DECODE] ? texts[RUN_DECODE] : "decode",
                            {0}};
    find_phase(pool, &finder, selection, PHASE_PREFILL, &record->prefill);
    find_phase(pool, &finder, selection, PHASE_DECODE, &record->decode);
    time_from_start_to_start(pool, &record->decode, &record->prefill);
    struct series *both[] = {&record->prefill, &record->decode};
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        const char *names = texts[i ? RUN_DECODE : RUN_PREFILL];
        series_sift(pool, both[i], record->settings.numbers[RUN_WARMUP]);
        series_summarise(pool, both[i], 1);
        if (*names && !both[i]->steps.count)
            VEC_PUSH(pool, record->notes,
                     text_format(pool, "No program or annotation has the word \"%s\" in its name, so no %s was found.",
                                 text_shorten(pool, names, 80), i ? "decode" : "prefill"));
    }
}
