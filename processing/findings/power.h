/* power.h - the rules for findings on throttled devices. */
#pragma once

#include "processing/findings/context.h"

finding_check check_throttling;
