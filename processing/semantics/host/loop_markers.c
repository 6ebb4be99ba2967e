#include "processing/semantics/host/loop_markers.h"

#include "processing/semantics/host/python_frames.h"

bool name_is_loop_marker(const char *name, enum loop_marker marker)
{
    switch (marker) {
    case LOOP_MARKER_LOADER:
        return text_starts(name, "enumerate(DataLoader)");
    case LOOP_MARKER_OPTIMIZER:
        return text_starts(name, "Optimizer.step") || text_is(name, "train_function");
    case LOOP_MARKER_MODULE:
        return frame_module_name(name) != NULL;
    }
    return false;
}

bool thread_is_named_main(const char *thread_name)
{
    return text_starts(thread_name, "python") || text_starts(thread_name, "main");
}
