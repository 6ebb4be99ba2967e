#include "processing/analysis/time/gap_explainer.h"

#include <assert.h>

#include "processing/analysis/time/cause_rank.h"
#include "processing/derive/input_handoffs.h"
#include "processing/derive/waits.h"
#include "processing/model/cursor.h"
#include "processing/semantics/host/input_stages.h"

enum { MAX_DEPTH = 256, FEW_EVENTS = 8, HEAP_SHARE = 16, MAX_INPUT_THREADS = 16, MAX_EVENTS_FOR_OTHERS = 8 << 20 };
enum { MAX_ADVANCES_PER_THREAD = 8 };

#define MIN_GAP_FOR_OTHERS_PS ((int64_t)100000000)

/* A thread as of the latest time that was asked about. Most questions are answered from these members alone, because
 * with thousands of threads every read of a track misses the processor's cache. */
struct thread_cursor {
    int64_t after_ps;       /* the start of its next event */
    struct event latest;    /* the last event that has begun */
    int64_t earlier_end_ps; /* no event before `latest` lasts beyond this */
    size_t last_advance;    /* the position of its latest entry in `advances` */
    struct event_cursor events;
};

/* Records that a thread had begun another event by `time_ps`. */
struct thread_advance {
    int64_t time_ps;
    uint32_t thread;
};

struct label_rank_cache {
    const struct label *label;
    enum cause_rank rank;
    bool waits;
};

/* The events of one thread that were open at the time last asked about. Gaps come in order of time, so the next answer
 * needs only the events that have begun since. */
struct open_events {
    const struct track *track; /* NULL if there is no answer */
    int64_t time_ps;
    size_t begun_count, count;
    struct event items[MAX_DEPTH];
};

struct gap_explainer {
    struct pool *pool;
    const struct host *host;
    VEC(struct thread_cursor) threads;   /* the threads of `host`; none if it has very many events */
    uint32_t *heap;                      /* positions in `threads`, by `after_ps` */
    VEC(struct thread_advance) advances; /* in order of time */
    const struct host *input_host;
    track_vec input_threads; /* some threads of `input_host` that have events of input */
    struct label_rank_cache labels[MAX_DEPTH];
    struct open_events open[4]; /* by track number */
    const char **doing;         /* the previous gap's list, which the next gap may share */
};

static const struct label_rank_cache *cached_label(struct gap_explainer *explainer, const struct label *label)
{
    struct label_rank_cache *cached = &explainer->labels[label->id % COUNT_OF(explainer->labels)];
    if (cached->label != label)
        *cached = (struct label_rank_cache){label, cause_rank_of(label),
                                            label->activity == ACTIVITY_SYNC || label_waits_for_thread(label)};
    return cached;
}

struct thread_explanation {
    const struct track *track;
    uint32_t stack[MAX_DEPTH];
    size_t depth;
    struct event_ref cause;
    enum cause_rank rank;
};

/* Returns what events_open_at() yields, or NULL if that is more than MAX_DEPTH events. */
static const struct open_events *find_open_events(struct gap_explainer *explainer, const struct track *track,
                                                  int64_t time_ps)
{
    struct open_events *open = &explainer->open[track->number % COUNT_OF(explainer->open)];
    if (open->track != track || time_ps < open->time_ps)
        open->begun_count = open->count = 0;
    size_t count = 0;
    for (const struct event *event = open->items; event < open->items + open->count; event++)
        if (event->end_ps > time_ps || event->start_ps == time_ps)
            open->items[count++] = *event;
    open->track = NULL;
    struct event_cursor later = events_between(track, open->begun_count, track->count, ANY_TRAITS);
    event_cursor_seek(&later, time_ps + 1);
    EACH_EVENT (event, (struct event_cursor){track, open->begun_count, later.next, ANY_TRAITS, time_ps}) {
        if (count == MAX_DEPTH)
            return NULL;
        open->items[count++] = event;
    }
    open->track = track;
    open->time_ps = time_ps;
    open->begun_count = later.next;
    open->count = count;
    return open;
}

struct cover_search {
    struct interval gap;
    int64_t least_ps;
    size_t depth;
    int64_t open_ends[MAX_DEPTH], overlaps[MAX_DEPTH];
};

