/* roofline.h - the rules for findings on ops that stay far below the device's ceilings. */
#pragma once

#include "processing/findings/context.h"

finding_check check_below_roof;
finding_check check_fp32_products;
finding_check check_memory_bound;
finding_check check_small_ops;
