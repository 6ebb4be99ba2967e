/* session_event.h - a reference to an event on any host of a session. */
#pragma once

#include "processing/model/selection.h"

struct session_event {
    const struct session_host *member;
    struct event_ref event;
};
