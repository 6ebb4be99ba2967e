/* classify.h - what the names in a profile mean. Both readers ask here, since JAX's JSON uses the XSpace's names. */
#pragma once

#include "processing/model/host.h"

/* The meaning of an argument's key. Values below FACT_COUNT are facts (enum fact). */
enum key {
    KEY_CORRELATION = FACT_COUNT, /* the tag of a launch, kernel or copy */
    KEY_SEQUENCE,                 /* the tag of a PyTorch operator */
    KEY_RUN,                      /* the tag of an op that XLA ran on the CPU, if it has no other */
    KEY_METRIC,                   /* any of NVIDIA's hardware metrics, such as dram__bytes_read.sum */
    KEY_COUNTER_VALUE,            /* of the hardware counter that the event is named after */
    KEY_BYTES_CHANGED,            /* see struct memory_arguments */
    KEY_BYTES_RESERVED,
    KEY_FRAGMENTATION,
    KEY_ADDRESS,
    KEY_BYTES_IN_USE,    /* a sample of a memory counter... */
    KEY_ALLOCATOR,       /* ...of the allocator with this name or number... */
    KEY_ALLOCATOR_TYPE,  /* ...and, in PyTorch, of this device type */
    KEY_DEVICE_DURATION, /* by the device's own clock: see track_add_device_duration() */
    KEY_PRODUCER,
    KEY_PRODUCER_TYPE,
    KEY_CONSUMER,
    KEY_CONSUMER_TYPE,
    KEY_OTHER
};

#define KEY_BIT(key) ((uint64_t)1 << (key))
_Static_assert(KEY_OTHER < 64, "keys are bits of one word");

/* An event's facts belong in its label only if it has one of these keys. Without them, "name", "tf_op" and the like
 * are ordinary arguments that differ from event to event. */
#define TELLING_KEYS                                                                                                   \
    (KEY_BIT(FACT_LONG_NAME) | KEY_BIT(FACT_HLO_OP) | KEY_BIT(FACT_HLO_CATEGORY) | KEY_BIT(FACT_SHAPES) |              \
     KEY_BIT(FACT_KERNEL_DETAILS) | KEY_BIT(FACT_GRID) | KEY_BIT(FACT_STEP) | KEY_BIT(FACT_COLLECTIVE) |               \
     KEY_BIT(KEY_CORRELATION))

/* Compares with every known key in turn: keep a cache in front of it. */
enum key classify_key(struct str key);

/* The digits of the size in an XSpace's memcpy_details or memset_details; empty if there are none. */
struct str classify_copy_size(struct str details);

/* Sets is_device and is_auxiliary from a name such as "/device:TPU:0". */
void classify_process(struct process *process);

/* The role of an XSpace's line, or of the thread that it became in JSON. */
enum role classify_line(const struct process *process, const char *line_name);

/* Whether the events of a line hold counter samples in their arguments. */
bool classify_is_counter_line(const char *line_name);

/* The name of the counter that an argument is a sample of; empty if it is of none. On a line of counters, any argument
 * may be one. */
struct str classify_counter(struct str key, const struct label *label, bool on_counter_line);

#define COUNTER_KEYS (KEY_BIT(KEY_METRIC) | KEY_BIT(KEY_COUNTER_VALUE))

/* The role of the track that holds an event of this Kineto category: ROLE_STREAM for device work, ROLE_NOTES for other
 * things on a device, and ROLE_THREAD for the rest and for any other category. */
enum role classify_category(struct str category);

/* Sets the kind and activity of a draft, and interns it. Kineto's categories settle the kind whatever the role. */
const struct label *classify_label(struct label_table *table, struct label_draft *draft, enum role role,
                                   bool has_correlation);
