/* test_lanes.c - lanes and their summaries, against a plain scan. */
#include <math.h>

#include "processing/model/cursor.h"
#include "processing/model/tiles/counter_index.h"
#include "processing/model/tiles/tile_query.h"
#include "processing/model/track_builder.h"
#include "tests/unit/host_from_text.h"

/* One line for each lane, with the names of its events. */
static const char *lanes_of(const char *events)
{
    const struct track *track = track_named(host_from_text(events), "main");
    struct buffer text = {.pool = test_pool};
    for (size_t lane = 0; lane < track_lanes(track)->count; lane++)
        EACH_EVENT (event, events_of(track, ANY_TRAITS))
            if (event_lane(event.ref) == lane)
                buffer_add_format(&text, "%s%c", event.label->name,
                                  event_lane_neighbour(event.ref, 1).track ? ' ' : '\n');
    return buffer_text(&text);
}

GUARDED_TEST(nested_events_lie_below_their_parents)
{
    ck_assert_str_eq(lanes_of("step 0 100\n"
                              "matmul 10 40\n"
                              "gemm 20 30\n"
                              "add 40 60\n"
                              "next 100 120\n"),
                     "step next\n"
                     "matmul add\n"
                     "gemm\n");
}

GUARDED_TEST(an_event_that_outlives_its_parent_takes_a_free_lane)
{
    ck_assert_str_eq(lanes_of("step 0 100\n"
                              "matmul 10 60\n"
                              "copy 40 120\n"),
                     "step\n"
                     "matmul\n"
                     "copy\n");
}

GUARDED_TEST(a_bucket_counts_what_starts_in_it_and_the_time_that_is_covered)
{
    const struct track *track = track_named(host_from_text("a 0 2\n"
                                                           "b 4 13\n"
                                                           "c 15 16\n"),
                                            "main");
    struct tile_grid grid;
    tile_grid_init(&grid, 10 * TILE_BUCKETS - 1, 0, 0); /* buckets of 10 ps */
    struct bucket_list list = {.pool = test_pool};
    track_summarise(track, (struct track_query){.grid = &grid, .end_lane = SIZE_MAX}, &list);

    ck_assert_uint_eq(list.buckets.count, 2);
    const struct bucket *buckets = list.buckets.items;
    ck_assert_uint_eq(buckets[0].count, 2);
    ck_assert_str_eq(track_label(track, buckets[0].longest)->name, "b");
    ck_assert_int_eq(buckets[0].busy_ps, 2 + 6);
    ck_assert_uint_eq(buckets[1].count, 1);
    ck_assert_int_eq(buckets[1].busy_ps, 3 + 1);
}

static struct track *new_track(enum role role, size_t count)
{
    struct host *host = host_new(pool_new(test_pool), NULL);
    struct track *track = host_add_track(host, host_add_process(host, str_of("process")), str_of("track"), role);
    label_intern(host->labels, &(struct label_draft){.name = str_of("even")});
    label_intern(host->labels, &(struct label_draft){.name = str_of("odd")});
    track_allocate(track, count, 0);
    return track;
}

static bool contains(const struct track *track, size_t outer, size_t inner)
{
    return outer < inner && track_end(track, inner) <= track_end(track, outer) &&
           track->columns.starts[inner] < track_end(track, outer);
}

static void check_placement(const struct track *track, uint32_t index)
{
    struct event_ref event = {track, index}, parent = event_parent(event), before = event_lane_neighbour(event, -1);
    EXPECT(event_lane(event) < track_lanes(track)->count, "%u is in no lane", index);
    EXPECT(!before.track || track_end(track, before.index) <= track_start(track, index), "%u overlaps", index);
    EXPECT(!before.track || event_lane_neighbour(before, 1).index == index, "%u has the wrong neighbour", index);
    EXPECT(!parent.track || contains(track, parent.index, index), "%u is not inside its parent", index);
    for (uint32_t outer = 0; outer < index; outer++) {
        if (!contains(track, outer, index))
            continue;
        EXPECT(event_lane((struct event_ref){track, outer}) < event_lane(event), "%u is above %u", index, outer);
        EXPECT(parent.track && parent.index >= outer, "%u has the wrong parent", index);
    }
}

