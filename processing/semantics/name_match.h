/* name_match.h - ways to compare a name with a list, for the tables of this folder. Lists end with NULL. */
#pragma once

#include "processing/base/text.h"

#define NAME_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Whether `name` contains one of `parts`, in any letter case. */
bool name_has_any_case(const char *name, const char *const *parts);

/* Whether `name` is one of `stems`, alone or followed by '.', '-' or ' ': "while", "while.3", "all-reduce-start". */
bool name_has_stem(const char *name, const char *const *stems);

/* Whether one of the words of a snake_case or CamelCase identifier is among `words`, in any letter case. */
bool name_has_word(const char *identifier, const char *const *words);

/* Whether `word` is in a list such as " add sub mul ", which has a space before and after every word. */
bool is_one_of_words(const char *word, const char *words);

/* Whether `token` is in `name` with no letter or digit next to it, in any letter case: "a100" in "NVIDIA A100-SXM4". */
bool name_has_token(const char *name, const char *token);

/* The length of a C++ function's name, which ends before its template arguments or its parameters. */
size_t function_name_size(const char *signature);
