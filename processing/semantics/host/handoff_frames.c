#include "processing/semantics/host/handoff_frames.h"

#include "processing/semantics/host/python_frames.h"
#include "processing/semantics/name_match.h"

static bool names_generator_of_batches(const char *function)
{
    if (name_has_word(function, NAME_LIST("run", "step", "loop", "main", "fit", "epoch", "with", "on", "process")))
        return false;
    return name_has_word(function, NAME_LIST("batches", "minibatches", "loader", "dataloader", "prefetch")) ||
           (name_has_word(function, NAME_LIST("batch", "data", "dataset", "examples", "samples")) &&
            name_has_word(function,
                          NAME_LIST("gen", "generate", "generator", "iter", "iterate", "iterator", "stream")));
}

static bool names_other_work(const char *file, const char *function)
{
    /* A server waits for requests in ZeroMQ's poll, and vLLM's engine takes them from its input queue. */
    if (text_starts(file, "poll.py") || strstr(function, "process_input_queue"))
        return true;
    if (text_starts(file, "contextlib.py") || name_has_any_case(file, NAME_LIST("checkpoint", "ckpt")))
        return true;
    return name_has_word(function, NAME_LIST("save", "saver", "write", "writer", "upload", "flush", "dump", "log",
                                             "logger", "logging", "metrics", "summary", "compile", "rpc", "request",
                                             "requests", "response", "engine"));
}

enum handoff_role handoff_role_of_frame(const char *frame)
{
    if (text_is(frame, "$builtins next") || text_is(frame, "<built-in function next>"))
        return HANDOFF_GENERATOR;
    const char *slash = strrchr(frame, '/'), *space = strrchr(frame, ' ');
    const char *file = slash ? slash + 1 : frame + (frame[0] == '$'), *function = space ? space + 1 : "";
    if (!frame_names_code(frame))
        return HANDOFF_PLUMBING;
    bool is_queue = text_starts_one_of(file, NAME_LIST("queue.py", "queues.py")),
         is_future = text_starts(file, "_base.py");
    if (is_queue && text_is(function, "get"))
        return HANDOFF_QUEUE_GET;
    if (is_future && text_is(function, "result"))
        return HANDOFF_FUTURE_RESULT;
    if ((is_queue && text_is(function, "put")) || (is_future && text_is(function, "set_result")))
        return HANDOFF_DELIVERY;
    if (is_queue || is_future ||
        text_starts_one_of(file, NAME_LIST("threading.py", "thread.py", "selectors.py", "connection.py")))
        return HANDOFF_PLUMBING;
    if (names_other_work(file, function))
        return HANDOFF_NOT_INPUT;
    return names_generator_of_batches(function) ? HANDOFF_GENERATOR : HANDOFF_NONE;
}
