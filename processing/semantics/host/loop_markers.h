/* loop_markers.h - the names that show where the user's loop runs, and which work belongs to one of its turns. */
#pragma once

#include "processing/base/text.h"

/* A call that a training or inference loop usually makes once in each step. */
enum loop_marker {
    LOOP_MARKER_LOADER,         /* taking a batch from PyTorch's DataLoader */
    LOOP_MARKER_OPTIMIZER,      /* PyTorch's optimizer step, or Keras's training function */
    LOOP_MARKER_LOSS_SCALE,     /* GradScaler's update, which also ends a turn whose optimizer step it skipped */
    LOOP_MARKER_MODULE,         /* the forward pass of an nn.Module */
    LOOP_MARKER_COMPILED_GRAPH, /* a call of one graph that torch.compile made */
    LOOP_MARKER_NUMBERED,       /* an annotation such as "iteration_7" */
};

bool name_is_loop_marker(const char *name, enum loop_marker marker);

/* Whether a marker may be no step if it is a capture's last. PyTorch opens one more step just before it stops. */
bool marker_may_be_stub(const char *name);

/* The arguments with which XProf says that events on a device's track of steps belong to one step. */
enum { STEP_GROUP_ID, STEP_GROUP_NAME, STEP_GROUP_KEY_COUNT };
extern const char *const step_group_keys[STEP_GROUP_KEY_COUNT];

/* Returns a number that stands for the function from which a program such as "jit_train(7)" was compiled. */
uint64_t program_function_key(const char *program_name);

/* Returns that number for the function that a host span such as "PjitFunction(train)" calls, or 0 for any other span.
 */
uint64_t called_function_key(const char *span_name);

/* Whether a marker or a program is named like work that interrupts a loop now and then, such as an evaluation. */
bool name_suggests_interlude(const char *name);

/* Whether a program is named like one that does a whole step, and not only a part such as one batch's gradients. */
bool program_suggests_whole_step(const char *name);

/* The part of a model that an annotation is named after. A sublayer is attention, an MLP or the like. */
enum model_part { MODEL_PART_NONE, MODEL_PART_LAYER, MODEL_PART_SUBLAYER };
enum model_part model_part_of(const char *name);

/* Whether a program is named like one that applies gradients. */
bool program_suggests_update(const char *name);

/* A hash of a name without its digits, which the numbered markers of one loop share. */
uint64_t marker_loop_key(const char *name);

/* Whether a thread has a name that the interpreter's main thread usually has. */
bool thread_is_named_main(const char *thread_name);
