#include "processing/derive/steps/marks.h"

#include "processing/base/sort.h"

const char *step_marker_name(struct pool *pool, const struct label *label)
{
    const char *number = label->facts[FACT_STEP];
    return *number && !strpbrk(label->name, "0123456789") ? text_format(pool, "%s %s", label->name, number)
                                                          : label->name;
}

uint64_t step_marker_key(struct pool *scratch, struct map *seen, const char *name)
{
    uint64_t hash = hash_text(name, 0);
    return hash_pair(hash, map_claim(scratch, seen, hash)->value++);
}

bool step_is_plausible(const struct host *host, struct interval window)
{
    return window.start_ps >= host->dense_first_ps && window.end_ps <= host->dense_last_ps;
}

int step_marks_compare(const void *a, const void *b)
{
    const struct step_mark *x = a, *y = b;
    return x->window.start_ps != y->window.start_ps ? COMPARE(x->window.start_ps, y->window.start_ps)
                                                    : COMPARE(x->key, y->key);
}

const char *step_mark_name(struct pool *pool, const struct step_marks *marks, size_t number)
{
    return marks->all.items[number].name ? marks->all.items[number].name : text_format(pool, "Step %zu", number + 1);
}

ptrdiff_t step_marks_find(const struct step_marks *marks, int64_t time_ps)
{
    return VEC_FIND_INTERVAL(marks->all, time_ps);
}

ptrdiff_t step_marks_find_marker(struct pool *pool, const struct step_marks *marks, struct event event)
{
    const char *name = step_marker_name(pool, event.label);
    int64_t middle_ps = event.start_ps + event_duration(event) / 2;
    bool is_on_thread = event.ref.track->role == ROLE_THREAD;
    bool names_iteration =
        marks->are_iterations && event.label->traits & SERVING_BIT && !(event.label->traits & DEVICE_WORK_BITS);
    for (size_t i = 0; i < marks->all.count; i++) {
        struct interval span = is_on_thread && marks->turns ? marks->turns[i] : marks->all.items[i].window;
        if (interval_touches(span, middle_ps, middle_ps) &&
            (names_iteration || text_is(step_mark_name(pool, marks, i), name)))
            return (ptrdiff_t)i;
    }
    return -1;
}
