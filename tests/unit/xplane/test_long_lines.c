/* test_long_lines.c - the short cuts that the XSpace reader takes on long lines change no answer. */
#include <stdlib.h>

#include "processing/io/mapping.h"
#include "processing/model/allocations.h"
#include "processing/model/cursor.h"
#include "processing/model/tiles/tile_query.h"
#include "processing/read/load.h"
#include "processing/read/xplane/schema.h"
#include "tests/unit/host_from_text.h"
#include "tests/unit/xplane/wire_writer.h"

enum { TYPE_PLAIN = 1, TYPE_OTHER, TYPE_ALLOCATION, TYPE_UNNAMED };
enum { ID_DURATION = 1, ID_UNKNOWN, ID_PRODUCER, ID_IN_USE, ID_ALLOCATOR, ID_LONG_DURATION = 300 };

static void put_name(struct buffer *plane, unsigned tag, uint64_t id, const char *name)
{
    struct buffer entry = {.pool = test_pool};
    put_number(&entry, ENTRY_KEY, id);
    put_bytes(&entry, ENTRY_VALUE, nested(METADATA_NAME, str_of(name)));
    put_bytes(plane, tag, buffer_str(&entry));
}

static struct host *load_lines(const char *plane_name, const struct buffer *lines, size_t count, bool will_be_drawn)
{
    struct buffer plane = {.pool = test_pool};
    put_bytes(&plane, PLANE_NAME, str_of(plane_name));
    for (size_t i = 0; i < count; i++)
        put_bytes(&plane, PLANE_LINE, buffer_str(&lines[i]));
    put_name(&plane, PLANE_EVENT_METADATA, TYPE_PLAIN, "plain");
    put_name(&plane, PLANE_EVENT_METADATA, TYPE_OTHER, "other");
    put_name(&plane, PLANE_EVENT_METADATA, TYPE_ALLOCATION, "MemoryAllocation");
    put_name(&plane, PLANE_STAT_METADATA, ID_DURATION, "device_duration_ps");
    put_name(&plane, PLANE_STAT_METADATA, ID_LONG_DURATION, "device_duration_ps");
    put_name(&plane, PLANE_STAT_METADATA, ID_UNKNOWN, "unknown");
    put_name(&plane, PLANE_STAT_METADATA, ID_PRODUCER, "_p");
    put_name(&plane, PLANE_STAT_METADATA, ID_IN_USE, "bytes_allocated");
    put_name(&plane, PLANE_STAT_METADATA, ID_ALLOCATOR, "index_on_host");
    return load_host(test_pool, mapping_copy(test_pool, nested(SPACE_PLANE, buffer_str(&plane))),
                     (struct load_options){.will_be_drawn = will_be_drawn});
}

/* The buffers on the stack are large enough never to grow. */
static void put_stat(struct buffer *stats, uint64_t id, unsigned tag, uint64_t value)
{
    char room[64];
    struct buffer stat = {.data = room, .capacity = sizeof room};
    put_number(&stat, STAT_METADATA_ID, id);
    if (tag == STAT_STRING)
        put_bytes(&stat, tag, str_of(text_format(test_pool, "%d", (int)value)));
    else
        put_number(&stat, tag, value);
    put_bytes(stats, EVENT_STAT, buffer_str(&stat));
}

/* Takes the stats, if there are any, and empties their buffer. */
static void put_event(struct buffer *line, uint64_t type, struct interval span, struct buffer *stats)
{
    char room[512];
    struct buffer event = {.data = room, .capacity = sizeof room};
    put_number(&event, EVENT_METADATA_ID, type);
    put_number(&event, EVENT_OFFSET_PS, (uint64_t)span.start_ps);
    put_number(&event, EVENT_DURATION_PS, (uint64_t)interval_length(span));
    if (stats) {
        buffer_add(&event, buffer_str(stats));
        stats->size = 0;
    }
    put_bytes(line, LINE_EVENT, buffer_str(&event));
}

static struct interval span_at(size_t row, int64_t duration_ps)
{
    int64_t start_ps = ((int64_t)1 << 36) + (int64_t)row * 100000;
    return (struct interval){start_ps, start_ps + duration_ps};
}

