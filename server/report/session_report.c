#include "server/report/session_report.h"

#include <stdlib.h>

#include "handlers/needed_hosts.h"
#include "processing/io/path.h"
#include "server/report/questions.h"
#include "server/report/step_timeline.h"

enum {
    USUAL_KB = 250,
    ROOM_PARTS = 4,
    LEAST_ANSWER_BYTES = 2 << 10,
    EVENT_DETAILS_BYTES = 1500 << 10,
    MANY_EVENTS = 4000000, /* beyond this, the live pages do not build the dependency graph unasked either */
    MANY_OPS = 5000,
    LARGE_SESSION_DIVISOR = 10, /* each answer may take a pass over the events, hosts or ops, so fewer are asked for */
};

struct kept_answer {
    parameter_list parameters;
    const json_t *reply;
};

struct question_answers {
    VEC(struct kept_answer) all; /* only of a question that has a name */
};

struct session_report {
    struct report_builder builder;
    struct question_answers *answers; /* by question */
    struct map absent_pages;
    bool has_many_events;
    size_t host_count;
};

typedef VEC(parameter_list) request_list;

static const struct question_answers *answers_named(const struct session_report *report, const char *name)
{
    size_t at = 0;
    while (!report_questions[at].name || !text_is(report_questions[at].name, name))
        at++;
    return &report->answers[at];
}

static const json_t *first_reply(const struct session_report *report, const char *name)
{
    const struct question_answers *answers = answers_named(report, name);
    return answers->all.count ? answers->all.items[0].reply : NULL;
}

static bool has_many_ops(const struct session_report *report)
{
    const char *total = reply_text(first_reply(report, "ops"), "total");
    return total && strtod(total, NULL) > MANY_OPS;
}

/* Returns a value of a request with its braces filled in, or NULL if the item lacks the member. */
static const char *fill_value(struct pool *pool, struct str value, const struct kept_answer *earlier,
                              const json_t *item)
{
    if (!value.size || value.data[0] != '{')
        return text_copy(pool, value);
    const char *path = text_copy(pool, (struct str){value.data + 1, value.size - 2});
    const struct request request = {.parameters = earlier->parameters.items,
                                    .parameter_count = earlier->parameters.count};
    if (*path == '^')
        return reply_text(earlier->reply, path + 1);
    return *path == '=' ? request_text(&request, path + 1) : reply_text(item, path);
}

/* Adds a request for each combination of the values in `query`, each with the parameters of `before`. */
static void expand_query(struct pool *pool, request_list *requests, const char *query, parameter_list before,
                         const struct kept_answer *earlier, const json_t *item)
{
    if (!*query) {
        VEC_PUSH(pool, *requests, before);
        return;
    }
    const char *at = strchr(++query, '='), *end = at + strcspn(at, "&"), *key = text_copy(pool, str_between(query, at));
    while (at++ < end) {
        struct str choice = {at, strcspn(at, "|&")};
        const char *value = fill_value(pool, choice, earlier, item);
        parameter_list parameters = {0};
        VEC_EACH (parameter, before)
            VEC_PUSH(pool, parameters, *parameter);
        if (value && *value)
            VEC_PUSH(pool, parameters, (struct parameter){key, value});
        if (value)
            expand_query(pool, requests, end, parameters, earlier, item);
        at += choice.size;
    }
}

static request_list requests_of(const struct session_report *report, const struct report_question *question)
{
    struct pool *pool = report->builder.pool;
    const char *query = question->request + strcspn(question->request, "?");
    request_list requests = {0};
    if (!question->after) {
        expand_query(pool, &requests, query, (parameter_list){0}, &(struct kept_answer){0}, NULL);
        return requests;
    }
    bool is_large = report->has_many_events || report->host_count > MOST_HOSTS_UNFOLDED || has_many_ops(report);
    size_t most = is_large ? MAX(1, question->most_items / LARGE_SESSION_DIVISOR) : question->most_items;
    VEC_EACH (earlier, answers_named(report, question->after)->all) {
        const json_t *list = question->list ? reply_member(earlier->reply, str_of(question->list)) : NULL;
        if (!question->list)
            expand_query(pool, &requests, query, (parameter_list){0}, earlier, earlier->reply);
        for (size_t i = 0; i < MIN(json_array_size(list), most); i++)
            expand_query(pool, &requests, query, (parameter_list){0}, earlier, json_array_get(list, i));
    }
    return requests;
}

