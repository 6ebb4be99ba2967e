/* allocation_calls.h - recognises the host calls that may be open when memory is allocated, by their names. */
#pragma once

#include "processing/base/text.h"

/* Whether the call is Python's entry into a function that JAX compiled, such as "PjitFunction(train_step)". */
bool call_enters_jax_function(const char *name);

/* The name that JAX gives to the program of such a call: "jit_train_step". */
const char *jax_function_program_name(struct pool *pool, const char *call_name);

/* Whether the call is the runtime's start of a program on a device. */
bool call_starts_program(const char *name);

/* Whether the call is a method of the allocator itself, and so says nothing about who asked for the memory. */
bool call_is_inside_allocator(const char *name);

/* Whether a PyTorch operator does nothing but get memory for the operator that calls it. */
bool operator_only_allocates(const char *name);