static void check_lanes(void *context)
{
    unsigned seed = *(const int *)context;
    struct dice dice = {.seed = seed};
    unsigned bits = 4 + seed % 10;
    struct track *track = new_track(ROLE_THREAD, 1 + dice_below(&dice, 400));
    static bool is_busy[1 << 14];
    memset(is_busy, 0, sizeof is_busy);
    int64_t busy_ps = 0;
    for (size_t i = 0; i < track->count; i++) {
        int64_t start_ps = (int64_t)dice_below(&dice, 1U << bits);
        track_set_span(track, i, 0, start_ps, (int64_t)dice_any_size(&dice, bits - 2));
        for (int64_t time = track->columns.starts[i]; time < track_end(track, i); time++) {
            busy_ps += !is_busy[time];
            is_busy[time] = true;
        }
    }
    track_finish(track);

    ck_assert_int_eq(track_lanes(track)->busy_ps, busy_ps);
    for (uint32_t i = 0; i < track->count; i++)
        check_placement(track, i);
}

START_TEST(every_event_has_a_lane_below_those_that_contain_it)
{
    struct error err;
    EXPECT(guard_run(check_lanes, &_i, &err), "%s", err.message);
}
END_TEST

enum track_shape { SHAPE_FLAT, SHAPE_NESTED, SHAPE_VERY_DEEP, SHAPE_COUNTER, SHAPE_COUNT };

/* Makes events in bursts and pauses of every size, so that buckets begin and end anywhere in the index. */
static struct track *bursts(struct dice *dice, enum track_shape shape)
{
    struct track *track = new_track(shape == SHAPE_COUNTER ? ROLE_COUNTER : ROLE_THREAD, 30000);
    int64_t time_ps = 0;
    for (size_t i = 0; i < track->count; i++) {
        int64_t duration_ps = 1 + (int64_t)dice_any_size(dice, dice_below(dice, 1000) ? 3 : 12);
        if (shape == SHAPE_VERY_DEEP && i >= 5000 && i < 6500)
            duration_ps = (int64_t)1 << 24;
        if (shape == SHAPE_COUNTER)
            track_set_sample(track, i, time_ps, (double)dice_any_size(dice, 40) - (double)dice_any_size(dice, 40));
        else
            track_set_span(track, i, (uint32_t)dice_below(dice, 2), time_ps, duration_ps);
        time_ps += shape == SHAPE_FLAT ? duration_ps : 0;
        time_ps += (int64_t)dice_any_size(dice, dice_below(dice, 2000) ? 2 : 22);
    }
    ck_assert_ptr_nonnull(track_finish(track));
    return track;
}

/* The slow, obvious answer for one lane. `buckets[0]` is for a span that began before the tile. */
static void scan_lane(const struct track *track, const uint32_t *lane_of, uint32_t lane, struct track_query query,
                      struct bucket *buckets)
{
    const int64_t *edges = query.grid->edges;
    for (uint32_t i = 0; i < track->count; i++) {
        if (lane_of[i] != lane || (query.wanted && !query.wanted[track_label(track, i)->id]))
            continue;
        int64_t start_ps = track_start(track, i) + query.offset_ps, end_ps = start_ps + track_duration(track, i);
        if (end_ps <= edges[0] || start_ps >= edges[TILE_BUCKETS])
            continue;
        size_t first = lower_bound(edges, TILE_BUCKETS, start_ps + 1);
        buckets[first].count++;
        if (end_ps - start_ps > buckets[first].longest_ps) {
            buckets[first].longest_ps = end_ps - start_ps;
            buckets[first].longest = i;
        }
        for (size_t b = MAX(first, 1); b <= TILE_BUCKETS && edges[b - 1] < end_ps; b++)
            buckets[b].busy_ps += interval_overlap((struct interval){edges[b - 1], edges[b]}, start_ps, end_ps);
    }
}