static bool has_page(const struct session_report *report, const char *page)
{
    VEC_EACH (each, report->builder.description.pages)
        if (text_is(*each, page))
            return true;
    return false;
}

/* `reason` is NULL if the capture has nothing for the page, which needs no note. */
static void drop_page(struct session_report *report, const char *page, const char *reason)
{
    struct report_description *description = &report->builder.description;
    struct pool *pool = report->builder.pool;
    description->pages.count -= has_page(report, page);
    map_number(pool, &report->absent_pages, hash_text(page, 0));
    if (reason)
        VEC_PUSH(pool, description->notes,
                 text_format(pool, "The page %s is left out: %s.", page, text_shorten(pool, reason, 300)));
}

static bool is_wanted(const struct session_report *report, const struct report_question *question)
{
    return !(question->needs_graph && (report->has_many_events || report->host_count > MOST_HOSTS_UNFOLDED)) &&
           !(question->is_for_fleets && report->host_count < 2) &&
           !(question->page && map_get(&report->absent_pages, hash_text(question->page, 0)));
}

/* Asks one request of a question, and returns the bytes that its answer took. */
static size_t answer_request(struct session_report *report, const struct report_question *question,
                             struct report_answer answer, size_t most_bytes)
{
    struct report_builder *builder = &report->builder;
    struct pool *pool = pool_new(builder->pool);
    bool is_first = question == report_questions, opens_page = question->page && !has_page(report, question->page);
    struct error err;
    answer.stays_whole = question->stays_whole;
    answer.reply = report_builder_ask(builder, pool, answer.view, answer.parameters, &err);
    if (!answer.reply.size && is_first)
        fail_with(&err);
    const json_t *reply = question->name || opens_page ? json_read_document(pool, answer.reply).root : NULL;
    /* A roofline without ceilings still has its table. */
    bool is_empty =
        opens_page && !is_first && reply_text(reply, "unavailable") && !json_array_size(json_object_get(reply, "rows"));
    size_t taken = answer.reply.size && !is_empty ? report_file_add(builder->file, answer, most_bytes) : 0;
    if (question->page && !taken)
        drop_page(report, question->page, is_empty ? NULL : answer.reply.size ? "it is too large" : err.message);
    else if (opens_page)
        VEC_PUSH(builder->pool, builder->description.pages, question->page);
    if (taken && question->name)
        VEC_PUSH(builder->pool, report->answers[question - report_questions].all,
                 (struct kept_answer){answer.parameters, reply});
    else
        pool_free(pool);
    return taken;
}

/* A question gets at most a part of the room that is left, and a request a part of its question's, so there is always
 * some room for those that follow. The pages leave the timeline its room. */
static void answer_question(struct session_report *report, const struct report_question *question)
{
    struct report_builder *builder = &report->builder;
    const char *view = text_copy(builder->pool, (struct str){question->request, strcspn(question->request, "?")});
    request_list requests = requests_of(report, question);
    size_t left = report_file_room(builder->file);
    left -= question->page ? MIN(left, STEP_TIMELINE_BYTES) : 0;
    size_t room = MIN((question->most_kb ? question->most_kb : USUAL_KB) << 10, left / ROOM_PARTS);
    for (size_t i = 0; i < requests.count && is_wanted(report, question); i++) {
        size_t share = room / MIN(requests.count - i, ROOM_PARTS);
        if (!question->page && MIN(share, report_file_room(builder->file)) < LEAST_ANSWER_BYTES)
            return;
        if (report_builder_is_new(builder, view, requests.items[i]))
            room -=
                answer_request(report, question, (struct report_answer){view, .parameters = requests.items[i]}, share);
    }
}

