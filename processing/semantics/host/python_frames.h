/* python_frames.h - what the name of a Python frame in a PyTorch trace says. PyTorch writes a frame as
 * "file.py(12): function", and the call of a module as "nn.Module: Linear_0". */
#pragma once

#include "processing/base/text.h"

/* Both parts point into the frame's name. */
struct frame_location {
    struct str file, line;
};

/* `line` is empty if the frame has no source line. */
struct frame_location frame_location(const char *frame);

/* The name of the nn.Module that the frame calls, or NULL. */
const char *frame_module_name(const char *frame);

/* Whether the frame is code of PyTorch or of Python's library, rather than the user's. */
bool frame_is_framework(const char *frame);

/* Whether the frame belongs to activation checkpointing, and whether it is the call that recomputes the activations. */
bool frame_is_checkpoint(const char *frame);
bool frame_recomputes(const char *frame);

/* Whether the frame is one of the standard library's in which a thread waits for another thread. The frames
 * that start a thread are not. */
bool frame_waits_for_thread(const char *frame);

/* Whether the frame names a source file or an nn.Module. The frame of a built-in function names neither. */
bool frame_names_code(const char *frame);

/* Whether the frame has the same name in every call. The frames of built-in functions may hold an object's
 * address. */
bool frame_has_stable_name(const char *frame);
