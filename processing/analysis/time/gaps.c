#include "processing/analysis/time/gaps.h"

#include <assert.h>

#include "processing/base/share.h"
#include "processing/base/sort.h"
#include "processing/derive/attribution/attribution.h"
#include "processing/derive/device_cursor.h"
#include "processing/model/lanes.h"

enum { MAX_DEPTH = 256, MAX_SCANNED = 64, GAPS_PER_TASK = 256, MAX_EVENTS_FOR_OTHERS = 8 << 20 };

#define MIN_GAP_FOR_OTHERS_PS ((int64_t)100000000)

#define NOTHING_RECORDED "(nothing recorded on the host)"

interval_list list_gaps(struct pool *pool, const struct host_usage *usage, struct gap_query query)
{
    struct interval within = query.active_only ? usage->active : usage->window;
    interval_list idle = {0};
    if (usage->device_count)
        VEC_PUSH(pool, idle, within);
    for (size_t i = 0; i < usage->device_count; i++)
        if (!query.active_only || device_usage_leads(&usage->devices[i])) {
            struct interval *before = idle.items;
            idle = intervals_intersect(pool, idle, usage->devices[i].gaps);
            pool_release(pool, before);
        }
    size_t kept = 0;
    VEC_EACH (gap, idle)
        if (gap->end_ps - gap->start_ps >= MAX(query.min_ps, SHORTEST_GAP_PS))
            idle.items[kept++] = *gap;
    idle.count = kept;
    return idle;
}

/* A frame of Python's own modules in which one thread waits for another. */
static bool waits_for_thread(const struct label *label)
{
    static const char *const files[] = {"threading.py", "queue.py", "queues.py", NULL};
    const char *slash = strrchr(label->name, '/');
    return label->kind == KIND_PYTHON &&
           text_starts_one_of(slash ? slash + 1 : label->name + (label->name[0] == '$'), files) &&
           !strstr(label->name, "bootstrap") && !text_ends_any_case(label->name, " run");
}

int label_clarity(const struct label *label)
{
    if (label->kind == KIND_STEP)
        return 0;
    bool explains = label->activity == ACTIVITY_INPUT || label->activity == ACTIVITY_COMPILE ||
                    label->activity == ACTIVITY_PROFILER;
    if (explains)
        return label->kind == KIND_PYTHON ? 3 : 4;
    /* A built-in function, such as sleep or acquire, says less than its caller. So does a wait on a queue. */
    if (waits_for_thread(label))
        return 1;
    return label->kind == KIND_PYTHON && !strstr(label->name, ".py") && !text_starts(label->name, "nn.Module") ? 1 : 2;
}

/* A thread, with the starts of its events on either side of the time that was last asked about. */
struct thread_cursor {
    struct event_cursor events;
    int64_t before_ps, after_ps;
    size_t sighting; /* its latest */
};

/* By `time_ps`, a thread had begun another event. */
struct sighting {
    int64_t time_ps;
    uint32_t thread;
};

/* Where the last search of a lane ended and what it found, which mostly serve the next gap too. */
struct lane_memory {
    size_t place;
    struct event_ref cover;
    struct interval window; /* of the cover */
    int clarity;
};

struct label_memory {
    const struct label *label;
    int clarity;
    bool waits;
};

/* What one worker keeps from gap to gap. */
struct explainer {
    struct pool *pool;
    const struct host *host;
    VEC(struct thread_cursor) threads; /* of that host; none if it is very large */
    uint32_t *heap;                    /* of them, by `after_ps` */
    VEC(struct sighting) sightings;    /* in order of time */
    struct lane_memory lanes[MAX_DEPTH];
    struct label_memory labels[MAX_DEPTH];
    const char **doing; /* of the last gap, which the next may share */
};

static const struct label_memory *recall_label(struct explainer *explainer, const struct label *label)
{
    struct label_memory *known = &explainer->labels[label->id % COUNT_OF(explainer->labels)];
    if (known->label != label)
        *known = (struct label_memory){label, label_clarity(label),
                                       label->activity == ACTIVITY_SYNC || waits_for_thread(label)};
    return known;
}

