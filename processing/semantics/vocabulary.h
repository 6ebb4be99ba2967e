/* vocabulary.h - the tables of names: which kernels are collectives, which host calls wait for input, and so on. */
#pragma once

#include "processing/model/label.h"

bool name_is_collective_kernel(const char *name);
bool name_is_copy(const char *name);
bool name_marks_dropped_events(const char *name);
/* Whether an "operator" of an old Kineto trace is really a range that PyTorch or the user named. */
bool name_is_user_range(const char *name);

/* From an HLO instruction's category if the file gives one, else from its name. */
enum activity activity_of_op(const char *name, const char *category);
enum activity activity_of_host_call(const char *name, enum kind kind);
