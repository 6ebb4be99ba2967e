#pragma once

#include "processing/model/host.h"
#include "processing/semantics/classify/argument_keys.h"
#include "processing/semantics/classify/counter_samples.h"
#include "processing/semantics/classify/event.h"

#define TELLING_KEYS LABEL_KEYS
#define classify_label label_classify
#define classify_counter(key, label, on_line) classify_counter_name(key, (label)->name, on_line)
