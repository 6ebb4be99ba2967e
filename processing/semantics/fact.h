/* fact.h - facts are the few arguments of an event that analyses need, under names that no vendor owns. They are kept
 * in the event's label; other arguments are decoded from the file on request. classify/argument_keys.c maps each
 * vendor's keys to facts. */
#pragma once

#include "processing/semantics/event_kind.h"

enum fact {
    FACT_LONG_NAME, /* an op's line of HLO, or a TensorFlow op's full name */
    FACT_HLO_OP,
    FACT_HLO_CATEGORY,
    FACT_MODULE,
    FACT_PROGRAM,
    FACT_FRAMEWORK_OP, /* scope/name:type */
    FACT_OP_NAME,      /* FACT_FRAMEWORK_OP as XLA's GPU annotations give it */
    FACT_SOURCE,
    FACT_STACK,
    FACT_SHAPES,
    FACT_TYPES,
    FACT_STRIDES,
    FACT_CONCRETE_INPUTS, /* the values of a PyTorch operator's scalar inputs, as a JSON array of strings */
    FACT_TENSOR_SHAPES,   /* of a TensorFlow op's inputs: "(float[8,4];int32[])" */
    FACT_EQUATION,        /* of TensorFlow's Einsum: "(ab,bc->ac)" */
    FACT_KERNEL_DETAILS,
    FACT_COPY_DETAILS,
    FACT_COPY_BYTES,
    FACT_COLLECTIVE, /* PyTorch describes a collective with this fact and the next four */
    FACT_IN_ELEMENTS,
    FACT_OUT_ELEMENTS,
    FACT_ELEMENT_TYPE,
    FACT_GROUP_SIZE,
    FACT_GRID,
    FACT_BLOCK,
    FACT_REGISTERS,
    FACT_SHARED_BYTES,
    FACT_OCCUPANCY,
    FACT_FLOPS,
    FACT_MODEL_FLOPS, /* the only count of FLOPs in the JSON of a TPU capture */
    FACT_BYTES,
    FACT_MEMORY_BREAKDOWN, /* "space:read_bytes:written_bytes" between commas, by XLA's number for the space */
    FACT_GRAPH,            /* the id of the CUDA graph that replays a kernel; Kineto writes 0 for none */
    FACT_GRAPH_NODE,       /* the id of the kernel's node; ids ascend in the order in which a graph's nodes were made */
    FACT_INPUT_STAGE,      /* how Grain describes a stage, with its transform and options */
    FACT_DEVICE,
    FACT_STEP,
    FACT_COUNT
};

/* What this layer may know of a classified event: see label_texts(). `name` is NULL if there is no such event. */
struct event_texts {
    const char *name;
    const char *const *facts; /* FACT_COUNT texts, "" where absent */
    enum kind kind;
    enum activity activity;
};

/* Returns NaN for a count of FLOPs, bytes or elements that is negative or absurdly large, and any other unchanged. */
double plausible_count(double count);

/* The count at the start of a fact's text, or NaN. */
double fact_to_count(const char *text);