/* lane_count_before(), without a search if that is `guess`. */
static size_t count_before(const struct track *track, const struct lane *lane, int64_t time_ps, size_t guess)
{
    bool holds = guess <= lane->count &&
                 (guess == 0 || event_at(track, lane_member(lane, guess - 1)).start_ps < time_ps) &&
                 (guess == lane->count || event_at(track, lane_member(lane, guess)).start_ps >= time_ps);
    return holds ? guess : lane_count_before(track, lane, time_ps);
}

/* The event of a lane that covers most of the gap, if that is at least `least_ps`. */
static bool find_cover(const struct track *track, const struct lane *lane, struct interval gap, int64_t least_ps,
                       size_t *place, uint32_t *found)
{
    size_t at = *place = count_before(track, lane, gap.start_ps + (gap.end_ps - gap.start_ps) / 2 + 1, *place);
    size_t from = at > MAX_SCANNED / 2 ? at - MAX_SCANNED / 2 : 0;
    bool any = false;
    /* Whatever covers half of the gap holds its middle, so only a smaller share needs a wider look. */
    if (least_ps * 2 >= gap.end_ps - gap.start_ps)
        from = at ? at - 1 : 0;
    for (size_t end = from + 1 == at ? at : MIN(at + MAX_SCANNED / 2, lane->count); from < end; from++) {
        uint32_t index = lane_member(lane, from);
        struct event event = event_at(track, index);
        int64_t overlap_ps = interval_overlap(gap, event.start_ps, event.end_ps);
        if (overlap_ps >= least_ps) {
            least_ps = overlap_ps + 1;
            *found = index;
            any = true;
        }
    }
    return any;
}

struct explanation {
    const struct track *track;
    uint32_t stack[MAX_DEPTH];
    size_t depth;
    struct event_ref cause;
    int clarity;
};

/* The stack is what covers half of the gap or more. The cause is its clearest name: the outermost, if it says that the
 * host was loading, compiling or profiling, and otherwise the innermost. */
static void explain_on(struct explainer *explainer, const struct track *track, struct interval gap, int divisor,
                       struct explanation *out)
{
    assert(track);
    const struct lanes *lanes = track_lanes(track);
    int64_t least_ps = (gap.end_ps - gap.start_ps + divisor - 1) / divisor;
    out->track = track;
    out->depth = 0;
    out->cause = (struct event_ref){0};
    out->clarity = 0;
    for (size_t lane = 0; lane < MIN(lanes->count, MAX_DEPTH); lane++) {
        struct lane_memory *known = &explainer->lanes[lane];
        uint32_t index = known->cover.index;
        if (known->cover.track != track || gap.start_ps < known->window.start_ps || gap.end_ps > known->window.end_ps) {
            if (!find_cover(track, &lanes->items[lane], gap, least_ps, &known->place, &index))
                continue;
            known->cover = (struct event_ref){track, index};
            known->window = event_interval(event_at(track, index));
            known->clarity = recall_label(explainer, event_at(track, index).label)->clarity;
        }
        out->stack[out->depth++] = index;
        int clarity = known->clarity;
        if (clarity > out->clarity || (clarity == out->clarity && clarity < 3)) {
            out->clarity = clarity;
            out->cause = (struct event_ref){track, index};
        }
    }
}

/* Among threads, the shorter event is the one at work: the others are waiting for it in long calls. */
static bool explains_better(const struct explanation *a, const struct explanation *b)
{
    if (!a->cause.track || !b->cause.track)
        return a->cause.track;
    if (a->clarity != b->clarity)
        return a->clarity > b->clarity;
    return event_duration(event_at(a->track, a->cause.index)) < event_duration(event_at(b->track, b->cause.index));
}

