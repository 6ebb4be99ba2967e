/* program.h - a compiled XLA program. Parsed on first use, then immutable.
 *
 * Operands come before their users and computations before their callers, so no walk meets a cycle. Nothing else has
 * been checked: an instruction may lack operands or callees, and an axis may be out of range. Calls may nest as deep as
 * there are computations. Texts are never NULL. */
#pragma once

#include "processing/model/assignment.h"
#include "processing/model/host.h"
#include "processing/semantics/hlo/target.h"
#include "processing/semantics/hlo_opcode.h"

struct computation;

struct window_axis {
    int64_t size, stride, padding_low, padding_high, window_dilation, base_dilation;
};

/* What the work of a dot, a convolution, a windowed reduction or a collective depends on. Zero where it does not apply.
 * A library's convolution has these too; a library's matrix product has its axes in `backend_config`. */
struct geometry {
    struct numbers lhs_contracting, rhs_contracting, lhs_batch, rhs_batch; /* also of a ragged dot */
    int precision;         /* the highest: 0 default, 1 high, 2 highest */
    const char *algorithm; /* such as "dot_tf32_tf32_f32", or NULL */
    VEC(struct window_axis) window;
    bool is_convolution;
    struct convolution_axes {
        int64_t major, minor; /* batch and feature; for the kernel, output feature and input feature */
        struct numbers spatial;
    } input, kernel, output;
    int64_t feature_groups, batch_groups; /* of a convolution, at least 1 */
    int64_t group_count, group_size;      /* of a collective's replica groups; 0 if it spans all devices */
};

typedef VEC(const struct instruction *) instruction_list;

struct instruction {
    const char *name, *opcode;
    enum hlo_opcode op;
    enum hlo_target target;
    const char *detail; /* a fusion's kind or a custom call's target, or "" */
    const struct shape *shape;
    const struct geometry *geometry; /* never NULL */
    struct numbers dimensions;       /* of a reduce, broadcast, transpose, sort, all-gather... */
    int64_t number;                  /* a parameter's number, or the index that get-tuple-element takes */
    const char *op_name, *source;    /* the framework's scope and op; "file:line"; or "" */
    int32_t frame;                   /* 1 + an index into the program's frames, or 0 */

    /* As in HLO text. Each attribute follows a comma. */
    const char *literal;                                               /* a constant's value */
    const char *attributes;                                            /* those of its opcode, and its callees */
    const char *annotations;                                           /* the frontend's, and control predecessors */
    const char *sharding, *replica_groups, *metadata, *backend_config; /* values alone, or "" */

    uint32_t index; /* among all the program's instructions */
    bool in_entry;
    const struct computation *parent;
    const struct instruction *wrapped; /* of async-start, -update and -done: the one op that runs meanwhile, or NULL */
    instruction_list operands, users;
    VEC(const struct computation *) called; /* a while has its body first, then its condition */
};

struct computation {
    const char *name, *thread;
    VEC(struct instruction) instructions; /* never empty */
    instruction_list sequence;            /* the same, in the order of the schedule if there is one */
    instruction_list parameters;          /* by number */
    const struct instruction *root;
    const struct instruction *caller; /* the first, or NULL */
};

struct stack_frame {
    const char *file, *function;
    int32_t line, parent; /* the parent is numbered as instruction.frame is, and is always lower */
};

struct program {
    const char *name;
    const char *attributes; /* as in the first line of HLO text, each after a comma */
    VEC(struct computation) computations;
    const struct computation *entry;
    uint32_t instruction_count;
    VEC(struct stack_frame) frames;
    struct map by_name; /* by hash_text(name, 0), and by program_name_key() */
    struct assignment assignment;
};

/* Equal for an instruction's name and for the kernel name made from it: "fusion.3" and "fusion_3". */
uint64_t program_name_key(const char *name);

/* NULL if it is damaged. */
const struct program *program_of(const struct host *host, const struct program_source *source);

/* The program with this id or, if `id` is empty, the only one of this name. NULL if it is absent or damaged. */
const struct program *host_program(const struct host *host, const char *id, const char *name);

const struct instruction *program_instruction(const struct program *program, const char *name);
