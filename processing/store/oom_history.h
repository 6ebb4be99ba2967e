/* oom_history.h - how much memory the latest loads that ran out of it had come to need. The caller keeps threads apart.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

void oom_history_note(uint64_t key, size_t needed_bytes);

/* The most that was noted for the key, or 0. */
size_t oom_history_needed_bytes(uint64_t key);

void oom_history_forget_all(void);