static void list_threads(struct explainer *explainer, const struct host *host)
{
    size_t events = 0;
    VEC_EACH (track, host->tracks)
        events += (*track)->count;
    explainer->host = host;
    explainer->threads.count = 0;
    VEC_EACH (track, host->tracks)
        if ((*track)->role == ROLE_THREAD && events <= MAX_EVENTS_FOR_OTHERS)
            VEC_PUSH(explainer->pool, explainer->threads,
                     (struct thread_cursor){events_of(*track, ANY_TRAITS), INT64_MIN, INT64_MIN, 0});
    explainer->sightings.count = 0;
    explainer->heap = pool_resize(explainer->pool, explainer->heap, explainer->threads.count, sizeof *explainer->heap);
    for (uint32_t i = 0; i < explainer->threads.count; i++)
        explainer->heap[i] = i;
}

static bool begins_sooner(const void *threads, uint32_t a, uint32_t b)
{
    return ((const struct thread_cursor *)threads)[a].after_ps < ((const struct thread_cursor *)threads)[b].after_ps;
}

/* Times may not go back. */
static void advance_threads(struct explainer *explainer, int64_t time_ps)
{
    while (explainer->threads.count && explainer->threads.items[explainer->heap[0]].after_ps <= time_ps) {
        struct thread_cursor *thread = &explainer->threads.items[explainer->heap[0]];
        event_cursor_seek(&thread->events, time_ps + 1);
        size_t next = thread->events.next;
        thread->before_ps = next > 0 ? event_at(thread->events.track, next - 1).start_ps : INT64_MIN;
        thread->after_ps = event_cursor_next_start(&thread->events);
        thread->sighting = explainer->sightings.count;
        VEC_PUSH(explainer->pool, explainer->sightings, (struct sighting){time_ps, explainer->heap[0]});
        heap_sink(explainer->heap, explainer->threads.count, 0, begins_sooner, explainer->threads.items);
    }
}

/* When the threads that lead are only waiting, or silent, the work is on another. Laying out all threads takes time, so
 * this is left out for very large captures. */
static void explain_on_others(struct explainer *explainer, const struct host *host, struct interval gap,
                              struct explanation *best)
{
    int64_t length_ps = gap.end_ps - gap.start_ps, middle_ps = gap.start_ps + length_ps / 2;
    if (length_ps < MIN_GAP_FOR_OTHERS_PS)
        return;
    bool only_waits = best->clarity == 0 || (best->clarity < 3 && host_waits(host)->communication.count);
    for (size_t i = 0; best->clarity < 3 && i < best->depth; i++)
        only_waits |= recall_label(explainer, event_at(best->track, best->stack[i]).label)->waits;
    if (!only_waits)
        return;
    if (explainer->host != host)
        list_threads(explainer, host);
    struct explanation found, other;
    found.cause.track = NULL;
    /* A thread that sits in one long call all along is not the cause of a gap within it. A shorter call that holds the
     * gap's middle began lately, so only the threads that were sighted lately are tried. */
    int64_t longest_ps = 4 * MIN(length_ps, TIME_LIMIT_PS) + 3;
    advance_threads(explainer, middle_ps);
    const struct sighting *sightings = explainer->sightings.items;
    for (size_t i = explainer->sightings.count; i-- > 0 && sightings[i].time_ps >= middle_ps - longest_ps;) {
        const struct thread_cursor *thread = &explainer->threads.items[sightings[i].thread];
        const struct track *track = thread->events.track;
        if (thread->sighting != i || thread->before_ps < middle_ps - longest_ps || track == best->track)
            continue;
        explainer->lanes[0].place = thread->events.next; /* right if the thread has one lane */
        explain_on(explainer, track, gap, 2, &other);
        if (other.clarity < 2 || event_at(track, other.cause.index).label->activity == ACTIVITY_INPUT ||
            event_duration(event_at(track, other.cause.index)) > longest_ps)
            continue;
        if (!found.cause.track || explains_better(&other, &found) ||
            (!explains_better(&found, &other) && track->number < found.track->number))
            found = other;
    }
    if (found.cause.track)
        *best = found;
}

