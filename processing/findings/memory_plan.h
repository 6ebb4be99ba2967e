#pragma once

#include "processing/analysis/memory/main_plan.h"
