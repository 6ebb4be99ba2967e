#include "server/report/comparison_report.h"

#include "handlers/compare/run_output.h"
#include "handlers/compare/run_parameters.h"
#include "server/dispatch.h"
#include "server/report/report_file.h"

enum { ANSWER_BYTES = 750 << 10 };

/* The runs come from the command's paths and have settings of their own, so no view could be asked for them. The
 * replies are written by the views' own functions instead. */
static void add_answer(struct pool *pool, struct report_file *file, const struct run_set *set, const char *view,
                       const char *group)
{
    struct parameter parameters[] = {{item_group_parameter.name, group}, {limit_parameter.name, "10000"}};
    struct request request = {.pool = pool,
                              .parameters = parameters + !group,
                              .parameter_count = COUNT_OF(parameters) - !group,
                              .options = dispatch_view_options(),
                              .body = {.pool = pool}};
    if (group)
        write_difference_reply(&request, set->runs.items[1].difference, set->limit);
    else
        write_run_set_reply(&request, set);
    struct report_answer answer = {view, {parameters, group != NULL, 1}, .reply = buffer_str(&request.body)};
    if (!report_file_add(file, answer, ANSWER_BYTES))
        fail(ERR_LIMIT, "the comparison does not fit in a report");
}

struct str comparison_report_build(struct pool *pool, const struct run_set *set)
{
    struct report_file *file = report_file_new(pool);
    const struct run_difference *pair = set->runs.count == 2 ? set->runs.items[1].difference : NULL;
    struct report_description description = {
        .name = pair                   ? text_format(pool, "%s against %s", pair->run->name, pair->baseline->name)
                : set->runs.count == 1 ? set->runs.items[0].record->name
                                       : text_format(pool, "%zu runs", set->runs.count)};
    VEC_PUSH(pool, description.pages, pair ? "compare" : "runs");
    for (size_t group = 0; pair && group < ITEM_GROUP_COUNT; group++)
        add_answer(pool, file, set, "compare", item_group_parameter.choices[group]);
    if (!pair)
        add_answer(pool, file, set, "runs", NULL);
    return report_file_finish(file, &description);
}