static void check_lane(const struct track *track, const uint32_t *lane_of, uint32_t lane, struct track_query query,
                       const struct bucket_list *list)
{
    static struct bucket scan[1 + TILE_BUCKETS];
    memset(scan, 0, sizeof scan);
    scan_lane(track, lane_of, lane, query, scan);
    uint32_t at = list->lanes.items[lane - query.first_lane].first;
    for (size_t b = 0; b <= TILE_BUCKETS; b++) {
        if (scan[b].count == 0)
            continue;
        EXPECT(at, "lane %u lacks bucket %zu", lane, b);
        const struct bucket *found = &list->buckets.items[at - 1];
        int64_t shown_ps = b ? track_start(track, found->longest) : track_end(track, found->longest);
        EXPECT(found->count == (b ? scan[b].count : 0) && found->busy_ps == scan[b].busy_ps &&
                   found->longest == scan[b].longest && found->longest_ps == scan[b].longest_ps &&
                   found->position == tile_position(query.grid, shown_ps + query.offset_ps) &&
                   found->longest_label == track_label(track, found->longest)->id,
               "bucket %zu of lane %u", b, lane);
        at = found->next;
    }
    EXPECT(!at, "lane %u has a bucket too many", lane);
}

static void check_tiles(struct dice *dice, const struct track *track, const bool *wanted)
{
    uint32_t *lane_of = NEW_ARRAY(test_pool, uint32_t, track->count);
    for (uint32_t i = 0; i < track->count; i++)
        lane_of[i] = event_lane((struct event_ref){track, i});
    struct bucket_list list = {.pool = test_pool};
    int64_t offset_ps = (int64_t)dice_any_size(dice, 20), duration_ps = track->stats.last_ps + offset_ps;
    for (unsigned level = 0; track->count && level < 18; level++) {
        struct tile_grid grid;
        wide_t time_ps = track_start(track, dice_below(dice, track->count)) + offset_ps;
        tile_grid_init(&grid, duration_ps, level, (uint64_t)((time_ps << level) / (duration_ps + 1)));
        EXPECT(grid.edges[0] <= time_ps && time_ps < grid.edges[TILE_BUCKETS], "the edges at level %u", level);
        uint32_t first_lane = level % 2 ? (uint32_t)dice_below(dice, track_lanes(track)->count) : 0;
        struct track_query query = {&grid, offset_ps, first_lane, first_lane + 3, wanted};
        track_summarise(track, query, &list);
        ck_assert_uint_eq(list.lanes.count, MIN(3, track_lanes(track)->count - first_lane));
        for (uint32_t lane = first_lane; lane < first_lane + list.lanes.count; lane++)
            check_lane(track, lane_of, lane, query, &list);
    }
}

static void check_extremes(struct dice *dice, const struct track *counter)
{
    for (int i = 0; i < 100; i++) {
        size_t from = dice_below(dice, counter->count);
        size_t to = from + 1 + dice_any_size(dice, 15) % (counter->count - from);
        struct value_range scan = {INFINITY, -INFINITY};
        for (size_t at = from; at < to; at++) {
            scan.least = MIN(scan.least, counter_point_at(counter, at).value);
            scan.greatest = MAX(scan.greatest, counter_point_at(counter, at).value);
        }
        struct value_range found = counter_extremes(counter, (struct sample_range){from, to});
        EXPECT(found.least == scan.least && found.greatest == scan.greatest, "samples %zu to %zu", from, to);
    }
}

static void check_touching(struct dice *dice, const struct track *track)
{
    for (int i = 0; track->count && i < 20; i++) {
        int64_t start_ps = track_end(track, dice_below(dice, track->count)) - (int64_t)dice_below(dice, 2);
        struct interval window = {start_ps, start_ps + (int64_t)dice_any_size(dice, 12)};
        struct event_cursor cursor = events_touching(track, window, ANY_TRAITS);
        struct event found;
        EACH_EVENT (event, events_of(track, ANY_TRAITS))
            if (interval_touches(window, event.start_ps, event.end_ps))
                EXPECT(event_cursor_next(&cursor, &found) && found.ref.index == event.ref.index, "%u is missed",
                       event.ref.index);
        ck_assert(!event_cursor_next(&cursor, &found));
    }
}

