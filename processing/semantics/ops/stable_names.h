/* stable_names.h - the parts of names and shapes that stay the same when a program is compiled or run again. */
#pragma once

#include "processing/base/text.h"

/* Removes what the compiler numbered: "fusion.12" gives "fusion", and "loop_add_fusion_3.kd" "loop_add_fusion". */
const char *name_without_number(struct pool *pool, const char *name);

/* PyTorch numbers the instances of a module's class as it meets them, so "Linear_12" gives "Linear". */
struct str module_name_without_instance(struct str name);

/* Whether a scope begins with the name of a jitted function, such as "jit(train_step)". */
bool scope_starts_with_jit(const char *scope);

/* Whether one name of a PyTorch scope was added by torch.compile, as "## Call CompiledFxGraph f7bz ##" is. */
bool scope_name_is_compilers(struct str name);

/* PyTorch's sizes of an operator's inputs without the scalars: "[[8, 128], [], [128]]" gives "[8,128], [128]". Compiled
 * code also passes a matrix product the tensor for its result, which is left out. */
const char *stable_input_shapes(struct pool *pool, const char *operator_name, const char *input_dims);

/* The result of a line of HLO without layouts, such as "f32[8,128]". With `with_operands`, " from " and the shapes of
 * the operands follow. Returns "" if the line has no result. */
const char *stable_hlo_shapes(struct pool *pool, const char *hlo_line, bool with_operands);
