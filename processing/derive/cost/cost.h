#pragma once

#include "processing/model/label.h"
#include "processing/semantics/cost/cost.h"
#include "processing/semantics/name_match.h"