/* Returns false if the event lies deeper than MAX_DEPTH. */
HOT_INLINE bool consider_cover(struct cover_search *search, struct event event, struct thread_explanation *out)
{
    int64_t overlap_ps = interval_overlap(search->gap, event.start_ps, event.end_ps);
    if (overlap_ps < search->least_ps)
        return true;
    size_t depth = search->depth;
    while (depth > 0 && search->open_ends[depth - 1] <= event.start_ps)
        depth--;
    if (depth == MAX_DEPTH)
        return false;
    if (depth == out->depth || overlap_ps > search->overlaps[depth]) {
        out->stack[depth] = event.ref.index;
        search->overlaps[depth] = overlap_ps;
    }
    search->open_ends[depth] = event.end_ps;
    search->depth = depth + 1;
    out->depth = MAX(out->depth, depth + 1);
    return true;
}

/* Finds, at each depth of the thread's calls, the event that covers the most of the gap, if it covers `least_ps`. */
static void find_covers(struct gap_explainer *explainer, const struct track *track, struct interval gap,
                        int64_t least_ps, struct thread_explanation *out)
{
    struct cover_search search; /* its arrays are too large to zero for each gap */
    search.gap = gap;
    search.least_ps = least_ps;
    search.depth = out->depth = 0;
    /* An event that covers half of the gap holds the gap's middle, so only a smaller share needs a wider search. */
    int64_t middle_ps = gap.start_ps + interval_length(gap) / 2;
    bool holds_middle = least_ps * 2 >= interval_length(gap);
    const struct open_events *open = holds_middle ? find_open_events(explainer, track, middle_ps) : NULL;
    if (open) {
        for (size_t i = 0; i < open->count; i++)
            consider_cover(&search, open->items[i], out);
        return;
    }
    EACH_EVENT (event, holds_middle ? events_open_at(track, middle_ps) : events_touching(track, gap, ANY_TRAITS))
        if (!consider_cover(&search, event, out))
            break;
}

/* Collects the events that cover 1/`divisor` of the gap or more. The cause is the one of highest rank. Among equals
 * it is the outermost if they load, compile or profile, and otherwise the innermost. */
static void explain_on_thread(struct gap_explainer *explainer, const struct track *track, struct interval gap,
                              int divisor, struct thread_explanation *out)
{
    assert(track);
    out->track = track;
    out->cause = (struct event_ref){0};
    out->rank = RANK_NONE;
    find_covers(explainer, track, gap, (interval_length(gap) + divisor - 1) / divisor, out);
    for (size_t i = 0; i < out->depth; i++) {
        uint32_t index = out->stack[i];
        enum cause_rank rank = cached_label(explainer, event_at(track, index).label)->rank;
        if (rank > out->rank || (rank == out->rank && rank < RANK_ACTIVITY_FRAME)) {
            out->rank = rank;
            out->cause = (struct event_ref){track, index};
        }
    }
}

/* Between threads of equal rank, the one with the shorter event is at work. The others are waiting for it in long
 * calls. */
static bool explains_better(const struct thread_explanation *a, const struct thread_explanation *b)
{
    if (!a->cause.track || !b->cause.track)
        return a->cause.track;
    if (a->rank != b->rank)
        return a->rank > b->rank;
    return event_duration(event_at(a->track, a->cause.index)) < event_duration(event_at(b->track, b->cause.index));
}

static void list_threads(struct gap_explainer *explainer, const struct host *host)
{
    size_t events = 0;
    VEC_EACH (track, host->tracks)
        events += (*track)->count;
    explainer->host = host;
    explainer->threads.count = 0;
    VEC_EACH (track, host->tracks)
        if ((*track)->role == ROLE_THREAD && events <= MAX_EVENTS_FOR_OTHERS)
            VEC_PUSH(explainer->pool, explainer->threads,
                     (struct thread_cursor){.after_ps = INT64_MIN,
                                            .latest = {.start_ps = INT64_MIN, .end_ps = INT64_MIN},
                                            .earlier_end_ps = INT64_MIN,
                                            .events = events_of(*track, ANY_TRAITS)});
    explainer->advances.count = 0;
    explainer->heap = pool_resize(explainer->pool, explainer->heap, explainer->threads.count, sizeof *explainer->heap);
    for (uint32_t i = 0; i < explainer->threads.count; i++)
        explainer->heap[i] = i;
}

