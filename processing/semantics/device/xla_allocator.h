/* xla_allocator.h - the arguments that the allocator of XLA and TensorFlow writes with each event. */
#pragma once

#include "processing/base/text.h"

/* The state of the allocator after the event. Both values are byte counts. */
enum xla_allocator_state { XLA_AVAILABLE_BYTES, XLA_LIFETIME_PEAK_BYTES, XLA_ALLOCATOR_STATE_COUNT };

extern const char *const xla_allocator_state_keys[XLA_ALLOCATOR_STATE_COUNT];

/* What was allocated, and for which op. */
enum xla_allocation_argument {
    XLA_ALLOCATION_OP,
    XLA_ALLOCATION_DIMENSIONS, /* such as "[8,128]" */
    XLA_ALLOCATION_DATA_TYPE,  /* a value of TensorFlow's DataType */
    XLA_ALLOCATION_REGION,
    XLA_ALLOCATION_REQUESTED_BYTES,
    XLA_ALLOCATION_ARGUMENT_COUNT
};

extern const char *const xla_allocation_keys[XLA_ALLOCATION_ARGUMENT_COUNT];

/* False for "" and for the placeholders that the allocator writes when it does not know a value. */
bool xla_allocation_value_is_known(const char *value);
