#pragma once

#include "processing/derive/cost/cost.h"
#include "processing/semantics/cost/torch_inputs.h"

#define torch_inputs_read(label, kernel, inputs) torch_inputs_parse((label)->facts, kernel, inputs)
#define torch_type_bytes(name) data_type_bytes(data_type_from_name(name))
