/* header.h - reads the members of the top-level object other than its events. */
#pragma once

#include "processing/read/chrome_json/assembly.h"

/* Gives the host its base time, its properties and the collector's messages. The processes must exist. */
void header_read(struct trace_assembly *assembly);