static bool begins_sooner(const void *threads, uint32_t a, uint32_t b)
{
    return ((const struct thread_cursor *)threads)[a].after_ps < ((const struct thread_cursor *)threads)[b].after_ps;
}

static void advance_thread(struct gap_explainer *explainer, uint32_t number, int64_t time_ps)
{
    struct thread_cursor *thread = &explainer->threads.items[number];
    const struct track *track = thread->events.track;
    thread->after_ps = event_cursor_next_start(&thread->events);
    for (int steps = 0; thread->after_ps <= time_ps; steps++) {
        if (steps == FEW_EVENTS) {
            event_cursor_seek(&thread->events, time_ps + 1);
            thread->latest = event_at(track, thread->events.next - 1);
            thread->earlier_end_ps = INT64_MAX; /* until candidate_on_thread() finds out */
        } else {
            thread->earlier_end_ps = MAX(thread->earlier_end_ps, thread->latest.end_ps);
            event_cursor_next(&thread->events, &thread->latest);
        }
        thread->after_ps = event_cursor_next_start(&thread->events);
    }
    thread->last_advance = explainer->advances.count;
    VEC_PUSH(explainer->pool, explainer->advances, (struct thread_advance){time_ps, number});
}

/* Keeps only each thread's latest advance, so that the list grows with the threads and not with their events. */
static void drop_earlier_advances(struct gap_explainer *explainer)
{
    size_t kept = 0;
    for (size_t i = 0; i < explainer->advances.count; i++) {
        struct thread_advance advance = explainer->advances.items[i];
        struct thread_cursor *thread = &explainer->threads.items[advance.thread];
        if (thread->last_advance == i) {
            thread->last_advance = kept;
            explainer->advances.items[kept++] = advance;
        }
    }
    explainer->advances.count = kept;
}

/* Moves every thread's cursor past `time_ps`, which may not be less than in the previous call. Only the threads that
 * began an event since then cost anything. If those are many, a pass over all threads is cheaper than the heap. */
static void advance_threads(struct gap_explainer *explainer, int64_t time_ps)
{
    const struct thread_cursor *threads = explainer->threads.items;
    size_t count = explainer->threads.count, moved = 0;
    if (explainer->advances.count > MAX_ADVANCES_PER_THREAD * count)
        drop_earlier_advances(explainer);
    for (; count && threads[explainer->heap[0]].after_ps <= time_ps; moved++) {
        if (moved > count / HEAP_SHARE) {
            for (uint32_t number = 0; number < count; number++)
                if (threads[number].after_ps <= time_ps)
                    advance_thread(explainer, number, time_ps);
            for (size_t at = count / 2; at-- > 0;)
                heap_sink(explainer->heap, count, at, begins_sooner, threads);
            return;
        }
        advance_thread(explainer, explainer->heap[0], time_ps);
        heap_sink(explainer->heap, count, 0, begins_sooner, threads);
    }
}

/* The cause that one thread offers for a gap. */
struct cause_candidate {
    struct event cause;
    enum cause_rank rank; /* RANK_NONE if the thread offers none */
};

/* Gives the cause that explain_on_thread() finds for half of the gap. */
static struct cause_candidate candidate_on_thread(struct gap_explainer *explainer, struct thread_cursor *thread,
                                                  struct interval gap)
{
    int64_t middle_ps = gap.start_ps + interval_length(gap) / 2;
    struct event latest = thread->latest;
    if (thread->earlier_end_ps == INT64_MAX) {
        thread->earlier_end_ps = middle_ps;
        EACH_EVENT (open, events_open_at(thread->events.track, middle_ps))
            if (open.ref.index != latest.ref.index)
                thread->earlier_end_ps = MAX(thread->earlier_end_ps, open.end_ps);
    }
    if (thread->earlier_end_ps <= middle_ps) {
        bool covers = latest.end_ps > middle_ps &&
                      2 * interval_overlap(gap, latest.start_ps, latest.end_ps) >= interval_length(gap);
        return (struct cause_candidate){latest, covers ? cached_label(explainer, latest.label)->rank : RANK_NONE};
    }
    struct thread_explanation found;
    explain_on_thread(explainer, thread->events.track, gap, 2, &found);
    return (struct cause_candidate){found.cause.track ? event_get(found.cause) : latest, found.rank};
}

