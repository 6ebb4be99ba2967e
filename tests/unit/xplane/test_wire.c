/* test_wire.c - compares the XSpace reader with protobuf-c, on whole, cut and damaged files. */
#include <inttypes.h>
#include <stdlib.h>

#include "processing/base/sort.h"
#include "processing/io/mapping.h"
#include "processing/model/cursor.h"
#include "tests/unit/unit.h"
#include "tests/unit/xplane.pb-c.h"
#include "tests/unit/xplane/wire_writer.h"

struct expected_event {
    const Xp__Plane *plane;
    const Xp__Line *line;
    const Xp__Event *event;
    size_t end_byte;
};

typedef VEC(struct expected_event) event_list;

static void free_space(void *slot)
{
    xp__space__free_unpacked(*(Xp__Space **)slot, NULL);
}

static const Xp__Space *unpack(struct str file)
{
    Xp__Space **slot = pool_defer(test_pool, sizeof(void *), free_space);
    *slot = xp__space__unpack(NULL, file.size, (const uint8_t *)file.data);
    ck_assert_ptr_nonnull(*slot);
    return *slot;
}

static const Xp__Metadata *find_metadata(Xp__MetadataEntry *const *entries, size_t count, int64_t id)
{
    for (size_t i = 0; i < count; i++)
        if (entries[i]->key == id)
            return entries[i]->value;
    abort();
}

static const char *stat_name(const Xp__Plane *plane, int64_t id)
{
    return find_metadata(plane->stat_metadata, plane->n_stat_metadata, id)->name;
}

static wide_t start_of(const struct expected_event *expected)
{
    return (wide_t)expected->line->timestamp_ns * 1000 + expected->event->offset_ps;
}

static bool is_timed(const Xp__Event *event)
{
    return event->when_case == XP__EVENT__WHEN_OFFSET_PS;
}

static const struct track *find_track(const struct host *host, const char *name)
{
    VEC_EACH (track, host->tracks)
        if (text_is((*track)->name, name))
            return *track;
    return NULL;
}

static void keep_argument(void *context, struct str key, struct str json)
{
    buffer_add_format(context, "\n%.*s=%.*s\n", (int)key.size, key.data, (int)json.size, json.data);
}

static const char *integer_json(const char *digits, uint64_t magnitude)
{
    return text_format(test_pool, magnitude > (uint64_t)1 << 53 ? "\"%s\"\n" : "%s\n", digits);
}

static void check_stat(const Xp__Plane *plane, const Xp__Stat *stat, const char *arguments)
{
    const char *key = text_format(test_pool, "\n%s=", stat_name(plane, stat->metadata_id));
    const char *value = strstr(arguments, key), *wanted = "";
    EXPECT(value, "no %s in %s", key, arguments);
    value += strlen(key);
    switch (stat->value_case) {
    case XP__STAT__VALUE_AS_DOUBLE:
        EXPECT(strtod(value, NULL) == stat->as_double, "%s is not %.17g", value, stat->as_double);
        break;
    case XP__STAT__VALUE_AS_UNSIGNED:
        wanted = integer_json(text_format(test_pool, "%" PRIu64, stat->as_unsigned), stat->as_unsigned);
        break;
    case XP__STAT__VALUE_AS_SIGNED:
        wanted = integer_json(text_format(test_pool, "%" PRId64, stat->as_signed),
                              stat->as_signed < 0 ? -(uint64_t)stat->as_signed : (uint64_t)stat->as_signed);
        break;
    case XP__STAT__VALUE_AS_TEXT:
        wanted = text_format(test_pool, "\"%s\"\n", stat->as_text);
        break;
    case XP__STAT__VALUE_AS_REFERENCE:
        wanted = text_format(test_pool, "\"%s\"\n", stat_name(plane, (int64_t)stat->as_reference));
        break;
    default:
        wanted = "\"";
    }
    EXPECT(text_starts(value, wanted), "%s should be %s in %s", key, wanted, arguments);
}

