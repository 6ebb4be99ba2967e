/* data_type.h - the types of a tensor's elements, and every vendor's spelling of them.
 *
 * To add a type or a spelling, edit the enum below and the table in data_type.c. Every lookup is a linear search of
 * that table, so call it once for each label or instruction, not for each event. */
#pragma once

#include "processing/semantics/ceiling_kind.h"

enum data_type {
    DATA_TYPE_UNKNOWN,
    DATA_TYPE_BF16,
    DATA_TYPE_F16,
    DATA_TYPE_F32,
    DATA_TYPE_F64,
    DATA_TYPE_TF32, /* FP32 that the matrix units round; nothing is stored in this type */
    DATA_TYPE_PRED,
    DATA_TYPE_S32,
    DATA_TYPE_S64,
    DATA_TYPE_S16,
    DATA_TYPE_S8,
    DATA_TYPE_S4,
    DATA_TYPE_S2,
    DATA_TYPE_S1,
    DATA_TYPE_U32,
    DATA_TYPE_U64,
    DATA_TYPE_U16,
    DATA_TYPE_U8,
    DATA_TYPE_U4,
    DATA_TYPE_U2,
    DATA_TYPE_U1,
    DATA_TYPE_C64,
    DATA_TYPE_C128,
    DATA_TYPE_F8, /* an 8-bit float that is not named as in HLO */
    DATA_TYPE_F8E5M2,
    DATA_TYPE_F8E5M2FNUZ,
    DATA_TYPE_F8E4M3,
    DATA_TYPE_F8E4M3FN,
    DATA_TYPE_F8E4M3FNUZ,
    DATA_TYPE_F8E4M3B11FNUZ,
    DATA_TYPE_F8E3M4,
    DATA_TYPE_F8E8M0FNU,
    DATA_TYPE_F6E3M2FN,
    DATA_TYPE_F6E2M3FN,
    DATA_TYPE_F4, /* a 4-bit float that is not named as in HLO */
    DATA_TYPE_F4E2M1FN,
    /* The rest have no fixed size. */
    DATA_TYPE_STRING,
    DATA_TYPE_TUPLE,
    DATA_TYPE_TOKEN,
    DATA_TYPE_OPAQUE,
    DATA_TYPE_BUFFER,
    DATA_TYPE_COUNT
};

/* The name that Ridgeline shows, which is HLO's: "bf16", "pred". DATA_TYPE_UNKNOWN gives "". */
const char *data_type_name(enum data_type type);

/* The bits of one element when tightly packed: 4 for s4, 8 for pred, and 0 for a type without a fixed size. */
int data_type_bits(enum data_type type);

/* The same size in bytes, or NaN for a type without a fixed size. */
double data_type_bytes(enum data_type type);

/* Whether the type is a real floating-point type. Complex types are not. */
bool data_type_is_float(enum data_type type);
bool data_type_is_signed_integer(enum data_type type);
bool data_type_is_unsigned_integer(enum data_type type); /* true for pred too */

/* The peak rate that applies to dense arithmetic in the type, or CEILING_NONE. */
enum ceiling_kind data_type_ceiling(enum data_type type);

/* Each lookup below returns DATA_TYPE_UNKNOWN if it finds no type. */

/* Accepts any spelling in any letter case, with or without a namespace: "bf16", "torch.bfloat16", "c10::Half". */
enum data_type data_type_from_name(const char *name);

/* Accepts only the names that data_type_name() returns. */
enum data_type data_type_from_hlo(struct str name);

/* Accepts only the C++ names that Kineto writes in an operator's "Input type": "float", "c10::Half", "long int". */
enum data_type data_type_from_kineto(struct str name);

/* The type that best describes an operator, given its whole "Input type" list: the narrowest float, else an integer. */
enum data_type data_type_from_kineto_list(const char *list);

/* From a value of XLA's PrimitiveType, or of TensorFlow's DataType. */
enum data_type data_type_from_xla_number(int64_t number);
enum data_type data_type_from_tensorflow_number(int64_t number);

/* The floating-point type in which a GPU kernel computes, as far as the kernel's name shows. */
enum data_type data_type_from_kernel_name(const char *kernel_name);

/* The first of PyTorch's common element types among the template arguments in a kernel's name. */
enum data_type data_type_from_kernel_template(const char *kernel_name);

/* Whether the name of a matrix-product kernel shows that the kernel rounds FP32 operands to TF32. */
bool kernel_rounds_to_tf32(const char *kernel_name);