static const char **list_names(struct explainer *explainer, const struct explanation *found)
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

static void explain(struct explainer *explainer, struct gap *gap)
{
    struct pool *pool = explainer->pool;
    const struct session_host *member = gap->usage->member;
    int64_t start_ps = (int64_t)gap->start_ps - member->offset_ps;
    struct interval window = {start_ps, start_ps + (int64_t)gap->duration_ps};
    const track_vec *leads = &host_devices(member->host)->lead_threads;
    struct explanation best = {0}, other;
    for (int divisor = 2; divisor <= 8 && best.clarity == 0; divisor *= 4)
        VEC_EACH (lead, *leads) {
            explain_on(explainer, *lead, window, divisor, &other);
            /* Only the main thread waits for input; another that loads data does so in the background. */
            if (lead != leads->items && other.cause.track &&
                event_at(*lead, other.cause.index).label->activity == ACTIVITY_INPUT &&
                !text_starts(event_at(*lead, other.cause.index).label->name, "IteratorGetNext"))
                other.clarity = 1;
            if (explains_better(&other, &best))
                best = other;
        }
    explain_on_others(explainer, member->host, window, &best);
    gap->doing = list_names(explainer, &best);
    const struct label *cause = best.clarity ? event_at(best.track, best.cause.index).label : NULL;
    bool at_edge = window.start_ps <= member->host->dense_first_ps || window.end_ps >= member->host->dense_last_ps;
    gap->cause = cause ? cause->name : at_edge ? "(before or after the recorded work)" : NOTHING_RECORDED;
    gap->is_recorded = cause != NULL;
    gap->activity = cause ? cause->activity : ACTIVITY_OTHER;
    gap->event = (struct session_event){member, best.cause};
    ptrdiff_t step = step_marks_find(gap->usage->marks, window.start_ps + (window.end_ps - window.start_ps) / 2);
    gap->step = step < 0 ? NULL : step_mark_name(pool, gap->usage->marks, (size_t)step);
}

struct queue_watch {
    const struct host *host;
    struct device streams; /* of all the devices */
    struct device_cursor cursor;
    int64_t asked_ps; /* the end of the last gap, and its answer */
    bool was_queued;
};

struct queue_watch *queue_watch_new(struct pool *pool, const struct host_usage *usage)
{
    struct queue_watch *watch = NEW(pool, struct queue_watch);
    *watch =
        (struct queue_watch){.host = usage->member->host, .streams = {.traits = UINT32_MAX}, .asked_ps = INT64_MIN};
    for (size_t i = 0; i < usage->device_count; i++)
        VEC_EACH (track, usage->devices[i].device->tracks)
            if ((*track)->role == ROLE_STREAM)
                VEC_PUSH(pool, watch->streams.tracks, *track);
    watch->cursor = device_cursor_new(pool, &watch->streams);
    return watch;
}

bool gap_was_queued(struct queue_watch *watch, struct interval gap)
{
    if (gap.end_ps == watch->asked_ps)
        return watch->was_queued;
    const struct launch *launch = NULL;
    for (struct event event; !launch && device_cursor_seek(&watch->cursor, gap.end_ps) == gap.end_ps &&
                             device_cursor_next(&watch->cursor, &event);)
        launch = attribution_launch(host_attribution(watch->host), event.ref);
    watch->asked_ps = gap.end_ps;
    watch->was_queued = launch && event_get(launch->event).end_ps <= gap.start_ps;
    return watch->was_queued;
}

struct explaining {
    struct pool *pool;
    struct gap *gaps;
    VEC(size_t) rows; /* those to explain */
    struct explainer *explainers[MAX_WORKERS];
};

