/* arguments.h - decodes the arguments and links of events from the file, when they are asked for. */
#pragma once

#include "processing/model/host.h"

extern const struct reader xplane_reader;
