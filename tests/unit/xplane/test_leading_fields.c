/* test_leading_fields.c - the vector reader of blocks gives what the portable one gives, whatever the bytes. */
#include "processing/io/mapping.h"
#include "processing/read/xplane/leading_fields.h"
#include "tests/unit/xplane/wire_writer.h"

/* With `is_plain`, the event is short and has the usual form. */
static void add_event(struct buffer *out, struct dice *dice, uint64_t offset_ps, bool is_plain)
{
    struct buffer body = {.pool = test_pool};
    buffer_add_char(&body, EVENT_METADATA_ID);
    put_varint(&body, dice_any_size(dice, is_plain ? 21 : 30));
    buffer_add_char(&body, EVENT_OFFSET_PS);
    put_varint(&body, is_plain ? offset_ps : dice_any_size(dice, 64));
    if (dice_below(dice, 4)) {
        buffer_add_char(&body, EVENT_DURATION_PS);
        put_varint(&body, dice_any_size(dice, is_plain ? 42 : 64));
    }
    for (uint64_t left = dice_below(dice, is_plain ? 40 : 200); left; left--)
        buffer_add_char(&body, EVENT_STAT);
    if (!is_plain)
        body.data[dice_below(dice, body.size)] = (char)dice_bits(dice);
    buffer_add_char(out, LINE_EVENT);
    put_varint(out, body.size);
    buffer_add(out, buffer_str(&body));
}

START_TEST(both_readers_agree)
{
    struct dice dice = {.seed = (uint64_t)_i};
    for (int round = 0; round < 100; round++) {
        size_t count = round % 2 ? BLOCK_EVENTS : 1 + dice_below(&dice, BLOCK_EVENTS);
        uint64_t offset_ps = dice_any_size(&dice, 62) | 1, odd_in_64 = dice_below(&dice, 2) * dice_below(&dice, 64);
        struct buffer bytes = {.pool = test_pool};
        for (size_t i = 0; i < count; i++)
            add_event(&bytes, &dice, offset_ps, dice_below(&dice, 64) >= odd_in_64);
        size_t line_bytes = bytes.size + (round % 3 ? MAX_LEADING_BYTES : 0), room = round % 5 ? 20000 : 32;
        memset(buffer_room(&bytes, room), 0, room);
        bytes.size += room;
        struct xspace space = {.file = mapping_copy(test_pool, buffer_str(&bytes))};
        struct xline line = {.plane = &(struct xplane){.space = &space},
                             .body = wire_of((struct str){space.file.data, line_bytes}),
                             .count = count,
                             .blocks = {&(struct xblock){0}, 1, 1},
                             .start_ps = (int64_t)dice_bits(&dice)};

        int64_t times[4][BLOCK_EVENTS];
        struct leading_fields fast = {.starts = times[0], .ends = times[1], .checks = round % 4 != 3};
        struct leading_fields portable = {.starts = times[2], .ends = times[3], .checks = true};
        leading_fields_read(&fast, &line, 0);
        leading_fields_read_portably(&portable, &line, 0);
        EXPECT(fast.checksum == portable.checksum, "round %d", round);
        EXPECT(!fast.checks || (fast.with_rest == portable.with_rest && fast.misread == portable.misread), "round %d",
               round);
        for (size_t i = 0; i < count; i++) {
            EXPECT(fast.ids[i] == portable.ids[i] && fast.starts[i] == portable.starts[i] &&
                       fast.ends[i] == portable.ends[i],
                   "round %d, event %zu", round, i);
            EXPECT(!fast.checks ||
                       (fast.bounds[i + 1] == portable.bounds[i + 1] && fast.rest_bytes[i] == portable.rest_bytes[i]),
                   "round %d, event %zu", round, i);
            EXPECT(odd_in_64 || round % 3 == 0 ||
                       (portable.rest_bytes[i] >= 0 &&
                        (uint64_t)portable.starts[i] == offset_ps + (uint64_t)line.start_ps),
                   "round %d: plain event %zu is misread", round, i);
        }
    }
}
END_TEST

TEST_CASE("leading fields", tests)
{
    tcase_add_loop_test(tests, both_readers_agree, 0, 5);
}
