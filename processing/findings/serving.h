/* serving.h - the findings on an LLM server's iterations. */
#pragma once

#include "processing/findings/context.h"

finding_check check_scheduler_gaps, check_decode_stalled;
