/* views.h - declares the handler of each view. */
#pragma once

#include "handlers/request.h"

#define VIEW(name, ...) void handle_##name(struct request *request);
#include "handlers/views.def"
#undef VIEW