static void explain_some(void *context, size_t task, unsigned worker)
{
    struct explaining *explaining = context;
    struct explainer **explainer = &explaining->explainers[worker];
    if (!*explainer) {
        *explainer = NEW(explaining->pool, struct explainer);
        (*explainer)->pool = explaining->pool;
    }
    for (size_t i = task * GAPS_PER_TASK; i < MIN((task + 1) * GAPS_PER_TASK, explaining->rows.count); i++)
        explain(*explainer, &explaining->gaps[explaining->rows.items[i]]);
}

/* The gaps that are explained are those above `least_ps`, and the first `ties` of that length. */
struct threshold {
    int64_t least_ps;
    size_t ties;
};

static struct threshold find_threshold(struct pool *pool, const interval_list *idle, size_t hosts, size_t count,
                                       size_t most)
{
    struct threshold threshold = {0, most};
    if (count <= most)
        return threshold;
    int64_t *durations = NEW_ARRAY(pool, int64_t, count), *next = durations;
    for (size_t i = 0; i < hosts; i++)
        VEC_EACH (gap, idle[i])
            *next++ = gap->end_ps - gap->start_ps;
    threshold.least_ps = quantile(durations, count, (double)(count - most + 1) / (double)count);
    for (size_t i = 0; i < count; i++)
        threshold.ties -= threshold.ties && durations[i] > threshold.least_ps;
    pool_release(pool, durations);
    return threshold;
}

static void add_rows(struct pool *pool, struct gap_table *table, const struct usage *usage, struct gap_query query)
{
    interval_list *idle = NEW_ARRAY(pool, interval_list, usage->hosts.count);
    size_t count = 0;
    for (size_t i = 0; i < usage->hosts.count; i++) {
        idle[i] = list_gaps(pool, &usage->hosts.items[i], query);
        count += idle[i].count;
    }
    struct threshold threshold = find_threshold(pool, idle, usage->hosts.count, count, query.most_explained);
    struct explaining explaining = {.pool = pool};
    VEC_RESERVE(pool, table->rows, query.explained_only ? MIN(count, query.most_explained) : count);
    VEC_EACH (host, usage->hosts)
        VEC_EACH (gap, idle[host - usage->hosts.items]) {
            int64_t length_ps = gap->end_ps - gap->start_ps;
            bool is_explained = length_ps > threshold.least_ps ||
                                (length_ps == threshold.least_ps && threshold.ties && threshold.ties--);
            table->total_ps += length_ps;
            if (is_explained)
                VEC_PUSH(pool, explaining.rows, table->rows.count);
            if (is_explained || !query.explained_only)
                VEC_PUSH(pool, table->rows,
                         (struct gap){.start_ps = gap->start_ps + host->member->offset_ps,
                                      .duration_ps = length_ps,
                                      .usage = host,
                                      .host = host->member->name});
        }
    table->unexplained = count - explaining.rows.count;
    explaining.gaps = table->rows.items;
    parallel_for((explaining.rows.count + GAPS_PER_TASK - 1) / GAPS_PER_TASK, explain_some, &explaining);
}

typedef VEC(const struct gap *) gap_list;

struct recurrence {
    enum recurrence_kind kind;
    const char *text;
};

/* The result has no text if the gaps fall in fewer than two steps. */
static struct recurrence recurrence_in_steps(struct pool *pool, const struct host_usage *usage, gap_list gaps)
{
    size_t steps = 0, all = usage->steps.count;
    ptrdiff_t previous = -1, stride = 0;
    VEC_EACH (gap, gaps) {
        ptrdiff_t step = step_marks_find(usage->marks, (int64_t)((*gap)->start_ps + (*gap)->duration_ps / 2) -
                                                           usage->member->offset_ps);
        if (step < 0 || step == previous)
            continue;
        stride = steps == 0 ? 0 : steps == 1 || stride == step - previous ? step - previous : -1;
        previous = step;
        steps++;
    }
    if (steps < 2)
        return (struct recurrence){0};
    if (steps >= all)
        return (struct recurrence){RECURRENCE_PERIODIC, "every step"};
    if (steps >= 3 && stride > 1)
        return (struct recurrence){RECURRENCE_PERIODIC, text_format(pool, "every %td steps", stride)};
    return (struct recurrence){RECURRENCE_IRREGULAR, text_format(pool, "in %zu of %zu steps", steps, all)};
}

