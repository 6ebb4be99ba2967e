/* refusals.h - how much memory the latest loads that ran out of it had come to need. The caller keeps threads apart. */
#pragma once

#include <stddef.h>
#include <stdint.h>

void refusals_note(uint64_t key, size_t needed_bytes);

/* The most that was noted for the key, or 0. */
size_t refusals_needed_bytes(uint64_t key);

void refusals_forget_all(void);
