/* program_text.h - writes a program as HLO text, in the way that XLA does. */
#pragma once

#include "processing/model/program.h"

/* The opcode as HLO text shows it, such as "all-reduce-start" for an async-start that wraps an all-reduce. */
const char *instruction_opcode(struct pool *pool, const struct instruction *instruction);

/* A self-contained line, with the operands' shapes: "%add.1 = f32[8]{0} add(f32[8]{0} %a, f32[8]{0} %b)". */
const char *instruction_text(struct pool *pool, const struct instruction *instruction);

/* What one line of the program's text shows. All members are NULL for the first line, which names the module. */
struct text_line {
    const struct computation *computation;
    const struct instruction *instruction; /* NULL for the lines that open and close a computation */
    const char *mark;                      /* "" for a blank line and "}" for a closing line; otherwise NULL */
};

typedef VEC(struct text_line) text_lines;

/* Lists the lines without writing them, so that a caller can write only the ones that it shows. */
text_lines program_lines(struct pool *pool, const struct program *program);

/* Writes one line, without a line end. */
void program_add_line(struct buffer *out, const struct program *program, const struct text_line *line);
