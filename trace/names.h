/* names.h - the process's table of interned names. The table is lock-free, has a fixed capacity, and never removes a
 * name. */
#pragma once

#include <stdint.h>

/* These names take no room in the table, so they are available even when the table is full. No name has the id 0. */
enum known_name {
    NAME_TOO_MANY = 1,
    NAME_STEP_NUMBER,
    NAME_IS_ROOT,
    NAME_PRODUCER,
    NAME_PRODUCER_TYPE,
    NAME_CONSUMER,
    NAME_CONSUMER_TYPE,
    NAME_COUNTER_VALUE,
    NAME_COUNTER_LINE,
    NAME_UNFINISHED,
    NAME_UNFINISHED_STEP,
    NAME_CLIPPED,
    NAME_LOSS_LINE,
    NAME_HOST_LOSS,
    NAME_DEVICE_LOSS,
    NAME_LOST_EVENTS,
    NAME_LOST_ARGUMENTS,
    NAME_WARNING,
    KNOWN_NAMES
};

enum { NAME_SLOTS = 1 << 17, NAME_IDS = KNOWN_NAMES + NAME_SLOTS };

/* Returns a name's text. For an id that was never handed out, returns the text of NAME_TOO_MANY. */
const char *ridgeline_name_text(uint32_t id);
