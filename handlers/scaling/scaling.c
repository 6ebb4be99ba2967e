/* scaling.c - the `scaling` view. */
#include "handlers/compare/run_loading.h"
#include "handlers/compare/run_parameters.h"
#include "handlers/reply_fields.h"
#include "handlers/scaling/scaling_loading.h"
#include "handlers/scaling/scaling_text.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "processing/analysis/scaling/scaling_summary.h"

enum { MOST_DEVICES = 10000000 };

static const struct parameter_spec job_parameter = {
    .name = "job",
    .type = PARAMETER_TEXT,
    .meaning = "The id or name of one session of the job. Its other runs are looked for in the folders around it.",
    .default_note = "the job that ran on the most different numbers of devices",
};

static const struct parameter_spec sessions_parameter = {
    .name = "sessions",
    .type = PARAMETER_LIST,
    .meaning = "Exactly these sessions are the runs of the job: ids or names, separated by semicolons.",
    .default_note = "those that are found from `job`",
};

/* The choices are in the order of enum scaling_kind. */
static const struct parameter_spec scaling_parameter = {
    .name = "scaling",
    .type = PARAMETER_CHOICE,
    .meaning = "`strong` if the whole job's work in a step stays the same, and `weak` if each device's does. `auto` "
               "finds that out from the settings or the FLOPs.",
    .choices = CHOICES("auto", "strong", "weak"),
};

static const struct parameter_spec devices_parameter = {
    .name = "devices",
    .type = PARAMETER_LIST,
    .meaning = "The whole job's number of devices, for sessions that do not show it: `SESSION:COUNT`, separated by "
               "semicolons.",
};

static const struct parameter_spec group_parameter = {
    .name = "group",
    .type = PARAMETER_CHOICE,
    .meaning = "What each row stands for.",
    .choices = CHOICES("run", "loss"),
};

const struct view_interface scaling_interface = {
    .parameters = PARAMETERS(RUN_TABLE_GROUP, MARKERS_GROUP, &job_parameter, &sessions_parameter, &scaling_parameter,
                             &devices_parameter, &group_parameter, &setting_parameters[RUN_TEXT_COUNT + RUN_WARMUP]),
    .tables = TABLES({TABLE_scaling, "rows[]", NULL}, {TABLE_scaling_losses, "rows[]", "with `group=loss`"},
                     {TABLE_scaling_losses, "losses[]", NULL}, {TABLE_scaling_left_out, "left_out[]", NULL}),
};

static const struct catalog_session *session_named(const struct request *request, const struct parameter_spec *spec,
                                                   const char *key)
{
    const struct catalog_session *session = catalog_find(request->pool, request->catalog, key);
    if (!session)
        fail(ERR_NOT_FOUND, "%s: there is no session \"%.80s\". The view `sessions` lists those there are", spec->name,
             key);
    return session;
}

static struct stated_devices parse_devices(const struct request *request, const char *text)
{
    const char *colon = strrchr(text, ':'), *at = colon ? colon + 1 : "";
    size_t count = 0;
    if (!colon || !text_take_number(&at, &count) || *at || count < 1 || count > MOST_DEVICES)
        fail(ERR_BAD_REQUEST, "devices: \"%.80s\" must be a session, a colon and a number from 1 to %d", text,
             MOST_DEVICES);
    const char *key = text_copy(request->pool, str_between(text, colon));
    return (struct stated_devices){session_named(request, &devices_parameter, key), (int64_t)count};
}

static struct job_search request_job_search(const struct request *request)
{
    struct pool *pool = request->pool;
    const char *job = parameter_text(request, &job_parameter);
    struct job_search search = {.anchor = job ? session_named(request, &job_parameter, job) : NULL};
    text_list keys = split_sessions(pool, parameter_text(request, &sessions_parameter));
    text_list counts = split_sessions(pool, parameter_text(request, &devices_parameter));
    struct map seen = {0};
    VEC_EACH (key, keys) {
        const struct catalog_session *session = session_named(request, &sessions_parameter, *key);
        if (map_number(pool, &seen, hash_text(session->id, 0)) == search.chosen.count)
            VEC_PUSH(pool, search.chosen, session);
    }
    VEC_EACH (text, counts)
        VEC_PUSH(pool, search.stated, parse_devices(request, *text));
    return search;
}

static const char *explain_unavailable(struct pool *pool, scaling_samples samples)
{
    if (scaling_samples_size_count(pool, samples) > 1)
        return NULL;
    if (samples.count == 0)
        return "Scaling needs runs with steps and with work on devices, and there is no such run of this job.";
    size_t devices = (size_t)samples.items[0]->device_count;
    return text_format(pool,
                       "This job was found only on %zu device%s. Record it on another number of devices too, into a "
                       "folder beside this one, and open the folder that holds both.",
                       devices, devices == 1 ? "" : "s");
}

void handle_scaling(struct request *request)
{
    struct pool *pool = request->pool;
    struct buffer *out = &request->body;
    enum scaling_kind stated = (enum scaling_kind)parameter_choice(request, &scaling_parameter);
    bool by_loss = parameter_choice(request, &group_parameter) == 1;
    enum run_format format = request_run_format(request);
    check_settings(pool, request_parameters(request));
    struct job_search search = request_job_search(request);

    struct job_sessions found = job_sessions_load(request, &search);
    const struct scaling *scaling = scaling_measure(pool, scaling_runs_build(pool, found.samples, stated));
    const char *unavailable = explain_unavailable(pool, found.samples);
    text_list notes = unavailable ? (text_list){0} : scaling_notes(pool, scaling);
    if (found.unread_count)
        VEC_PUSH(pool, notes,
                 text_format(pool, "%zu older sessions were not examined. Choose the sessions to include them.",
                             found.unread_count));
    if (format >= RUN_FORMAT_TEXT) {
        write_scaling_text(request, scaling, unavailable, notes, found.left_out);
        return;
    }
    if (!table_begin(request, "scaling",
                     by_loss ? TABLE_OF(scaling_losses, scaling->losses) : TABLE_OF(scaling, scaling->rows)))
        return;
    json_add_text(out, "scaling", unavailable ? NULL : scaling_kind_name(scaling->runs.kind));
    json_add_text(out, "work_source", unavailable ? NULL : work_source_name(scaling->runs.source));
    json_add_text(out, "basis", unavailable ? NULL : scaling_basis(pool, scaling));
    json_add_text(out, "summary", unavailable ? NULL : scaling_summary(pool, scaling));
    table_write_rows(out, "losses", TABLE_OF(scaling_losses, scaling->losses), SIZE_MAX);
    table_write_rows(out, "left_out", TABLE_OF(scaling_left_out, found.left_out), SIZE_MAX);
    write_texts(out, "notes", notes);
    if (unavailable)
        json_add_text(out, "unavailable", unavailable);
    json_close(out, '}');
}