enum { LINE_EVENTS = 12000 };

static const struct {
    const char *display_name;
    uint64_t timestamp_ns;
    enum role role;
} hidden_fields[] = {{"Renamed", 0, ROLE_NOTES}, {"XLA Ops", 0, ROLE_OPS}, {"Notes", 777, ROLE_NOTES}};

static void check_hidden_fields(void *context)
{
    int number = *(const int *)context;
    struct buffer line = {.pool = test_pool};
    put_bytes(&line, LINE_NAME, str_of("Notes"));
    for (size_t row = 0; row < LINE_EVENTS; row++) {
        put_event(&line, row == 10 ? TYPE_UNNAMED : TYPE_PLAIN, span_at(row, 500), NULL);
        if (row == LINE_EVENTS / 4) {
            put_bytes(&line, LINE_DISPLAY_NAME, str_of(hidden_fields[number].display_name));
            put_number(&line, LINE_TIMESTAMP_NS, hidden_fields[number].timestamp_ns);
        }
    }
    const struct host *host = load_lines("/device:TPU:0", &line, 1, true);
    const struct track *track = host->tracks.items[0];
    ck_assert_uint_eq(host->tracks.count, 1);
    ck_assert_uint_eq(host->processes.count, 1);
    ck_assert_uint_eq(host->diagnostics.by_code[DIAG_UNNAMED_EVENTS].count, 1);
    ck_assert_str_eq(track->name, hidden_fields[number].display_name);
    ck_assert_int_eq(track->role, hidden_fields[number].role);
    ck_assert_uint_eq(track->count, LINE_EVENTS);
    ck_assert_int_eq(event_at(track, 0).label->kind == KIND_OP, track->role == ROLE_OPS);
    wide_t line_ps = (wide_t)hidden_fields[number].timestamp_ns * 1000;
    EACH_EVENT (event, events_of(track, ANY_TRAITS))
        EXPECT(host->origin_ps + event.start_ps == line_ps + span_at(event.ref.index, 0).start_ps, "event %u",
               event.ref.index);
}

START_TEST(fields_among_the_events_count_for_the_whole_line)
{
    struct error err;
    EXPECT(guard_run(check_hidden_fields, &_i, &err), "%s", err.message);
}
END_TEST

static void check_same_tiles(const struct host *a, const struct host *b)
{
    struct tile_grid grid;
    struct bucket_list lists[2] = {{.pool = test_pool}, {.pool = test_pool}};
    for (unsigned level = 0; level < 8; level++) {
        tile_grid_init(&grid, a->last_ps - a->first_ps, level, level / 2);
        track_summarise(a->tracks.items[0], (struct track_query){&grid, -a->first_ps, 0, SIZE_MAX, NULL}, &lists[0]);
        track_summarise(b->tracks.items[0], (struct track_query){&grid, -b->first_ps, 0, SIZE_MAX, NULL}, &lists[1]);
        ck_assert_uint_gt(lists[0].buckets.count, 0);
        ck_assert_uint_eq(lists[0].lanes.count, lists[1].lanes.count);
        for (size_t lane = 0; lane < lists[0].lanes.count; lane++) {
            uint32_t at[2] = {lists[0].lanes.items[lane].first, lists[1].lanes.items[lane].first};
            while (at[0] && at[1]) {
                const struct bucket *x = &lists[0].buckets.items[at[0] - 1], *y = &lists[1].buckets.items[at[1] - 1];
                EXPECT(x->busy_ps == y->busy_ps && x->longest == y->longest && x->count == y->count &&
                           x->position == y->position &&
                           text_is(a->labels->all.items[x->longest_label]->name,
                                   b->labels->all.items[y->longest_label]->name),
                       "level %u, lane %zu", level, lane);
                at[0] = x->next;
                at[1] = y->next;
            }
            EXPECT(!at[0] && !at[1], "level %u, lane %zu", level, lane);
        }
    }
}

enum surprise { SURPRISE_NONE, SURPRISE_LATE_END, SURPRISE_DISORDER, SURPRISE_COUNT };

