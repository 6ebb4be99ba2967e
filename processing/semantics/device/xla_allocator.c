#include "processing/semantics/device/xla_allocator.h"

const char *const xla_allocator_state_keys[XLA_ALLOCATOR_STATE_COUNT] = {
    [XLA_AVAILABLE_BYTES] = "bytes_available",
    [XLA_LIFETIME_PEAK_BYTES] = "peak_bytes_in_use",
};

const char *const xla_allocation_keys[XLA_ALLOCATION_ARGUMENT_COUNT] = {
    [XLA_ALLOCATION_OP] = "tf_op",
    [XLA_ALLOCATION_DIMENSIONS] = "shape",
    [XLA_ALLOCATION_DATA_TYPE] = "data_type",
    [XLA_ALLOCATION_REGION] = "region_type",
    [XLA_ALLOCATION_REQUESTED_BYTES] = "requested_bytes",
};

bool xla_allocation_value_is_known(const char *value)
{
    return *value && !text_is(value, "(null)") && !text_is(value, "dummy");
}
