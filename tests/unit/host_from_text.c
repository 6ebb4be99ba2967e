#include "tests/unit/host_from_text.h"

#include <inttypes.h>
#include <stdlib.h>

#include "processing/base/json_writer.h"
#include "processing/model/cursor.h"
#include "processing/model/finish/finish.h"
#include "processing/model/track_builder.h"
#include "processing/semantics/classify/argument_keys.h"
#include "tests/unit/unit.h"

/* One line, cut at its bars. */
struct text_line {
    char *head;
    property_list arguments;
};

struct text_host_builder {
    struct host *host;
    struct process *process;
    struct track *track;
};

static char *trim(char *text)
{
    text += strspn(text, " ");
    for (char *end = text + strlen(text); end > text && end[-1] == ' ';)
        *--end = '\0';
    return text;
}

static struct text_line split_line(struct pool *pool, const char *start)
{
    char *rest = text_copy(pool, (struct str){start, strcspn(start, "\n")});
    struct text_line line = {.head = trim(strsep(&rest, "|"))};
    while (rest) {
        char *value = strsep(&rest, "|"), *key = strsep(&value, "=");
        EXPECT(value, "the argument \"%s\" has no value", key);
        VEC_PUSH(pool, line.arguments, (struct property){trim(key), trim(value)});
    }
    return line;
}

/* Removes the last word from `text` and returns that word as a number. */
static double take_last_number(char *text)
{
    char *space = strrchr(text, ' '), *word = space ? space + 1 : text, *end;
    double number = strtod(word, &end);
    EXPECT(end > word && !*end, "\"%s\" does not end with a number", text);
    *word = '\0';
    trim(text);
    return number;
}

static void read_arguments(const struct host *host, struct event_ref event, struct pool *scratch, argument_fn *visit,
                           void *context)
{
    const char *text = host->reader_data;
    struct text_line line = split_line(scratch, text + track_file_offset(event.track, event.index));
    VEC_EACH (argument, line.arguments) {
        struct buffer json = {.pool = scratch};
        wide_t number;
        if (decimal_parse(str_of(argument->value), 0, &number) || argument->value[0] == '[')
            buffer_add_text(&json, argument->value);
        else
            json_quote(&json, str_of(argument->value));
        visit(context, str_of(argument->key), buffer_str(&json));
    }
}

static void add_process(struct text_host_builder *builder, const char *name, property_list arguments)
{
    struct process *process = builder->process = host_add_process(builder->host, str_of(name));
    if (text_is(property_get(&arguments, "is_device"), "1"))
        process_set_is_device(process, true);
    process->model = property_get(&arguments, "device_type_string");
    process->properties = arguments;
    builder->track = NULL;
}

static void add_track(struct text_host_builder *builder, const char *name, const char *role_text)
{
    if (!builder->process)
        add_process(builder, "/host:CPU", (property_list){0});
    enum role role = *role_text ? 0 : role_from_line_name(builder->process->kind, name);
    while (*role_text && role < ROLE_COUNT && !text_is(role_name(role), role_text))
        role++;
    EXPECT(role < ROLE_COUNT, "there is no role \"%s\"", role_text);
    builder->track = host_add_track(builder->host, builder->process, str_of(name), role);
    track_allocate(builder->track, 0, role == ROLE_COUNTER ? 0 : TRACK_TAGS | TRACK_FILE_OFFSETS);
}

static void add_event(struct text_host_builder *builder, struct text_line line, size_t offset)
{
    if (!builder->track)
        add_track(builder, "main", "");
    struct track *track = builder->track;
    double last = take_last_number(line.head);
    int64_t start_ps = (int64_t)take_last_number(line.head);
    if (track->role == ROLE_COUNTER) {
        track_append_sample(track, start_ps, last);
        return;
    }
    EXPECT((int64_t)last >= start_ps, "\"%s\" ends before it starts", line.head);

    struct label_draft draft = {.name = str_of(line.head), .category = str_of(property_get(&line.arguments, "cat"))};
    uint64_t tag = 0;
    bool has_correlation = false;
    VEC_EACH (argument, line.arguments) {
        enum key key = classify_key(str_of(argument->key));
        if (key < (enum key)FACT_COUNT)
            draft.facts[key] = str_of(argument->value);
        else if (key == KEY_CORRELATION || key == KEY_SEQUENCE || key == KEY_RUN)
            tag = strtoull(argument->value, NULL, 10) + 1;
        has_correlation |= key == KEY_CORRELATION;
    }
    const struct label *label = label_classify(builder->host->labels, &draft, track->role, has_correlation);
    size_t row = track_append_span(track, label, start_ps, (int64_t)last);
    track_set_tag(track, row, tag);
    track_set_file_offset(track, row, offset);
}

struct host *host_from_text(const char *text)
{
    static const struct reader text_reader = {.format = "trace", .read_arguments = read_arguments};
    struct text_host_builder builder = {.host = host_new(pool_new(test_pool), NULL)};
    builder.host->reader = &text_reader;
    builder.host->reader_data = (void *)text;
    for (const char *at = text; *(at += strspn(at, "\n")); at += strcspn(at, "\n")) {
        struct text_line line = split_line(builder.host->pool, at);
        if (text_starts(at, "process "))
            add_process(&builder, trim(line.head + strlen("process")), line.arguments);
        else if (text_starts(at, "track "))
            add_track(&builder, trim(line.head + strlen("track")), property_get(&line.arguments, "role"));
        else if (text_starts(at, "counter "))
            add_track(&builder, trim(line.head + strlen("counter")), role_name(ROLE_COUNTER));
        else
            add_event(&builder, line, (size_t)(at - text));
    }
    host_finish(builder.host, NULL, 0);
    return builder.host;
}

const struct track *track_named(const struct host *host, const char *name)
{
    VEC_EACH (track, host->tracks)
        if (text_is((*track)->name, name))
            return *track;
    ck_abort_msg("there is no track \"%s\"", name);
    return NULL;
}

const char *track_to_text(const struct track *track)
{
    struct buffer text = {.pool = test_pool};
    for (size_t i = 0; i < track->count; i++) {
        if (track->role == ROLE_COUNTER) {
            struct counter_point point = counter_point_at(track, i);
            buffer_add_format(&text, "%" PRId64 " %g\n", point.time_ps, point.value);
        } else {
            struct event event = event_at(track, i);
            buffer_add_format(&text, "%s %" PRId64 " %" PRId64 "\n", event.label->name, event.start_ps, event.end_ps);
        }
    }
    return buffer_text(&text);
}