static void check_event(const struct host *host, struct event_ref found, const struct expected_event *expected)
{
    const Xp__Plane *plane = expected->plane;
    const Xp__Event *event = expected->event;
    const Xp__Metadata *metadata = find_metadata(plane->event_metadata, plane->n_event_metadata, event->metadata_id);
    const char *name = event_get(found).label->name;
    EXPECT(host->origin_ps + event_get(found).start_ps == start_of(expected), "start of %u", found.index);
    EXPECT(event_duration(event_get(found)) == event->duration_ps, "duration of %u", found.index);
    EXPECT(text_is(name, *metadata->display_name ? metadata->display_name : metadata->name), "name %s", name);

    struct buffer arguments = {.pool = pool_new(test_pool)};
    host->reader->read_arguments(host, found, arguments.pool, keep_argument, &arguments);
    for (size_t i = 0; i < event->n_stats; i++)
        check_stat(plane, event->stats[i], buffer_text(&arguments));
    for (size_t i = 0; i < metadata->n_stats; i++)
        check_stat(plane, metadata->stats[i], buffer_text(&arguments));
    pool_free(arguments.pool);
}

static int compare_track_order(const void *left, const void *right)
{
    const struct expected_event *a = left, *b = right;
    if (start_of(a) != start_of(b))
        return COMPARE(start_of(a), start_of(b));
    if (a->event->duration_ps != b->event->duration_ps)
        return COMPARE(b->event->duration_ps, a->event->duration_ps);
    return COMPARE(a->end_byte, b->end_byte);
}

/* Returns how many of the line's events are aggregates. */
static size_t check_line(const struct host *host, const Xp__Plane *plane, const Xp__Line *line)
{
    event_list events = {0};
    for (size_t i = 0; i < line->n_events; i++)
        if (is_timed(line->events[i]))
            VEC_PUSH(test_pool, events, (struct expected_event){plane, line, line->events[i], i});
    VEC_SORT(events, compare_track_order);
    const struct track *track = find_track(host, line->name);
    ck_assert_uint_eq(track ? track->count : 0, events.count);
    for (uint32_t i = 0; track && i < events.count; i++)
        check_event(host, (struct event_ref){track, i}, &events.items[i]);
    return line->n_events - events.count;
}

static void check_whole_file(uint64_t seed, struct space_shape shape)
{
    struct str file = random_space(test_pool, seed, shape);
    const Xp__Space *space = unpack(file);
    struct error err;
    const struct host *host = try_load(test_pool, file, &err);
    ck_assert_msg(host, "%s", err.message);
    ck_assert(!host_is_partial(host));
    size_t aggregates = 0;
    for (size_t p = 0; p < space->n_planes; p++)
        for (size_t l = 0; l < space->planes[p]->n_lines; l++)
            aggregates += check_line(host, space->planes[p], space->planes[p]->lines[l]);
    ck_assert_uint_eq(host->diagnostics.by_code[DIAG_AGGREGATED_EVENTS].count, aggregates);
}

START_TEST(small_files_agree_with_protobuf_c)
{
    check_whole_file((uint64_t)_i, (struct space_shape){.most_events = 200, .unusual = _i % 3 != 0});
}
END_TEST

/* These lines take several chunks. */
START_TEST(long_lines_agree_with_protobuf_c)
{
    check_whole_file((uint64_t)_i, (struct space_shape){.most_events = 90000, .unusual = _i % 2 != 0});
}
END_TEST

START_TEST(lines_that_stay_in_the_file_agree_with_protobuf_c)
{
    check_whole_file((uint64_t)_i, (struct space_shape){.most_events = 6000, .unusual = _i % 2, .in_order = true});
}
END_TEST

/* One line of events that start a picosecond apart and last for one, except that the event at `tied_row` starts with
 * the one before it and lasts for two. */
