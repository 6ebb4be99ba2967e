/* test_collective_instances.c - matching calls across hosts, and the clocks and the straggler that follow from it. */
#include <inttypes.h>
#include <stdlib.h>

#include "processing/analysis/fleet/clocks.h"
#include "processing/analysis/fleet/straggler.h"
#include "tests/unit/host_from_text.h"

#define MILLISECOND_PS ((int64_t)1000000000)

/* A host with one device, whose calls of one all-reduce are written as "start-end start-end" in milliseconds. */
static const struct host_collectives *collectives_from_text(const char *text, uint32_t flags)
{
    struct host_collectives *host = NEW(test_pool, struct host_collectives);
    struct collective_calls *calls = &host->calls;
    size_t room = strlen(text);
    *calls = (struct collective_calls){.starts_ps = NEW_ARRAY(test_pool, int64_t, room),
                                       .durations_ps = NEW_ARRAY(test_pool, int64_t, room),
                                       .collective_numbers = NEW_ARRAY(test_pool, uint32_t, room),
                                       .device_numbers = NEW_ARRAY(test_pool, uint16_t, room),
                                       .ends_late = NEW_ARRAY(test_pool, uint8_t, room)};
    calls->exposed_ps = calls->durations_ps;
    VEC_PUSH(test_pool, calls->collectives,
             (struct collective){.program_id = "", .type = COLLECTIVE_ALL_REDUCE, .key = 1, .flags = flags});
    VEC_PUSH(test_pool, host->devices, (struct fleet_device){.name = "GPU 0", .leads = true});
    for (char *end; *text; text = end, calls->count++) {
        int64_t start_ms = strtol(text, &end, 10), end_ms = strtol(end + 1, &end, 10);
        calls->starts_ps[calls->count] = start_ms * MILLISECOND_PS;
        calls->durations_ps[calls->count] = (end_ms - start_ms) * MILLISECOND_PS;
    }
    return host;
}

/* Takes the collective's flags, and then the calls of each host. The hosts are named a, b, c and so on. */
#define SESSION(flags, ...) session_from_texts(flags, (const char *const[]){__VA_ARGS__, NULL})

static struct session *session_from_texts(uint32_t flags, const char *const *texts)
{
    struct session *session = NEW(test_pool, struct session);
    while (texts[session->host_count])
        session->host_count++;
    session->hosts = NEW_ARRAY(test_pool, struct session_host, session->host_count);
    for (uint32_t i = 0; i < session->host_count; i++)
        session->hosts[i] =
            (struct session_host){.name = text_format(test_pool, "%c", 'a' + i),
                                  .number = i,
                                  .extent = {.has_events = true, .dense_last_ps = 10000 * MILLISECOND_PS},
                                  .collectives = collectives_from_text(texts[i], flags)};
    return session;
}

static const struct fleet *fleet_of(const struct session *session)
{
    struct selection *selection = NEW(test_pool, struct selection);
    selection->session = session;
    for (size_t i = 0; i < session->host_count; i++)
        VEC_PUSH(test_pool, selection->hosts, &session->hosts[i]);
    return fleet_gather(test_pool, selection);
}

/* Writes each instance as its hosts, and its first start and last end: "ab:0-10". */
static const char *instances_text(const struct fleet *fleet)
{
    struct buffer text = {.pool = test_pool};
    VEC_EACH (instance, fleet->instances) {
        buffer_add_text(&text, text.size ? " " : "");
        for (uint32_t host = 0; host < fleet->hosts.count; host++)
            for (size_t i = instance->first; i < instance->first + instance->count; i++)
                buffer_add_text(&text,
                                fleet->participants[i].host == host ? fleet->hosts.items[host].member->name : "");
        buffer_add_format(&text, ":%" PRId64 "-%" PRId64, instance->first_start_ps / MILLISECOND_PS,
                          instance->end_ps / MILLISECOND_PS);
    }
    return buffer_text(&text);
}