/* Judged by the cause's notable gaps on the host of its longest: those at least a quarter as long. */
static void find_recurrence(struct pool *pool, struct gap_cause *cause, gap_list all)
{
    gap_list gaps = {0};
    VEC_EACH (gap, all)
        if ((*gap)->usage == cause->longest->usage && (*gap)->duration_ps * 4 >= cause->longest_ps)
            VEC_PUSH(pool, gaps, *gap);
    bool is_regular = gaps.count >= 3;
    wide_t period_ps = is_regular ? (VEC_LAST(gaps)->start_ps - gaps.items[0]->start_ps) / (gaps.count - 1) : 0;
    for (size_t i = 1; is_regular && i < gaps.count; i++) {
        wide_t off_ps = gaps.items[i]->start_ps - gaps.items[i - 1]->start_ps - period_ps;
        is_regular = MAX(off_ps, -off_ps) * 4 <= period_ps;
    }
    cause->period_ps = is_regular ? period_ps : TIME_UNKNOWN;
    struct recurrence found = recurrence_in_steps(pool, cause->longest->usage, gaps);
    if (!found.text && is_regular)
        found = (struct recurrence){RECURRENCE_PERIODIC,
                                    text_format(pool, "about every %s", text_duration(pool, (double)period_ps))};
    else if (!found.text && gaps.count > 1)
        found = (struct recurrence){RECURRENCE_IRREGULAR, "irregular"};
    else if (!found.text)
        found = all.count > 1 ? (struct recurrence){RECURRENCE_MOSTLY_ONCE, RECURS_BRIEFLY}
                              : (struct recurrence){RECURRENCE_ONCE, RECURS_NEVER};
    cause->recurrence = found.text;
    cause->recurrence_kind = found.kind;
}

static int compare_causes(const void *a, const void *b)
{
    const struct gap_cause *x = a, *y = b;
    return x->total_ps != y->total_ps ? COMPARE(y->total_ps, x->total_ps) : strcmp(x->name, y->name);
}

static void group_by_cause(struct pool *pool, struct gap_table *table)
{
    struct map numbers = {0};
    VEC(gap_list) members = {0};
    VEC_EACH (gap, table->rows) {
        size_t number = map_number(pool, &numbers, gap->cause ? hash_text(gap->cause, 0) : 0);
        if (number >= members.count) {
            VEC_PUSH(pool, table->causes,
                     (struct gap_cause){.name = gap->cause ? gap->cause : UNEXPLAINED_GAPS,
                                        .activity = gap->activity,
                                        .period_ps = TIME_UNKNOWN});
            VEC_PUSH(pool, members, (gap_list){0});
        }
        struct gap_cause *cause = &table->causes.items[number];
        cause->count++;
        cause->total_ps += gap->duration_ps;
        if (gap->duration_ps > cause->longest_ps) {
            cause->longest_ps = gap->duration_ps;
            cause->longest_start_ps = gap->start_ps;
            cause->longest = gap->cause ? gap : NULL;
        }
        if (gap->cause)
            VEC_PUSH(pool, members.items[number], gap);
    }
    for (size_t i = 0; i < members.count; i++) {
        struct gap_cause *cause = &table->causes.items[i];
        cause->share = share_of(cause->total_ps, table->total_ps);
        if (cause->longest)
            find_recurrence(pool, cause, members.items[i]);
    }
    VEC_SORT(table->causes, compare_causes);
}

struct gap_table find_gaps(struct pool *pool, const struct usage *usage, struct gap_query query)
{
    struct gap_table table = {0};
    add_rows(pool, &table, usage, query);
    group_by_cause(pool, &table);
    return table;
}