static struct str one_long_line(size_t count, size_t tied_row)
{
    struct buffer line = {.pool = test_pool}, event = {.pool = test_pool};
    for (size_t row = 0; row < count; row++) {
        event.size = 0;
        buffer_add_text(&event, "\x08\x01\x10");
        put_varint(&event, row - (row == tied_row));
        buffer_add_text(&event, row == tied_row ? "\x18\x02" : "\x18\x01");
        buffer_add_format(&line, "\x22%c", (int)event.size);
        buffer_add(&line, buffer_str(&event));
    }
    struct buffer plane = {.pool = test_pool};
    buffer_add_text(&plane, "\x22\x07\x08\x01\x12\x03\x12\x01x");
    buffer_add(&plane, nested('\x1a', buffer_str(&line)));
    return mapping_copy(test_pool, nested('\x0a', buffer_str(&plane)));
}

/* The rows are inside a block, at the start of a block, and at the start of a chunk. */
static const size_t tied_rows[] = {1000, 1024, 65536};

/* A whole line is indexed by one task. One that is cut is scanned first, and each of its chunks is then a task. */
START_TEST(a_tie_is_sorted_wherever_it_falls)
{
    struct error err;
    size_t row = tied_rows[_i / 2];
    struct str file = one_long_line(66000, row);
    file.size -= _i % 2;
    const struct track *track = try_load(test_pool, file, &err)->tracks.items[0];
    ck_assert_int_eq(event_duration(event_at(track, row - 1)), 2);
    ck_assert_int_eq(event_duration(event_at(track, row)), 1);
}
END_TEST

static void read_all_events(void *track)
{
    EACH_EVENT (event, events_of(track, ANY_TRAITS))
        EXPECT(event_duration(event) == 1, "event %u was misread", event.ref.index);
}

START_TEST(an_overwritten_event_fails_and_is_never_misread)
{
    struct str file = one_long_line(5000, SIZE_MAX);
    struct error err;
    const struct host *host = try_load(test_pool, file, &err);
    ck_assert(guard_run(read_all_events, host->tracks.items[0], &err));
    *(char *)memmem(file.data + file.size / 2, 100, "\x18\x01\x22", 3) = 0x20;
    ck_assert(!guard_run(read_all_events, host->tracks.items[0], &err));
    ck_assert_int_eq(err.code, ERR_CHANGED);
    ck_assert(atomic_load(&host->is_overwritten));
}
END_TEST

static uint64_t take_varint(const char **at)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = (uint8_t) * (*at)++;
        value |= (uint64_t)(byte & 127) << shift;
        if (byte < 128)
            return value;
    }
}

/* Moves past the next nested message with this field number, and returns its body. Unusual encodings are not supported.
 */
static struct str take_message(const char **at, unsigned field)
{
    for (;;) {
        uint64_t tag = take_varint(at), number = take_varint(at);
        *at += (tag & 7) == 2 ? number : 0;
        if (tag >> 3 == field)
            return str_between(*at - number, *at);
    }
}

static event_list events_in_file_order(struct str file)
{
    const Xp__Space *space = unpack(file);
    event_list events = {0};
    const char *in_space = file.data;
    for (size_t p = 0; p < space->n_planes; p++) {
        const Xp__Plane *plane = space->planes[p];
        const char *in_plane = take_message(&in_space, 1).data;
        for (size_t l = 0; l < plane->n_lines; l++) {
            const Xp__Line *line = plane->lines[l];
            const char *in_line = take_message(&in_plane, 3).data;
            for (size_t e = 0; e < line->n_events; e++) {
                take_message(&in_line, 4);
                struct expected_event event = {plane, line, line->events[e], (size_t)(in_line - file.data)};
                if (is_timed(event.event))
                    VEC_PUSH(test_pool, events, event);
            }
        }
    }
    return events;
}

static bool holds(const struct host *host, const struct expected_event *expected)
{
    const struct track *track = find_track(host, expected->line->name);
    for (size_t i = 0; track && i < track->count; i++)
        if (host->origin_ps + event_at(track, i).start_ps == start_of(expected) &&
            event_duration(event_at(track, i)) == expected->event->duration_ps)
            return true;
    return false;
}

static size_t count_events(const struct host *host)
{
    size_t count = 0;
    VEC_EACH (track, host->tracks)
        count += (*track)->count;
    return count;
}

