#include "processing/analysis/timeline/excerpt.h"

#include <math.h>

#include "processing/analysis/timeline/ids.h"
#include "processing/analysis/timeline/tile.h"
#include "processing/model/cursor.h"

enum { MOST_LANES = 8000, MOST_LANES_OF_TRACK = 512, FINEST_BUCKET_BITS = 26 };

static bool shares_bucket(const struct excerpt *excerpt, const struct excerpt_row *a, const struct excerpt_row *b)
{
    return excerpt->bucket_ps && (uint64_t)(a->start_ps ^ b->start_ps) < (uint64_t)excerpt->bucket_ps;
}

static void merge_rows(struct excerpt_row *row, const struct excerpt_row *later)
{
    struct excerpt_row merged = later->duration_ps > row->duration_ps ? *later : *row;
    merged.others_ps = row->others_ps + later->others_ps + MIN(row->duration_ps, later->duration_ps);
    merged.count = row->count + later->count;
    merged.least = fmin(row->least, later->least);
    merged.greatest = fmax(row->greatest, later->greatest);
    merged.last = later->last;
    *row = merged;
}

static void merge_lane(struct excerpt *excerpt, excerpt_lane *lane)
{
    size_t kept = 0;
    VEC_EACH (row, *lane)
        if (kept && shares_bucket(excerpt, &lane->items[kept - 1], row))
            merge_rows(&lane->items[kept - 1], row);
        else
            lane->items[kept++] = *row;
    excerpt->row_count -= lane->count - kept;
    lane->count = kept;
}

bool excerpt_shrink(struct excerpt *excerpt, size_t most_rows)
{
    int64_t length_ps = excerpt->range.end_ps - excerpt->range.start_ps;
    while (excerpt->row_count > most_rows) {
        if (excerpt->bucket_ps > length_ps)
            return false;
        excerpt->bucket_ps = MAX(1, 2 * excerpt->bucket_ps);
        if (excerpt->bucket_ps < length_ps >> FINEST_BUCKET_BITS)
            continue;
        VEC_EACH (track, excerpt->tracks)
            VEC_EACH (lane, track->lanes)
                merge_lane(excerpt, lane);
    }
    return true;
}

static void add_row(struct excerpt *excerpt, size_t lane_number, struct excerpt_row row)
{
    struct excerpt_track *track = &VEC_LAST(excerpt->tracks);
    while (track->lanes.count <= lane_number && track->lanes.count < MOST_LANES_OF_TRACK &&
           excerpt->lane_count < MOST_LANES) {
        VEC_PUSH(excerpt->pool, track->lanes, (excerpt_lane){0});
        excerpt->lane_count++;
    }
    if (lane_number >= track->lanes.count) {
        excerpt->omitted_count++;
        return;
    }
    excerpt_lane *lane = &track->lanes.items[lane_number];
    if (lane->count && shares_bucket(excerpt, &VEC_LAST(*lane), &row)) {
        merge_rows(&VEC_LAST(*lane), &row);
        return;
    }
    VEC_PUSH(excerpt->pool, *lane, row);
    if (++excerpt->row_count > excerpt->most_rows)
        excerpt_shrink(excerpt, excerpt->most_rows);
}

static uint32_t name_number(struct excerpt *excerpt, struct pool *scratch, const struct label *label)
{
    uint64_t key = hash_bytes(label->name, strnlen(label->name, TILE_NAME_BYTES + 1), label->traits);
    size_t number = map_number(excerpt->pool, &excerpt->name_numbers, key);
    if (number == excerpt->names.count) {
        const char *text = text_copy(excerpt->pool, str_of(text_shorten(scratch, label->name, TILE_NAME_BYTES)));
        VEC_PUSH(excerpt->pool, excerpt->names, (struct excerpt_name){text, label->kind, label->activity});
    }
    return (uint32_t)number;
}

static void add_events(struct excerpt *excerpt, struct pool *scratch, struct session_track where)
{
    struct map names_by_label = {0};
    EACH_EVENT (event, events_touching(where.track, member_host_interval(where.member, excerpt->range), ANY_TRAITS)) {
        struct map_slot *name = map_claim(scratch, &names_by_label, event_label_id(event));
        if (!name->value)
            name->value = 1 + (uint64_t)name_number(excerpt, scratch, event.label);
        add_row(excerpt, event_lane(event.ref),
                (struct excerpt_row){.start_ps = member_session_ps(where.member, event.start_ps),
                                     .duration_ps = event_duration(event),
                                     .index = event.ref.index,
                                     .name = (uint32_t)(name->value - 1),
                                     .count = 1});
    }
}

static void add_samples(struct excerpt *excerpt, struct session_track where)
{
    struct event_cursor samples =
        events_starting_in(where.track, member_host_interval(where.member, excerpt->range), ANY_TRAITS);
    if (samples.next > 0)
        VEC_LAST(excerpt->tracks).value_before = counter_point_at(where.track, samples.next - 1).value;
    for (size_t at = samples.next; at < samples.end; at++) {
        struct counter_point point = counter_point_at(where.track, at);
        add_row(excerpt, 0,
                (struct excerpt_row){.start_ps = member_session_ps(where.member, point.time_ps),
                                     .count = 1,
                                     .least = point.value,
                                     .greatest = point.value,
                                     .last = point.value});
    }
}

void excerpt_add_track(struct excerpt *excerpt, struct pool *scratch, struct session_track where)
{
    bool is_counter = where.track->role == ROLE_COUNTER;
    VEC_PUSH(excerpt->pool, excerpt->tracks, (struct excerpt_track){.is_counter = is_counter, .value_before = NAN});
    if (is_counter)
        add_samples(excerpt, where);
    else
        add_events(excerpt, scratch, where);
    struct excerpt_track *track = &VEC_LAST(excerpt->tracks);
    if (track->lanes.count || (!isnan(track->value_before) && excerpt->tracks.count <= MOST_LANES))
        track->id = track_id(excerpt->pool, where.member, where.track);
    else
        excerpt->tracks.count--;
}