/* The order is that of explains_better(), and then by the number of the track. */
static bool candidate_wins(struct cause_candidate a, struct cause_candidate b)
{
    if (a.rank != b.rank)
        return a.rank > b.rank;
    if (event_duration(a.cause) != event_duration(b.cause))
        return event_duration(a.cause) < event_duration(b.cause);
    return a.cause.ref.track->number < b.cause.ref.track->number;
}

/* When the lead threads are only waiting, or are silent, the work is on another thread. Following all threads
 * takes time, so very large captures go without this. */
static void explain_on_other_threads(struct gap_explainer *explainer, const struct host *host, struct interval gap,
                                     struct thread_explanation *best)
{
    int64_t length_ps = gap.end_ps - gap.start_ps, middle_ps = gap.start_ps + length_ps / 2;
    if (length_ps < MIN_GAP_FOR_OTHERS_PS)
        return;
    bool only_waits =
        best->rank == RANK_NONE || (best->rank < RANK_ACTIVITY_FRAME && host_waits(host)->communication.count);
    for (size_t i = 0; best->rank < RANK_ACTIVITY_FRAME && i < best->depth; i++)
        only_waits |= cached_label(explainer, event_at(best->track, best->stack[i]).label)->waits;
    if (!only_waits)
        return;
    if (explainer->host != host)
        list_threads(explainer, host);
    struct cause_candidate found = {.rank = RANK_NONE};
    /* A thread that sits in one long call is not the cause of a gap within that call. A shorter call that holds the
     * gap's middle began lately, so only the threads that advanced lately are tried. */
    int64_t longest_ps = 4 * MIN(length_ps, TIME_LIMIT_PS) + 3;
    advance_threads(explainer, middle_ps);
    const struct thread_advance *advances = explainer->advances.items;
    for (size_t i = explainer->advances.count; i-- > 0 && advances[i].time_ps >= middle_ps - longest_ps;) {
        struct thread_cursor *thread = &explainer->threads.items[advances[i].thread];
        if (thread->last_advance != i || thread->latest.start_ps < middle_ps - longest_ps ||
            thread->events.track == best->track)
            continue;
        struct cause_candidate other = candidate_on_thread(explainer, thread, gap);
        if (other.rank >= RANK_ORDINARY && other.cause.label->activity != ACTIVITY_INPUT &&
            event_duration(other.cause) <= longest_ps && candidate_wins(other, found))
            found = other;
    }
    if (found.rank != RANK_NONE)
        explain_on_thread(explainer, found.cause.ref.track, gap, 2, best);
}

static const char **list_names(struct gap_explainer *explainer, const struct thread_explanation *found)
{
    const char *names[MAX_DEPTH + 1];
    for (size_t i = 0; i < found->depth; i++)
        names[i] = event_at(found->track, found->stack[i]).label->name;
    names[found->depth] = NULL;
    size_t same = 0, bytes = (found->depth + 1) * sizeof *names;
    while (explainer->doing && same <= found->depth && explainer->doing[same] == names[same])
        same++;
    if (same <= found->depth)
        explainer->doing = memcpy(pool_small(explainer->pool, bytes), names, bytes);
    return explainer->doing;
}

/* Only the main thread waits for input. Another thread that loads data does so in the background. */
static bool loads_in_background(const struct thread_explanation *found)
{
    const struct label *cause = found->cause.track ? event_get(found->cause).label : NULL;
    return cause && cause->activity == ACTIVITY_INPUT && !input_stage_takes_next_batch(cause->name);
}

static bool covers_half(struct interval window, struct interval gap)
{
    return 2 * interval_overlap(window, gap.start_ps, gap.end_ps) >= interval_length(gap);
}

/* Returns NULL unless one wait for a queue, a future or a generator holds the gap's middle and covers half of the gap.
 */
static const struct input_handoff *find_handoff(const struct host *host, struct interval gap)
{
    const input_handoffs *handoffs = host_input_handoffs(host);
    ptrdiff_t at = VEC_FIND_INTERVAL(*handoffs, gap.start_ps + interval_length(gap) / 2);
    const struct input_handoff *handoff = at < 0 ? NULL : &handoffs->items[at];
    return handoff && covers_half(handoff->window, gap) ? handoff : NULL;
}