static void check_summaries(void *context)
{
    unsigned seed = *(const int *)context;
    struct dice dice = {.seed = seed};
    enum track_shape shape = seed % SHAPE_COUNT;
    const struct track *track = bursts(&dice, shape);
    if (shape == SHAPE_COUNTER) {
        check_extremes(&dice, track);
        return;
    }
    static const bool only_odd[] = {false, true};
    check_tiles(&dice, track, seed % 3 == 1 ? only_odd : NULL);
    check_touching(&dice, track);
    int64_t busy_ps = 0, covered_ps = 0;
    EACH_EVENT (event, events_of(track, ANY_TRAITS)) {
        busy_ps += MAX(event.end_ps - MAX(event.start_ps, covered_ps), 0);
        covered_ps = MAX(covered_ps, event.end_ps);
    }
    ck_assert_int_eq(track_lanes(track)->busy_ps, busy_ps);
}

START_TEST(summaries_equal_a_scan)
{
    struct error err;
    EXPECT(guard_run(check_summaries, &_i, &err), "%s", err.message);
}
END_TEST

GUARDED_TEST(a_dense_track_has_runs_that_end_at_the_edges_of_coarse_buckets)
{
    struct dice dice = {0};
    struct track *track = new_track(ROLE_THREAD, 300000);
    uint32_t *lane_of = NEW_ARRAY(test_pool, uint32_t, track->count);
    for (size_t i = 0; i < track->count; i++) {
        bool is_parent = (i / 3000 % 2 && i % 3 == 0);
        track_set_span(track, i, i % 2, 1000 * (int64_t)i, is_parent ? 2999 : (int64_t)dice_below(&dice, 999));
        lane_of[i] = i / 3000 % 2 && !is_parent;
    }
    track_finish(track);
    track->host_first_ps = -12345;
    track->host_last_ps = track->stats.last_ps + 678;
    struct tile_grid grid;
    struct bucket_list list = {.pool = test_pool};
    struct track_query query = {&grid, -track->host_first_ps, 0, 2, NULL};
    for (unsigned level = 0; level < 5; level++) {
        tile_grid_init(&grid, track->host_last_ps - track->host_first_ps, level, level / 2);
        track_summarise(track, query, &list);
        check_lane(track, lane_of, 0, query, &list);
        check_lane(track, lane_of, 1, query, &list);
        VEC_EACH (run, track_lanes(track)->levels[0]) {
            int64_t first_ps = run->first_start_ps + query.offset_ps, last_ps = run->last_start_ps + query.offset_ps;
            EXPECT(level > 3 || lower_bound(grid.edges, TILE_BUCKETS + 1, first_ps + 1) ==
                                    lower_bound(grid.edges, TILE_BUCKETS + 1, last_ps + 1),
                   "the run from %u crosses an edge of level %u", (unsigned)run->first, level);
        }
    }
}

/* One lane with 200 events in each of 8,192 parts can afford parts a quarter as long. */
GUARDED_TEST(a_denser_track_gets_a_finer_grid)
{
    struct track *track = new_track(ROLE_THREAD, (size_t)200 << 13);
    for (size_t i = 0; i < track->count; i++)
        track_set_span(track, i, 0, 1000 * (int64_t)i, 500);
    track_finish(track);
    track->host_last_ps = track->stats.last_ps;
    struct tile_grid grid;
    tile_grid_init(&grid, track->host_last_ps, 5, 20);
    size_t seen = 0;
    VEC_EACH (run, track_lanes(track)->levels[0]) {
        if (run->first_start_ps < grid.edges[0] || run->first_start_ps >= grid.edges[TILE_BUCKETS])
            continue;
        EXPECT(run->total_count == 1 && run->last_start_ps < grid.edges[tile_bucket_of(&grid, run->first_start_ps) + 1],
               "the run from %u", (unsigned)run->first);
        seen++;
    }
    ck_assert_uint_eq(seen, TILE_BUCKETS);
}

TEST_CASE("lanes", tests)
{
    tcase_add_test(tests, a_denser_track_gets_a_finer_grid);
    tcase_add_test(tests, nested_events_lie_below_their_parents);
    tcase_add_test(tests, an_event_that_outlives_its_parent_takes_a_free_lane);
    tcase_add_test(tests, a_bucket_counts_what_starts_in_it_and_the_time_that_is_covered);
    tcase_add_test(tests, a_dense_track_has_runs_that_end_at_the_edges_of_coarse_buckets);
    tcase_add_loop_test(tests, every_event_has_a_lane_below_those_that_contain_it, 0, 40);
    tcase_add_loop_test(tests, summaries_equal_a_scan, 0, 12);
}
