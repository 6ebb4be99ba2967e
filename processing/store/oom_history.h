/* oom_history.h - how much memory recent loads had reached when they ran out of it.
 *
 * The host cache uses this to refuse a session that cannot fit without loading it again each time it is asked for. It
 * calls these functions under its own lock. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* `key` identifies a group of hosts. The largest amount that is noted for a key is kept. */
void oom_history_note(uint64_t key, size_t needed_bytes);

/* Returns 0 for a key that has not run out of memory lately. */
size_t oom_history_needed_bytes(uint64_t key);

void oom_history_forget_all(void);