/* The line is dense enough for a grid. A surprise lies where its preview does not look. */
static void check_early_lanes(void *context)
{
    enum { EVENTS = 300000, SURPRISE_ROW = EVENTS / 4 };
    enum surprise surprise = (enum surprise) * (const int *)context;
    struct dice dice = {.seed = surprise};
    struct buffer line = {.pool = test_pool};
    for (size_t row = 0; row < EVENTS; row++) {
        struct interval span = span_at(row, (int64_t)dice_any_size(&dice, 19));
        if (row == SURPRISE_ROW && surprise != SURPRISE_NONE)
            span = surprise == SURPRISE_LATE_END ? span_at(row, (int64_t)EVENTS * 100000) : span_at(5, 7);
        put_event(&line, row == SURPRISE_ROW ? TYPE_OTHER : TYPE_PLAIN, span, NULL);
    }
    const struct host *early = load_lines("/host:CPU", &line, 1, true),
                      *late = load_lines("/host:CPU", &line, 1, false);
    const struct track *track = early->tracks.items[0];
    ck_assert_int_eq(atomic_load(&track->tile_index.value) != NULL, surprise == SURPRISE_NONE);
    ck_assert_ptr_null(atomic_load(&late->tracks.items[0]->tile_index.value));
    check_same_tiles(early, late);
    ck_assert_int_eq(track_lanes(track)->busy_ps, track_lanes(late->tracks.items[0])->busy_ps);
    bool *wanted = NEW_ARRAY(test_pool, bool, early->labels->all.count);
    ck_assert(!track_may_have_labels(track, wanted));
    VEC_EACH (label, early->labels->all)
        wanted[(*label)->id] = text_is((*label)->name, "other");
    ck_assert(track_may_have_labels(track, wanted));
}

START_TEST(lanes_laid_out_while_reading_equal_those_laid_out_later)
{
    struct error err;
    EXPECT(guard_run(check_early_lanes, &_i, &err), "%s", err.message);
}
END_TEST

/* All events begin with the same stat, and many have stats of equal size, so that they meet in the cache of layouts. */
GUARDED_TEST(stats_of_one_size_keep_their_own_meanings)
{
    enum { DURATION_PS = 50000 };
    static const unsigned ids[] = {ID_DURATION, ID_UNKNOWN, ID_LONG_DURATION};
    static const unsigned tags[] = {STAT_UNSIGNED, STAT_SIGNED, STAT_STRING, STAT_REFERENCE};
    struct dice dice = {0};
    struct buffer line = {.pool = test_pool}, stats = {.pool = test_pool};
    int64_t *drifts = NEW_ARRAY(test_pool, int64_t, LINE_EVENTS);
    put_bytes(&line, LINE_NAME, str_of("XLA Ops"));
    for (size_t row = 0; row < LINE_EVENTS; row++) {
        put_stat(&stats, ID_UNKNOWN, STAT_UNSIGNED, 1);
        for (uint64_t left = dice_below(&dice, row % 16 ? 4 : 30); left; left--) {
            unsigned id = ids[dice_below(&dice, COUNT_OF(ids))], tag = tags[dice_below(&dice, COUNT_OF(tags))];
            uint64_t value = dice_any_size(&dice, tag == STAT_STRING ? 14 : row % 8 ? 22 : 59);
            put_stat(&stats, id, tag, value);
            int64_t drift_ps = (int64_t)value - DURATION_PS;
            if (id != ID_UNKNOWN)
                drifts[row] = tag != STAT_REFERENCE && llabs(drift_ps) > 1000 ? drift_ps : 0;
        }
        put_event(&line, TYPE_PLAIN, span_at(row, DURATION_PS), &stats);
    }
    const struct track *track = load_lines("/device:TPU:0", &line, 1, false)->tracks.items[0];
    ck_assert_uint_eq(track->count, LINE_EVENTS);
    EACH_EVENT (event, events_of(track, ANY_TRAITS))
        EXPECT(event_drift(event) == drifts[event.ref.index], "event %u", event.ref.index);
}

static void note_link(void *is_linked, uint32_t index, enum link_type type, uint64_t id, bool is_source)
{
    (void)id;
    ((bool *)is_linked)[index] = type == LINK_CONTEXT && is_source;
}

