/* test_lanes.c - lanes and their summaries, against a plain scan. */
#include "processing/model/tile_query.h"
#include "processing/model/track_builder.h"
#include "tests/unit/host_from_text.h"

/* One line for each lane, with the names of its events. */
static const char *lanes_of(const char *events)
{
    const struct track *track = track_named(host_from_text(events), "main");
    const struct lanes *lanes = track_lanes(track);
    struct buffer text = {.pool = test_pool};
    for (const struct lane *lane = lanes->items; lane < lanes->items + lanes->count; lane++)
        for (size_t at = 0; at < lane->count; at++)
            buffer_add_format(&text, "%s%c", track_label(track, lane_member(lane, at))->name,
                              at + 1 < lane->count ? ' ' : '\n');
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
    static struct bucket_list list;
    lane_summarise(track, track_lanes(track)->items, &grid, 0, NULL, &list);

    ck_assert_uint_eq(list.count, 2);
    ck_assert_uint_eq(list.items[0].count, 2);
    ck_assert_str_eq(track_label(track, list.items[0].sum.longest)->name, "b");
    ck_assert_int_eq(list.items[0].sum.busy_ps, 2 + 6);
    ck_assert_uint_eq(list.items[1].count, 1);
    ck_assert_int_eq(list.items[1].sum.busy_ps, 3 + 1);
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
    struct event_ref event = {track, index}, parent = lanes_parent(event);
    struct lane_position position = lanes_locate(event);
    EXPECT(lane_member(&track_lanes(track)->items[position.lane], position.at) == index, "%u is misplaced", index);
    EXPECT(!parent.track || contains(track, parent.index, index), "%u is not inside its parent", index);
    for (uint32_t outer = 0; outer < index; outer++) {
        if (!contains(track, outer, index))
            continue;
        EXPECT(lanes_locate((struct event_ref){track, outer}).lane < position.lane, "%u is above %u", index, outer);
        EXPECT(parent.track && !contains(track, parent.index, outer), "%u has the wrong parent", index);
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

    const struct lanes *lanes = track_lanes(track);
    size_t placed = 0;
    for (const struct lane *lane = lanes->items; lane < lanes->items + lanes->count; lane++) {
        placed += lane->count;
        for (size_t at = 1; at < lane->count; at++)
            EXPECT(track_end(track, lane_member(lane, at - 1)) <= track->columns.starts[lane_member(lane, at)],
                   "overlap");
    }
    ck_assert_uint_eq(placed, track->count);
    ck_assert_int_eq(lanes->busy_ps, busy_ps);
    for (uint32_t i = 0; i < track->count; i++)
        check_placement(track, i);
}

START_TEST(every_event_has_a_lane_below_those_that_contain_it)
{
    struct error err;
    EXPECT(guard_run(check_lanes, &_i, &err), "%s", err.message);
}
END_TEST

/* Makes events that never overlap, in bursts and pauses of every size, so that buckets begin and end anywhere in the
 * index. */
static struct track *bursts(struct dice *dice, enum role role, int64_t *end_ps)
{
    struct track *track = new_track(role, 150000);
    *end_ps = 0;
    for (size_t i = 0; i < track->count; i++) {

        int64_t duration_ps = 1 + (int64_t)dice_any_size(dice, dice_below(dice, 1000) ? 3 : 12);
        if (role == ROLE_COUNTER) {
            track_set_sample(track, i, *end_ps, (double)dice_any_size(dice, 40) - (double)dice_any_size(dice, 40));
        } else {
            track_set_span(track, i, (uint32_t)dice_below(dice, 2), *end_ps, duration_ps);
        }
        *end_ps += duration_ps + (int64_t)dice_any_size(dice, dice_below(dice, 8000) ? 1 : 32);
    }
    track_finish(track);
    return track;
}

static void scan_bucket(const struct track *track, int64_t start_ps, int64_t end_ps, const bool *wanted, uint32_t *next,
                        struct bucket *out)
{
    bool is_counter = track->role == ROLE_COUNTER;
    *out = (struct bucket){.sum = is_counter ? COUNTER_SUMMARY_EMPTY : SPAN_SUMMARY_EMPTY};
    for (uint32_t i = *next ? *next - 1 : 0; i < track->count && track->columns.starts[i] < end_ps; *next = ++i) {
        if (wanted && !wanted[track->columns.labels[i]])
            continue;
        if (!is_counter)
            out->sum.busy_ps += MAX(0, MIN(track_end(track, i), end_ps) - MAX(track->columns.starts[i], start_ps));
        if (track->columns.starts[i] < start_ps)
            continue;
        out->last = i;
        out->count++;
        if (is_counter) {
            summary_add_range(&out->sum, track->columns.values[i], track->columns.values[i]);
        } else if (track_duration(track, i) > out->sum.longest_ps) {
            out->sum.longest_ps = track_duration(track, i);
            out->sum.longest = i;
        }
    }
}

static void check_tile(const struct track *track, const struct tile_grid *grid, int64_t offset_ps, const bool *wanted)
{
    static struct bucket_list list;
    lane_summarise(track, track_lanes(track)->items, grid, offset_ps, wanted, &list);
    size_t found = 0;
    uint32_t next = 0;
    for (size_t b = 0; b < TILE_BUCKETS; b++) {
        struct bucket scan;
        scan_bucket(track, grid->edges[b] - offset_ps, grid->edges[b + 1] - offset_ps, wanted, &next, &scan);
        if (!scan.count)
            continue;
        const struct bucket *bucket = &list.items[found++];
        EXPECT(found <= list.count && bucket->count == scan.count, "the count of bucket %zu", b);
        if (track->role == ROLE_COUNTER)
            EXPECT(bucket->sum.least == scan.sum.least && bucket->sum.greatest == scan.sum.greatest &&
                       bucket->last == scan.last,
                   "the values of bucket %zu", b);
        else
            EXPECT(bucket->sum.longest == scan.sum.longest && bucket->sum.busy_ps == scan.sum.busy_ps,
                   "the spans of bucket %zu", b);
    }
    ck_assert_uint_eq(list.count, found);
}

static void check_summaries(void *context)
{
    unsigned seed = *(const int *)context;
    struct dice dice = {.seed = seed};
    int64_t end_ps, offset_ps = (int64_t)dice_any_size(&dice, 20);
    const struct track *track = bursts(&dice, seed % 3 == 2 ? ROLE_COUNTER : ROLE_STREAM, &end_ps);
    ck_assert_uint_eq(track_lanes(track)->count, 1);
    static const bool only_odd[] = {false, true};
    for (unsigned level = 0; level < 30; level++) {
        struct tile_grid grid;
        wide_t time_ps = track->columns.starts[dice_below(&dice, track->count)] + offset_ps;
        tile_grid_init(&grid, end_ps + offset_ps, level, (uint64_t)((time_ps << level) / (end_ps + offset_ps + 1)));
        EXPECT(grid.edges[0] <= time_ps && time_ps < grid.edges[TILE_BUCKETS], "the edges at level %u", level);
        check_tile(track, &grid, offset_ps, seed % 3 == 1 ? only_odd : NULL);
    }
}

START_TEST(summaries_equal_a_scan)
{
    struct error err;
    EXPECT(guard_run(check_summaries, &_i, &err), "%s", err.message);
}
END_TEST

TEST_CASE("lanes", tests)
{
    tcase_add_test(tests, nested_events_lie_below_their_parents);
    tcase_add_test(tests, an_event_that_outlives_its_parent_takes_a_free_lane);
    tcase_add_test(tests, a_bucket_counts_what_starts_in_it_and_the_time_that_is_covered);
    tcase_add_loop_test(tests, every_event_has_a_lane_below_those_that_contain_it, 0, 40);
    tcase_add_loop_test(tests, summaries_equal_a_scan, 0, 9);
}
