/* test_parameters.c - reading a parameter's value as its declaration says. */
#include <math.h>

#include "handlers/compare/run_parameters.h"
#include "handlers/routes.h"
#include "tests/unit/api/request_from_text.h"
#include "tests/unit/host_from_text.h"

static const struct parameter_spec width = {
    .name = "width", .type = PARAMETER_INTEGER, .least = 1, .most = 20, .fallback = 2};
static const struct parameter_spec at = {.name = "at_ns", .type = PARAMETER_TIME};
static const struct parameter_spec by = {.name = "by", .type = PARAMETER_CHOICE, .choices = CHOICES("host", "device")};
static const struct parameter_spec above = {.name = "above", .type = PARAMETER_PERCENTAGE};
static const struct parameter_spec id = {.name = "id", .type = PARAMETER_TEXT, .is_required = true};

static void read_all(struct request *request)
{
    parameter_integer(request, &width);
    parameter_time_ps(request, &at, 0);
    parameter_choice(request, &by);
    parameter_share(request, &above);
    parameter_text(request, &id);
}

GUARDED_TEST(an_absent_parameter_has_its_default)
{
    const struct request *request = request_from_text("");
    ck_assert_int_eq(parameter_integer(request, &width), 2);
    ck_assert_int_eq(parameter_time_ps(request, &at, 7), 7);
    ck_assert_int_eq(parameter_choice(request, &by), 0);
    ck_assert(isnan(parameter_share(request, &above)));
    ck_assert_str_eq(request_error(read_all, ""), "the parameter id is missing");
}

GUARDED_TEST(an_integer_is_whole_and_within_its_range)
{
    ck_assert_int_eq(parameter_integer(request_from_text("width=20"), &width), 20);
    ck_assert_int_eq(parameter_integer_within(request_from_text("width=21"), &width, 0, 0, 30), 21);
    ck_assert_str_eq(request_error(read_all, "width=21"), "width must be a whole number from 1 to 20, not \"21\"");
    ck_assert_str_eq(request_error(read_all, "width=2.0"), "width must be a whole number from 1 to 20, not \"2.0\"");
    ck_assert_str_eq(request_error(read_all, "width="), "width must be a whole number from 1 to 20, not \"\"");
}

GUARDED_TEST(a_time_becomes_picoseconds_and_is_clamped)
{
    ck_assert_int_eq(parameter_time_ps(request_from_text("at_ns=1.5"), &at, 0), 1500);
    ck_assert_int_eq(parameter_time_ps(request_from_text("at_ns=-2e3"), &at, 0), -2000000);
    ck_assert_int_eq(parameter_time_ps(request_from_text("at_ns=-1e20"), &at, 0), -TIME_LIMIT_PS);
    ck_assert_str_eq(request_error(read_all, "at_ns=1ms"), "at_ns must be a number of nanoseconds, not \"1ms\"");
}

GUARDED_TEST(a_choice_gives_its_position)
{
    ck_assert_int_eq(parameter_choice(request_from_text("by=device"), &by), 1);
    ck_assert_str_eq(request_error(read_all, "by=Host"), "by must be one of host, device, not \"Host\"");
}

GUARDED_TEST(a_percentage_below_one_needs_its_sign)
{
    ck_assert_double_eq(parameter_share(request_from_text("above=50%"), &above), 0.5);
    ck_assert_double_eq(parameter_share(request_from_text("above=25"), &above), 0.25);
    ck_assert_double_eq(parameter_share(request_from_text("above=0.5%"), &above), 0.005);
    ck_assert_str_eq(request_error(read_all, "above=0.5"), "above takes a percentage such as 5% or 0.5%, not \"0.5\"");
}

static void check_timeline(struct request *request)
{
    route_check(route_find(request->pool, "timeline"), request);
}

static void check_api(struct request *request)
{
    route_check(route_find(request->pool, "api"), request);
}

GUARDED_TEST(a_view_refuses_unknown_and_repeated_parameters)
{
    ck_assert_str_eq(request_error(check_timeline, "session=a&clocks=file&host=b"),
                     "timeline has no parameter \"host\". It takes hosts");
    ck_assert_str_eq(request_error(check_timeline, "hosts=1&hosts=2"), "the parameter hosts is given twice");
    ck_assert_str_eq(request_error(check_api, "session=a"),
                     "api has no parameter \"session\". It takes none of its own");
}

GUARDED_TEST(every_setting_is_a_parameter)
{
    ck_assert_str_eq(parameter_specs_join(test_pool, PARAMETERS(SETTINGS_GROUP)), RUN_SETTING_NAMES);
}

TEST_CASE("parameters", tests)
{
    tcase_add_test(tests, an_absent_parameter_has_its_default);
    tcase_add_test(tests, an_integer_is_whole_and_within_its_range);
    tcase_add_test(tests, a_time_becomes_picoseconds_and_is_clamped);
    tcase_add_test(tests, a_choice_gives_its_position);
    tcase_add_test(tests, a_percentage_below_one_needs_its_sign);
    tcase_add_test(tests, a_view_refuses_unknown_and_repeated_parameters);
    tcase_add_test(tests, every_setting_is_a_parameter);
}
