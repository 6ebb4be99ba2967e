/* collective_op.h - which collective an op or a kernel performs: its type, its size and its group.
 *
 * An XLA op states these in its HLO. A PyTorch kernel states them in its own arguments, in those of the operator that
 * launched it, or in a range around the launch. */
#pragma once

#include "processing/model/host.h"
#include "processing/semantics/collective.h"

enum collective_flag {
    COLLECTIVE_SPLIT = 1,            /* several groups run the collective side by side under one key */
    COLLECTIVE_MAYBE_SPLIT = 2,      /* a kernel or a fusion for which the file names no group */
    COLLECTIVE_LOCAL = 4,            /* all its participants are on this host */
    COLLECTIVE_ASYNC = 8,            /* one op starts it and another waits for it */
    COLLECTIVE_CROSS_SLICE = 16,     /* over the network between TPU slices */
    COLLECTIVE_SIZED_BY_MEMBER = 32, /* `bytes` is one member's part, and the file gives no group size */
    COLLECTIVE_PAIRED = 64,          /* each call has one peer, however large the group is */
};

/* One collective of a program, or the kernels of one name, size and group. It may be called many times. */
struct collective {
    const char *name;
    const char *program_id, *group; /* "" if unknown */
    const char *axis, *ranks;       /* the description and the ranks of PyTorch's process group; "" if unknown */
    const char *group_shape;        /* see group_shape_text() */
    enum collective_type type;
    uint64_t key;           /* equal on all hosts that take part in the same calls */
    double bytes;           /* the larger of a participant's input and output; NaN if unknown */
    uint32_t group_size;    /* 0 if unknown */
    uint32_t groups_number; /* 1 + the position of its replica groups in the host's `group_texts`, or 0 */
    uint32_t flags;         /* a set of enum collective_flag */
};

/* Collectives with the same row key share a row of the communication table. The key is that row's id. */
uint64_t collective_row_key(const struct collective *collective);

/* Fills in what `collective` lacks from a second op that describes the same transfer. */
void collective_complete(struct collective *collective, const struct collective *source);

/* An op or a kernel that performs a collective, or one phase of it. */
struct collective_op {
    struct collective collective;
    enum async_phase phase;
    const char *earlier_op;      /* for an update or a done, the name of its operand */
    uint64_t stem_hash;          /* op_name_stem_hash() of its name */
    struct collective_op *start; /* for the caller to set: the start that an update or a done belongs to */
    double received_bytes;       /* the output of one of PyTorch's collectives; NaN if unknown */
    uint32_t number;             /* free for the caller's use; 0 at first */
};

/* Set the pools and the host, and zero the rest. A collective's texts go to `pool`, and all else to `scratch`. */
struct collective_op_cache {
    struct pool *pool, *scratch;
    const struct host *host;
    struct map ops, groups_by_text;
    uint64_t pipeline_key; /* a hash of the ranks of the host's pipeline; 1 if it has none, and 0 until that is known */
    text_list group_texts; /* the distinct texts of replica groups that split the devices */
};

/* `event` must have ACTIVITY_COMMUNICATION. Events that agree in all but time get the same pointer. */
struct collective_op *collective_op_of(struct collective_op_cache *cache, struct event_ref event);