/* TensorFlow may take the next batch on a pool's thread, while the lead thread waits in a call that does not say why.
 * Replaces `best` if such a wait covers half of the gap. */
static void explain_on_input_threads(struct gap_explainer *explainer, const struct host *host, struct interval gap,
                                     struct thread_explanation *best)
{
    const interval_list *waits = &host_waits(host)->input;
    ptrdiff_t at = waits->count ? intervals_find(waits->items, waits->count, sizeof *waits->items,
                                                 gap.start_ps + interval_length(gap) / 2)
                                : -1;
    if (at < 0 || !covers_half(waits->items[at], gap))
        return;
    if (explainer->input_host != host) {
        explainer->input_host = host;
        explainer->input_threads.count = 0;
        VEC_EACH (track, host->tracks)
            if ((*track)->role == ROLE_THREAD && (*track)->stats.traits & ACTIVITY_BIT(ACTIVITY_INPUT) &&
                explainer->input_threads.count < MAX_INPUT_THREADS)
                VEC_PUSH(explainer->pool, explainer->input_threads, *track);
    }
    struct thread_explanation other;
    VEC_EACH (thread, explainer->input_threads) {
        explain_on_thread(explainer, *thread, gap, 2, &other);
        if (other.cause.track && event_get(other.cause).label->activity == ACTIVITY_INPUT &&
            !loads_in_background(&other)) {
            *best = other;
            return;
        }
    }
}

static struct gap_explanation explain_by_overhead(const struct overhead_span *span, const char **doing)
{
    static const struct label capture = {.name = GRAPH_CAPTURE_CAUSE};
    return (struct gap_explanation){
        doing, span->event, span->kind == OVERHEAD_GRAPH_CAPTURE ? &capture : event_get(span->event).label,
        span->kind == OVERHEAD_PROFILER ? ACTIVITY_PROFILER : ACTIVITY_LAUNCH, span->kind != OVERHEAD_CODE_LOAD};
}

struct gap_explainer *gap_explainer_new(struct pool *pool)
{
    struct gap_explainer *explainer = NEW(pool, struct gap_explainer);
    explainer->pool = pool;
    return explainer;
}

struct gap_explanation gap_explain(struct gap_explainer *explainer, const struct host *host, struct interval gap)
{
    const track_vec *leads = &host_devices(host)->lead_threads;
    struct thread_explanation best = {0}, other;
    for (int divisor = 2; divisor <= 8 && best.rank == RANK_NONE; divisor *= 4)
        VEC_EACH (lead, *leads) {
            explain_on_thread(explainer, *lead, gap, divisor, &other);
            if (lead != leads->items && loads_in_background(&other))
                other.rank = RANK_VAGUE;
            if (explains_better(&other, &best))
                best = other;
        }
    const struct overhead_span *overhead = overhead_spans_explain(host_overhead_spans(host), gap);
    if (overhead && (best.rank < RANK_ACTIVITY_FRAME || covers_half(overhead->window, gap)))
        return explain_by_overhead(overhead, list_names(explainer, &best));
    const struct input_handoff *handoff = best.rank < RANK_ACTIVITY_FRAME ? find_handoff(host, gap) : NULL;
    if (!handoff && best.rank < RANK_ACTIVITY_FRAME)
        explain_on_input_threads(explainer, host, gap, &best);
    explain_on_other_threads(explainer, host, gap, &best);
    /* Without a recorded delivery, another busy thread or the wait's caller says more than the wait itself. */
    if (handoff && !handoff->builtin.track && handoff->producer.track == handoff->wait.track &&
        handoff->producer.index == handoff->wait.index && best.rank >= RANK_ORDINARY)
        return (struct gap_explanation){list_names(explainer, &best), best.cause, event_get(best.cause).label,
                                        ACTIVITY_INPUT, false};
    if (handoff) {
        explain_on_thread(explainer, handoff->wait.track, gap, 2, &best);
        return (struct gap_explanation){list_names(explainer, &best), handoff->producer,
                                        event_get(handoff->producer).label, ACTIVITY_INPUT, false};
    }
    const struct label *cause = best.rank == RANK_NONE ? NULL : event_get(best.cause).label;
    return (struct gap_explanation){list_names(explainer, &best), best.cause, cause,
                                    cause ? cause->activity : ACTIVITY_OTHER, false};
}
