/* host_info_aggregate.h - a struct host_info as an aggregate, which every summary holds. */
#pragma once

#include "processing/aggregate/aggregator.h"

extern const struct host_aggregate_type host_info_aggregate;