static void add_event_details(struct report_builder *builder, text_list ids)
{
    size_t room = EVENT_DETAILS_BYTES;
    for (size_t i = 0; i < ids.count && MIN(room, report_file_room(builder->file)) >= LEAST_ANSWER_BYTES; i++) {
        struct parameter id = {"id", ids.items[i]};
        struct report_answer answer = {"event", .parameters = {&id, 1, 1}, .stays_whole = true};
        if (!report_builder_is_new(builder, answer.view, answer.parameters))
            continue;
        struct pool *pool = pool_new(builder->pool);
        struct error err;
        answer.reply = report_builder_ask(builder, pool, answer.view, answer.parameters, &err);
        room -= answer.reply.size ? report_file_add(builder->file, answer, room) : 0;
        pool_free(pool);
    }
}

/* A capture's own folder is often named only by its time, so the folder that the command was given comes first. */
static const char *report_name(const struct report_builder *builder, const struct request *request)
{
    text_list paths = request->options->roots.paths;
    const char *name = text_copy(builder->pool, str_of(request->session->name));
    if (!builder->session || paths.count != 1)
        return name;
    struct str path = str_of(paths.items[0]);
    while (path.size && path.data[path.size - 1] == '/')
        path.size--;
    const char *folder = path_name(text_copy(builder->pool, path));
    bool adds_nothing = !folder[strspn(folder, ".")] || strstr(name, folder) || strstr(folder, name);
    return adds_nothing ? name : text_format(builder->pool, "%s · %s", folder, name);
}

/* Returns the reply of the view `timeline` for the whole session. */
static const json_t *open_session(struct session_report *report)
{
    struct report_builder *builder = &report->builder;
    struct request request = {.pool = pool_new(builder->pool)};
    struct parameter all_hosts = {"hosts", "auto"};
    report_builder_run(builder, route_find(builder->pool, "timeline"), (parameter_list){&all_hosts, 1, 1}, &request);
    const struct request given = {.parameters = builder->description.parameters.items,
                                  .parameter_count = builder->description.parameters.count};
    if (request.session->is_mixed && !request_text(&given, "host") && !request_text(&given, "hosts"))
        fail(ERR_NOT_A_PROFILE, "these files are not one run. Give the path of one, or add session=NAME or host=NAME. "
                                "Without --html, the command lists them");
    const json_t *timeline = json_read_document(builder->pool, buffer_str(&request.body)).root;
    builder->description.name = report_name(builder, &request);
    report->host_count = request.session->host_count;
    report->has_many_events =
        strtod(json_scalar_text(json_object_get(timeline, "event_count")).data, NULL) > MANY_EVENTS;
    pool_free(request.pool);
    return timeline;
}

/* A compiler's dump has no times, so its overview is empty. */
static void drop_overview(struct report_description *description)
{
    if (description->pages.count < 2)
        fail(ERR_NOT_FOUND, "there is nothing for a report to show: the files hold no events and no plan of memory");
    description->pages.items++;
    description->pages.count--;
}

struct str session_report_build(struct pool *pool, const struct catalog_session *session, parameter_list parameters)
{
    struct session_report report = {.builder = {.pool = pool,
                                                .session = session,
                                                .file = report_file_new(pool),
                                                .description.parameters = parameters},
                                    .answers = NEW_ARRAY(pool, struct question_answers, report_question_count)};
    const json_t *timeline = open_session(&report);
    const struct report_question *end = report_questions + report_question_count;
    for (const struct report_question *question = report_questions; question < end; question++)
        if (question->page)
            answer_question(&report, question);
    text_list events =
        step_timeline_add(&report.builder, (struct step_timeline_sources){timeline, first_reply(&report, "overview"),
                                                                          first_reply(&report, "hosts")});
    for (const struct report_question *question = report_questions; question < end; question++)
        if (!question->page)
            answer_question(&report, question);
    add_event_details(&report.builder, events);
    if (!has_page(&report, "timeline") && str_is(json_scalar_text(json_object_get(timeline, "event_count")), "0"))
        drop_overview(&report.builder.description);
    return report_file_finish(report.builder.file, &report.builder.description);
}
