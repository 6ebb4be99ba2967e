/* parallelism.h - the rules for findings on pipelines. */
#pragma once

#include "processing/findings/context.h"

finding_check check_pipeline_imbalance, check_pipeline_bubbles;