GUARDED_TEST(blocks_are_skipped_only_if_they_have_no_link_or_no_wanted_trait)
{
    struct dice dice = {0};
    struct buffer line = {.pool = test_pool}, stats = {.pool = test_pool};
    bool *is_rare = NEW_ARRAY(test_pool, bool, LINE_EVENTS), *is_linked = NEW_ARRAY(test_pool, bool, LINE_EVENTS);
    size_t rare_count = 0;
    for (size_t row = 0; row < LINE_EVENTS; row++) {
        rare_count += is_rare[row] = dice_below(&dice, 150) == 0 || row + 1 == LINE_EVENTS;
        put_stat(&stats, is_rare[row] ? ID_PRODUCER : ID_UNKNOWN, STAT_UNSIGNED, row);
        put_event(&line, is_rare[row] ? TYPE_ALLOCATION : TYPE_PLAIN, span_at(row, 500), &stats);
    }
    const struct host *host = load_lines("/host:CPU", &line, 1, false);
    host->reader->read_links(host, host->tracks.items[0], note_link, is_linked);
    ck_assert_mem_eq(is_linked, is_rare, LINE_EVENTS);
    EACH_EVENT (event, events_of(host->tracks.items[0], KIND_BIT(KIND_ALLOCATION))) {
        EXPECT(is_rare[event.ref.index], "event %u", event.ref.index);
        rare_count--;
    }
    ck_assert_uint_eq(rare_count, 0);
}

/* Two threads use two allocators, often at the same time and with the same few totals. */
static void check_samples(void *context)
{
    bool is_in_order = *(const int *)context;
    struct dice dice = {0};
    struct buffer lines[2] = {{.pool = test_pool}, {.pool = test_pool}}, stats = {.pool = test_pool};
    static struct {
        uint64_t allocator, in_use_bytes;
    } written[2][LINE_EVENTS];
    for (size_t thread = 0; thread < 2; thread++)
        for (size_t i = 0; i < LINE_EVENTS; i++) {
            size_t row = is_in_order ? i : i ^ 4;
            put_stat(&stats, ID_ALLOCATOR, STAT_UNSIGNED, written[thread][row].allocator = dice_below(&dice, 2));
            put_stat(&stats, ID_IN_USE, STAT_UNSIGNED, written[thread][row].in_use_bytes = dice_below(&dice, 5));
            put_event(&lines[thread], TYPE_ALLOCATION, span_at(row, 0), &stats);
        }
    const struct host *host = load_lines("/host:CPU", lines, 2, false);
    size_t next[2] = {0};
    for (size_t row = 0; row < LINE_EVENTS; row++)
        for (size_t thread = 0; thread < 2; thread++) {
            uint64_t allocator = written[thread][row].allocator;
            const struct track *counter = host->tracks.items[2 + allocator];
            size_t index = next[allocator]++;
            struct event_ref origin = track_sample_event(counter, index);
            EXPECT(counter_point_at(counter, index).value == (double)written[thread][row].in_use_bytes &&
                       origin.track == host->tracks.items[thread] && origin.index == row,
                   "row %zu of thread %zu", row, thread);
        }
    ck_assert_uint_eq(host->tracks.items[2]->count, next[0]);
    ck_assert_uint_eq(host->tracks.items[3]->count, next[1]);
}

START_TEST(samples_are_in_order_of_time_and_then_of_the_file)
{
    struct error err;
    EXPECT(guard_run(check_samples, &_i, &err), "%s", err.message);
}
END_TEST

TEST_CASE("long lines", tests)
{
    tcase_add_loop_test(tests, fields_among_the_events_count_for_the_whole_line, 0, COUNT_OF(hidden_fields));
    tcase_add_loop_test(tests, lanes_laid_out_while_reading_equal_those_laid_out_later, 0, SURPRISE_COUNT);
    tcase_add_test(tests, stats_of_one_size_keep_their_own_meanings);
    tcase_add_test(tests, blocks_are_skipped_only_if_they_have_no_link_or_no_wanted_trait);
    tcase_add_loop_test(tests, samples_are_in_order_of_time_and_then_of_the_file, 0, 2);
}
