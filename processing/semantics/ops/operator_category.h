/* operator_category.h - the category under which the op profile lists a PyTorch operator. */
#pragma once

/* A category such as "matrix product" or "attention". An unknown operator is a "custom operator". */
const char *operator_category(const char *name);