START_TEST(a_cut_keeps_exactly_the_whole_events)
{
    struct str file = random_space(test_pool, (uint64_t)_i, (struct space_shape){.most_events = 25});
    event_list events = events_in_file_order(file);
    const char *second_plane = file.data;
    take_message(&second_plane, 1);
    size_t whole = 0;
    for (size_t size = 0; size < file.size; size++) {
        while (whole < events.count && events.items[whole].end_byte <= size)
            whole++;
        struct pool *pool = pool_new(test_pool);
        struct error err;
        const struct host *host = try_load(pool, mapping_copy(pool, (struct str){file.data, size}), &err);
        if (host) {
            EXPECT(count_events(host) == whole, "cut at %zu: %zu events of %zu", size, count_events(host), whole);
            EXPECT(host_is_partial(host) || file.data + size == second_plane, "cut at %zu: not partial", size);
            for (size_t i = 0; i < whole; i++)
                EXPECT(holds(host, &events.items[i]), "cut at %zu: event %zu is lost", size, i);
        } else {
            EXPECT(whole == 0, "cut at %zu, after %zu events: %s", size, whole, err.message);
            EXPECT(err.code == ERR_CORRUPT || err.code == ERR_NOT_A_PROFILE, "cut at %zu: %s", size, err.message);
        }
        pool_free(pool);
    }
    ck_assert_uint_gt(whole, 0);
}
END_TEST

static void check_invariants(const struct host *host, struct pool *scratch)
{
    VEC_EACH (item, host->tracks) {
        const struct track *track = *item;
        for (uint32_t i = 0; i < track->count && track->role != ROLE_COUNTER; i++) {
            EXPECT(i == 0 || event_at(track, i - 1).start_ps <= event_at(track, i).start_ps, "unsorted");
            EXPECT(event_duration(event_at(track, i)) >= 0 && event_duration(event_at(track, i)) <= TIME_LIMIT_PS,
                   "duration out of range");
            EXPECT(llabs(event_at(track, i).start_ps) <= TIME_LIMIT_PS, "start out of range");
            EXPECT(str_is_clean(str_of(event_at(track, i).label->name)), "a name is not UTF-8");
            struct buffer arguments = {.pool = scratch};
            host->reader->read_arguments(host, (struct event_ref){track, i}, scratch, keep_argument, &arguments);
        }
    }
}

/* The last two files have lines that are long enough for a preview. */
START_TEST(damage_gives_a_sound_host_or_an_error)
{
    struct dice dice = {.seed = (uint64_t)_i};
    bool is_long = _i >= 6;
    struct str file =
        random_space(test_pool, dice.seed,
                     (struct space_shape){.most_events = is_long ? 4000 : 25, .unusual = _i % 2, .in_order = is_long});
    for (int round = 0; round < (is_long ? 15 : 500); round++) {
        struct pool *pool = pool_new(test_pool);
        struct str copy = mapping_copy(pool, file);
        for (uint64_t left = 1 + dice_below(&dice, 4); left; left--)
            ((char *)copy.data)[dice_below(&dice, copy.size)] = (char)dice_bits(&dice);
        struct error err;
        const struct host *host = try_load(pool, copy, &err);
        if (host)
            check_invariants(host, pool);
        else
            EXPECT(err.code == ERR_CORRUPT || err.code == ERR_NOT_A_PROFILE, "round %d: %s", round, err.message);
        pool_free(pool);
    }
}
END_TEST

TEST_CASE("wire", tests)
{
    tcase_add_loop_test(tests, small_files_agree_with_protobuf_c, 0, 60);
    tcase_add_loop_test(tests, long_lines_agree_with_protobuf_c, 0, 2);
    tcase_add_loop_test(tests, lines_that_stay_in_the_file_agree_with_protobuf_c, 0, 8);
    tcase_add_loop_test(tests, a_tie_is_sorted_wherever_it_falls, 0, 2 * COUNT_OF(tied_rows));
    tcase_add_test(tests, an_overwritten_event_fails_and_is_never_misread);
    tcase_add_loop_test(tests, a_cut_keeps_exactly_the_whole_events, 0, 3);
    tcase_add_loop_test(tests, damage_gives_a_sound_host_or_an_error, 0, 8);
}
