#include "processing/derive/attribution/launch_index.h"

#include "processing/base/sort.h"

static bool tag_precedes(const void *tags, uint32_t a, uint32_t b)
{
    return ((const int64_t *)tags)[a] < ((const int64_t *)tags)[b];
}

/* `order` lists the launches by tag, and those of one tag as they were found. Returns whether any launch was removed.
 */
static bool remove_repeats(struct attribution_builder *builder, const uint32_t *order)
{
    struct attribution *out = builder->out;
    const int64_t *tags = builder->launch_tags.items;
    size_t count = out->launches.count, kept = 0;
    bool has_repeats = false;
    for (size_t i = 1; i < count; i++)
        if (tags[order[i]] == tags[order[i - 1]]) {
            out->launches.items[order[i]].event.track = NULL;
            has_repeats = true;
        }
    for (size_t i = 0; has_repeats && i < count; i++)
        if (out->launches.items[i].event.track) {
            builder->launch_tags.items[kept] = tags[i];
            out->launches.items[kept++] = out->launches.items[i];
            out->launches.count = kept;
        }
    return has_repeats;
}

static void sort_launches(struct attribution_builder *builder)
{
    struct attribution *out = builder->out;
    uint32_t *order = sorted_order(builder->pool, out->launches.count, tag_precedes, builder->launch_tags.items);
    if (remove_repeats(builder, order)) {
        pool_release(builder->pool, order);
        order = sorted_order(builder->pool, out->launches.count, tag_precedes, builder->launch_tags.items);
    }
    int64_t *tags = NEW_ARRAY(builder->pool, int64_t, out->launches.count);
    for (size_t i = 0; i < out->launches.count; i++)
        tags[i] = builder->launch_tags.items[order[i]];
    out->launches_by_tag = order;
    out->launch_tags = tags;
}

/* Returns how many of the sorted `tags` are below `tag`. The cost is the logarithm of the distance from `guess`. */
static size_t count_below(const int64_t *tags, size_t count, int64_t tag, size_t guess)
{
    size_t low = guess, high = guess;
    for (size_t step = 1; high < count && tags[high] < tag; step *= 2) {
        low = high + 1;
        high = MIN(high + step, count);
    }
    for (size_t step = 1; low > 0 && tags[low - 1] >= tag; step *= 2) {
        high = low - 1;
        low -= MIN(step, low);
    }
    return low + lower_bound(tags + low, high - low, tag);
}

static void join_stream(struct attribution_builder *builder, const struct track *stream)
{
    struct attribution *out = builder->out;
    uint32_t *launch_of = out->launch_of[stream->number] = NEW_ARRAY(builder->pool, uint32_t, stream->count);
    size_t at = 0;
    EACH_EVENT (event, events_of(stream, ANY_TRAITS)) {
        int64_t tag = (int64_t)event_tag(event);
        if (!tag)
            continue;
        at = count_below(out->launch_tags, out->launches.count, tag, at);
        if (at == out->launches.count || out->launch_tags[at] != tag)
            continue;
        launch_of[event.ref.index] = out->launches_by_tag[at] + 1;
        out->launches.items[out->launches_by_tag[at]].has_work = true;
    }
}

void index_launches(struct attribution_builder *builder)
{
    struct attribution *out = builder->out;
    out->launch_of = NEW_ARRAY(builder->pool, uint32_t *, builder->host->tracks.count);
    if (out->launches.count == 0)
        return;
    sort_launches(builder);
    VEC_EACH (track, builder->host->tracks)
        if ((*track)->role == ROLE_STREAM && track_has_tags(*track))
            join_stream(builder, *track);
}