GUARDED_TEST(calls_that_end_together_are_one_instance)
{
    const struct fleet *fleet = fleet_of(SESSION(0, "0-10 20-30", "7-10 21-30"));
    ck_assert_str_eq(instances_text(fleet), "ab:0-10 ab:20-30");
    ck_assert_int_eq(call_wait_ps(fleet, &fleet->hosts.items[0], 0), 7 * MILLISECOND_PS);
    ck_assert_int_eq(call_wait_ps(fleet, &fleet->hosts.items[1], 0), 0);
}

GUARDED_TEST(a_dropped_call_disturbs_only_its_own_instance)
{
    const struct fleet *fleet = fleet_of(SESSION(0, "0-10 20-30 40-50", "0-10 40-50", "20-30 40-50"));
    ck_assert_str_eq(instances_text(fleet), "ab:0-10 ac:20-30 abc:40-50");
}

GUARDED_TEST(groups_that_run_side_by_side_are_told_apart_by_their_ends)
{
    ck_assert_str_eq(instances_text(fleet_of(SESSION(0, "0-10", "0-14", "1-10", "1-14"))), "abcd:0-14");
    ck_assert_str_eq(instances_text(fleet_of(SESSION(COLLECTIVE_SPLIT, "0-10", "0-14", "1-10", "1-14"))),
                     "ac:0-10 bd:0-14");
}

GUARDED_TEST(a_local_collective_is_not_matched_across_hosts)
{
    ck_assert_str_eq(instances_text(fleet_of(SESSION(COLLECTIVE_LOCAL, "0-10", "0-10"))), "a:0-10 b:0-10");
}

GUARDED_TEST(a_host_that_is_late_again_and_again_is_the_straggler)
{
    const struct fleet *fleet = fleet_of(SESSION(0, "0-10 20-30 40-50", "8-10 28-30 48-50", "0-10 20-30 40-50"));
    const struct straggler_report *report = find_straggler(test_pool, fleet);
    ck_assert_ptr_eq(report->straggler, &fleet->hosts.items[1]);
    ck_assert_int_eq(report->excess_ps, 24 * MILLISECOND_PS);
}

GUARDED_TEST(a_host_that_is_late_only_to_its_first_call_is_not_named)
{
    const struct fleet *fleet = fleet_of(SESSION(0, "0-10 20-30 40-50", "8-10 20-30 40-50", "0-10 20-30 40-50"));
    const struct straggler_report *report = find_straggler(test_pool, fleet);
    ck_assert(report->by_host[1].stands_out);
    ck_assert_ptr_null(report->straggler);
}

GUARDED_TEST(the_odd_clock_moves_and_that_of_a_slow_host_does_not)
{
    struct session *session = SESSION(0, "7-17 107-117 237-247 317-327 477-487", /* its clock is 7 ms ahead */
                                      "0-10 100-110 230-240 310-320 470-480",    /* on time */
                                      "9-10 109-110 239-240 319-320 479-480");   /* it starts late */
    session_estimate_clocks(test_pool, session);
    ck_assert_int_eq(session->hosts[0].clock.offset_ps, -7 * MILLISECOND_PS);
    ck_assert_int_eq(session->hosts[1].clock.offset_ps, 0);
    ck_assert_int_eq(session->hosts[2].clock.offset_ps, 0);
    ck_assert_uint_eq(session->hosts[2].clock.matches, 5);
}

TEST_CASE("collective instances", tests)
{
    tcase_add_test(tests, calls_that_end_together_are_one_instance);
    tcase_add_test(tests, a_dropped_call_disturbs_only_its_own_instance);
    tcase_add_test(tests, groups_that_run_side_by_side_are_told_apart_by_their_ends);
    tcase_add_test(tests, a_local_collective_is_not_matched_across_hosts);
    tcase_add_test(tests, a_host_that_is_late_again_and_again_is_the_straggler);
    tcase_add_test(tests, a_host_that_is_late_only_to_its_first_call_is_not_named);
    tcase_add_test(tests, the_odd_clock_moves_and_that_of_a_slow_host_does_not);
}
