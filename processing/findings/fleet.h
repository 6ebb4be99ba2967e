/* fleet.h - the rules for findings on a run on several hosts. */
#pragma once

#include "processing/findings/context.h"

finding_check check_straggler;
