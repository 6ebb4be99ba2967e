#include "processing/derive/cpu_work/operator_pauses.h"

#include "processing/base/sort.h"
#include "processing/semantics/host/input_stages.h"

bool thread_has_pauses(const struct track *thread)
{
    return thread->stats.traits & PAUSE_BITS || thread_only_loads_input(thread->name);
}

int64_t pauses_next_start(const struct interval_index *pauses, int64_t time_ps)
{
    const interval_list *list = &pauses->intervals;
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (list->items[middle].end_ps <= time_ps)
            low = middle + 1;
        else
            high = middle;
    }
    return low < list->count ? list->items[low].start_ps : INT64_MAX;
}

static struct thread_pauses find_thread_pauses(struct pool *pool, const struct track *thread)
{
    interval_list compiling = {0}, all = {0};
    if (thread_only_loads_input(thread->name))
        intervals_append(pool, &all, thread->stats.first_ps, thread->stats.last_ps + 1);
    EACH_EVENT (event, events_of(thread, PAUSE_BITS)) {
        intervals_append(pool, &all, event.start_ps, event.end_ps);
        if (event.label->activity == ACTIVITY_COMPILE)
            intervals_append(pool, &compiling, event.start_ps, event.end_ps);
    }
    return (struct thread_pauses){interval_index_new(pool, compiling), interval_index_new(pool, all)};
}

static void add_resumed(struct pool *pool, struct operator_pauses *out, const struct track *thread)
{
    const interval_list *pauses = &out->by_track[thread->number].all.intervals;
    struct event outermost = {.end_ps = INT64_MIN};
    for (size_t i = 0; i < pauses->count; i++) {
        struct interval before = {i ? pauses->items[i - 1].end_ps : INT64_MIN, pauses->items[i].start_ps};
        EACH_EVENT (event, events_starting_in(thread, before, KIND_BIT(KIND_OPERATOR)))
            outermost = event.end_ps > outermost.end_ps ? event : outermost;
        struct event piece = outermost;
        piece.start_ps = pauses->items[i].end_ps;
        piece.end_ps = MIN(piece.end_ps, i + 1 < pauses->count ? pauses->items[i + 1].start_ps : INT64_MAX);
        if (piece.end_ps > piece.start_ps)
            VEC_PUSH(pool, out->resumed, piece);
    }
}

static int compare_pieces(const void *a, const void *b)
{
    const struct event *x = a, *y = b;
    return x->start_ps != y->start_ps ? COMPARE(x->start_ps, y->start_ps)
                                      : COMPARE(x->ref.track->number, y->ref.track->number);
}

static void *find_operator_pauses(struct pool *pool, const void *context)
{
    const struct host *host = context;
    struct operator_pauses *out = NEW(pool, struct operator_pauses);
    out->by_track = NEW_ARRAY(pool, struct thread_pauses, host->tracks.count);
    VEC_EACH (each, host->tracks) {
        const struct track *track = *each;
        if (track->role == ROLE_THREAD && track->stats.traits & KIND_BIT(KIND_OPERATOR) && thread_has_pauses(track)) {
            out->by_track[track->number] = find_thread_pauses(pool, track);
            add_resumed(pool, out, track);
        }
    }
    VEC_SORT(out->resumed, compare_pieces);
    return out;
}

const struct operator_pauses *host_operator_pauses(const struct host *host)
{
    return host_memoize(host, find_operator_pauses);
}
