/* pjrt.c - exposes the library as a PJRT profiler extension.
 *
 * XLA leaves the struct_size of the profiler's arguments uninitialised, so the sizes cannot be checked. This file
 * therefore touches only the fields that every version of PJRT has. */
#include <errno.h>
#include <stdlib.h>

#include "trace/error.h"
#include "trace/pjrt_abi.h"
#include "trace/proto.h"
#include "trace/space.h"

struct pjrt_error {
    int code;
    char message[MESSAGE_BYTES];
};

struct pjrt_profiler {
    uint64_t flags;
    ridgeline_trace_capture *capture; /* NULL once the capture has been collected */
    uint8_t *space;
    size_t space_size;
};

static struct pjrt_error no_memory = {STATUS_RESOURCE_EXHAUSTED, "ridgeline-trace: out of memory"};

/* XLA starts the profiler of every plug-in, and several plug-ins may share one copy of this library. The profiler that
 * starts first records for all of them. */
static _Atomic(struct pjrt_profiler *) recorder;

static struct pjrt_error *new_error(int code, const char *message)
{
    struct pjrt_error *error = malloc(sizeof *error);
    if (!error)
        return &no_memory;
    error->code = code;
    snprintf(error->message, sizeof error->message, "ridgeline-trace: %.480s", message);
    return error;
}

static struct pjrt_error *last_error(void)
{
    int code = errno == ENOMEM   ? STATUS_RESOURCE_EXHAUSTED
               : errno == EINVAL ? STATUS_INVALID_ARGUMENT
               : errno == EBUSY  ? STATUS_FAILED_PRECONDITION
                                 : STATUS_INTERNAL;
    return new_error(code, ridgeline_trace_error());
}

static struct pjrt_error *no_profiler(void)
{
    return new_error(STATUS_INVALID_ARGUMENT, "the profiler is NULL");
}

static void error_destroy(struct pjrt_error_destroy_args *args)
{
    if (args->error != &no_memory)
        free(args->error);
}

static void error_message(struct pjrt_error_message_args *args)
{
    args->message = args->error->message;
    args->message_size = strlen(args->message);
}

static struct pjrt_error *error_code(struct pjrt_error_code_args *args)
{
    args->code = args->error->code;
    return NULL;
}

/* Reads the capture's flags from a serialised ProfileOptions. Options without a version mean the defaults. */
static uint64_t flags_of(const char *options, size_t size)
{
    uint64_t values[OPTIONS_VERSION + 1] = {0};
    if (!options)
        return 0;
    struct proto_input in = {(const uint8_t *)options, (const uint8_t *)options + size};
    for (struct proto_field field; ridgeline_next_field(&in, &field);)
        if (field.type == PROTO_VARINT && field.number <= OPTIONS_VERSION)
            values[field.number] = field.value;
    if (!values[OPTIONS_VERSION])
        return 0;
    return (values[OPTIONS_HOST_LEVEL] ? 0 : RIDGELINE_TRACE_OMIT_HOST) |
           (values[OPTIONS_DEVICE_LEVEL] ? 0 : RIDGELINE_TRACE_OMIT_DEVICES);
}

static struct pjrt_error *create(struct pjrt_create_args *args)
{
    args->profiler = calloc(1, sizeof *args->profiler);
    if (!args->profiler)
        return &no_memory;
    args->profiler->flags = flags_of(args->options, args->options_size);
    return NULL;
}

static void stop_recording(struct pjrt_profiler *profiler)
{
    ridgeline_trace_stop(profiler->capture);
    atomic_compare_exchange_strong(&recorder, &(struct pjrt_profiler *){profiler}, NULL);
}

static void clear(struct pjrt_profiler *profiler)
{
    ridgeline_trace_free(profiler->capture);
    free(profiler->space);
    *profiler = (struct pjrt_profiler){.flags = profiler->flags};
}

static struct pjrt_error *destroy(struct pjrt_profiler_args *args)
{
    if (args->profiler) {
        stop_recording(args->profiler);
        clear(args->profiler);
        free(args->profiler);
    }
    return NULL;
}

static struct pjrt_error *start(struct pjrt_profiler_args *args)
{
    struct pjrt_profiler *profiler = args->profiler;
    if (!profiler)
        return no_profiler();
    if (atomic_load(&recorder) == profiler)
        return NULL;
    clear(profiler);
    profiler->capture = ridgeline_trace_start(&(struct ridgeline_trace_options){
        .struct_size = sizeof(struct ridgeline_trace_options), .flags = profiler->flags});
    if (!profiler->capture)
        return errno == EBUSY && atomic_load(&recorder) ? NULL : last_error();
    atomic_store(&recorder, profiler);
    return NULL;
}

static struct pjrt_error *stop(struct pjrt_profiler_args *args)
{
    if (!args->profiler)
        return no_profiler();
    stop_recording(args->profiler);
    return NULL;
}

static struct pjrt_error *collect(struct pjrt_collect_args *args)
{
    struct pjrt_profiler *profiler = args->profiler;
    if (!profiler)
        return no_profiler();
    if (profiler->capture) {
        if (args->buffer)
            return new_error(STATUS_FAILED_PRECONDITION, "collect first with no buffer, to learn the size");
        stop_recording(profiler);
        profiler->space = ridgeline_serialize_part(profiler->capture, &profiler->space_size);
        if (!profiler->space)
            return last_error();
        ridgeline_trace_free(profiler->capture);
        profiler->capture = NULL;
    }
    if (!args->buffer)
        args->buffer = profiler->space;
    else if (profiler->space)
        memmove(args->buffer, profiler->space, profiler->space_size);
    args->buffer_size = profiler->space_size;
    return NULL;
}

static const struct pjrt_profiler_api profiler_api = {
    sizeof profiler_api, NULL, {error_destroy, error_message, error_code}, create, destroy, start, stop, collect,
};

static struct pjrt_profiler_extension last_extension = {
    {sizeof last_extension, PJRT_EXTENSION_PROFILER, NULL}, &profiler_api, 0};

void *ridgeline_trace_pjrt_extension(void *next)
{
    struct pjrt_profiler_extension *extension = malloc(sizeof *extension);
    if (!extension) {
        ridgeline_fail(ENOMEM, "there is no memory for the extension");
        return NULL;
    }
    *extension = last_extension;
    extension->base.next = next;
    return extension;
}

const void *ridgeline_trace_pjrt_api(void)
{
    static const struct pjrt_api api = {
        .struct_size = offsetof(struct pjrt_api, errors),
        .extensions = &last_extension.base,
        .version = {.struct_size = sizeof api.version, .major = PJRT_MAJOR_VERSION},
    };
    return &api;
}
