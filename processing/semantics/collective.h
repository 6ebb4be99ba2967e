/* collective.h - the types of collective operation, and how to recognise them by name.
 *
 * To add a collective or a communication library, edit the tables in collective.c. */
#pragma once

#include "processing/base/text.h"
#include "processing/semantics/event_kind.h"

enum collective_type {
    COLLECTIVE_UNKNOWN,
    COLLECTIVE_ALL_REDUCE,
    COLLECTIVE_ALL_GATHER,
    COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_ALL_TO_ALL,
    COLLECTIVE_SEND_RECV, /* NCCL runs an all-to-all with this kernel too */
    COLLECTIVE_PERMUTE,
    COLLECTIVE_BROADCAST,
    COLLECTIVE_REDUCE,
    COLLECTIVE_SEND,
    COLLECTIVE_RECV,
    COLLECTIVE_BARRIER,
    COLLECTIVE_PLANNING, /* prepares a collective, and moves none of its data */
    COLLECTIVE_TYPE_COUNT
};

/* The name that Ridgeline shows, such as "all-reduce". COLLECTIVE_UNKNOWN and COLLECTIVE_PLANNING give "other". */
const char *collective_type_name(enum collective_type type);

/* Whether no participant can finish before all have begun. That holds for an all-reduce, but not for a broadcast. */
bool collective_ends_together(enum collective_type type);

/* Whether a member exchanges data with single peers of its choice, as the stages of a pipeline do. */
bool collective_is_between_peers(enum collective_type type);

/* Whether the size usually changes from call to call. */
bool collective_size_varies(enum collective_type type);

/* Whether the buffers of an op with this name or opcode are only an upper limit on what it sends, as in a ragged
 * all-to-all. Such an op has no size. */
bool collective_size_is_limit(const char *name);

/* The bytes that each participant sends, given the sizes of its input and output. This is the least that any algorithm
 * sends, which is what a ring sends. NaN if the type has no formula, or if a number that the formula needs is NaN. */
double collective_sent_bytes(enum collective_type type, double in_bytes, double out_bytes, double group_size);

/* The type of something that is already known to communicate. `name` may be a kernel's or an op's name, an HLO opcode
 * or category, a JAX primitive or a PyTorch annotation, in any letter case. */
enum collective_type collective_type_from_name(const char *name);

/* The phase that an op's name, opcode or category ends with: "copy-done.2", "all-gather.1.call-update". */
enum async_phase async_phase_from_name(const char *name);

/* The phase of an XLA collective. The op's name decides if the opcode is "" or "fusion". */
enum async_phase collective_phase(const char *opcode, const char *op_name);

/* Whether a GPU kernel belongs to a communication library or is named after a collective. */
bool kernel_is_collective(const char *kernel_name);

/* Whether an XLA op's name or category is that of a collective: "all-reduce-start.3", "psum.1". */
bool op_is_collective(const char *name_or_category);

/* Whether a range is one that torch.distributed puts around a collective, such as "nccl:all_reduce". */
bool annotation_is_collective(const char *name);

/* Whether a line of HLO transfers between TPU slices, over the data-centre network. */
bool collective_crosses_slices(struct str hlo_line);
