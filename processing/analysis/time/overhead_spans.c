#include "processing/analysis/time/overhead_spans.h"

#include "processing/semantics/host/overhead_names.h"

enum { CACHED_LABELS = 1024 };

struct overhead_label_cache {
    const struct label *label;
    enum overhead_event event;
};

static void add_thread(struct pool *pool, struct overhead_spans *spans, const struct track *thread,
                       struct overhead_label_cache *cache)
{
    struct overhead_span capture = {.kind = OVERHEAD_GRAPH_CAPTURE};
    EACH_EVENT (event, events_of(thread, ANY_TRAITS)) {
        struct overhead_label_cache *cached = &cache[event_label_id(event) % CACHED_LABELS];
        if (cached->label != event.label)
            *cached = (struct overhead_label_cache){event.label,
                                                    overhead_event_from_name(event.label->category, event.label->name)};
        struct overhead_span span = {event_interval(event), event.ref, OVERHEAD_GRAPH_CAPTURE};
        switch (cached->event) {
        case OVERHEAD_EVENT_NONE:
            continue;
        case OVERHEAD_EVENT_GRAPHS_DISABLED:
            spans->has_graphs_disabled = true;
            continue;
        case OVERHEAD_EVENT_CAPTURE_BEGIN:
            capture = capture.event.track ? capture : span;
            continue;
        case OVERHEAD_EVENT_CAPTURE_END:
            if (capture.event.track)
                span = (struct overhead_span){{capture.window.start_ps, event.end_ps}, capture.event, capture.kind};
            capture.event.track = NULL;
            break;
        case OVERHEAD_EVENT_GRAPH_INSTANTIATE:
            break;
        case OVERHEAD_EVENT_PROFILER:
            span.kind = OVERHEAD_PROFILER;
            break;
        case OVERHEAD_EVENT_CODE_LOAD:
            span.kind = OVERHEAD_CODE_LOAD;
            break;
        }
        VEC_PUSH(pool, spans->all, span);
    }
}

static int compare_spans(const void *a, const void *b)
{
    const struct overhead_span *x = a, *y = b;
    if (x->window.start_ps != y->window.start_ps)
        return COMPARE(x->window.start_ps, y->window.start_ps);
    if (x->event.track != y->event.track)
        return COMPARE(x->event.track->number, y->event.track->number);
    return COMPARE(x->event.index, y->event.index);
}

static void *find_overhead_spans(struct pool *pool, const void *context)
{
    const struct host *host = context;
    struct overhead_spans *spans = NEW(pool, struct overhead_spans);
    bool has_streams = false;
    VEC_EACH (track, host->tracks)
        has_streams |= (*track)->role == ROLE_STREAM;
    struct overhead_label_cache cache[CACHED_LABELS] = {0};
    VEC_EACH (track, host->tracks)
        if (has_streams && (*track)->role == ROLE_THREAD)
            add_thread(pool, spans, *track, cache);
    VEC_SORT(spans->all, compare_spans);
    size_t kept = 0;
    VEC_EACH (span, spans->all) {
        if (kept)
            span->window.start_ps = MAX(span->window.start_ps, spans->all.items[kept - 1].window.end_ps);
        if (span->window.end_ps > span->window.start_ps)
            spans->all.items[kept++] = *span;
    }
    spans->all.count = kept;
    return spans;
}

const struct overhead_spans *host_overhead_spans(const struct host *host)
{
    return host_memoize(host, find_overhead_spans);
}

static size_t count_ended_by(const struct overhead_spans *spans, int64_t time_ps)
{
    size_t low = 0;
    for (size_t high = spans->all.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (spans->all.items[middle].window.end_ps <= time_ps)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct overhead_span *overhead_spans_explain(const struct overhead_spans *spans, struct interval gap)
{
    int64_t total_ps[OVERHEAD_KIND_COUNT] = {0}, longest_ps[OVERHEAD_KIND_COUNT] = {0};
    const struct overhead_span *longest[OVERHEAD_KIND_COUNT] = {0};
    enum overhead_kind top = OVERHEAD_PROFILER;
    for (size_t i = count_ended_by(spans, gap.start_ps);
         i < spans->all.count && spans->all.items[i].window.start_ps < gap.end_ps; i++) {
        const struct overhead_span *span = &spans->all.items[i];
        int64_t overlap_ps = interval_overlap(span->window, gap.start_ps, gap.end_ps);
        total_ps[span->kind] += overlap_ps;
        if (overlap_ps > longest_ps[span->kind]) {
            longest_ps[span->kind] = overlap_ps;
            longest[span->kind] = span;
        }
        top = total_ps[span->kind] > total_ps[top] ? span->kind : top;
    }
    return total_ps[top] >= interval_length(gap) / 4 ? longest[top] : NULL;
}

interval_list overhead_spans_within(struct pool *pool, const struct overhead_spans *spans, enum overhead_kind kind,
                                    interval_list gaps)
{
    interval_list windows = {0};
    VEC_EACH (span, spans->all)
        if (span->kind == kind)
            VEC_PUSH(pool, windows, span->window);
    return windows.count ? intervals_intersect(pool, gaps, windows) : windows;
}
