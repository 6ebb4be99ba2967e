/* text.h - writes the small pieces that HLO text is made of. Each writer puts `before` first. */
#pragma once

#include "processing/read/hlo/decoder.h"

/* The name at position `value` of a list of names, or "unknown" if the list is shorter. */
#define NAME_OF(value, ...) hlo_name_of((value), (const char *const[]){__VA_ARGS__, NULL})
const char *hlo_name_of(int64_t value, const char *const *names);

void hlo_add_number(struct buffer *out, const char *before, int64_t number);

/* `brackets` is an opening and a closing character, or "". */
void hlo_add_numbers(struct buffer *out, const char *before, struct numbers numbers, const char *brackets);

/* Writes a string literal with the escapes of C. Any other byte that is not printable ASCII is written in octal. */
void hlo_add_quoted(struct buffer *out, const char *before, struct str text);

/* Writes ", frontend_attributes={...}" unless there are none. Sorts the message's entries by key. */
void hlo_add_frontend_attributes(struct buffer *out, const Hlo__Settings *settings);
