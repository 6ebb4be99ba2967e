/* error.h - failures, and the guards that catch them.
 *
 * Design. Any allocation can hit the memory limit or the request's time limit, so nearly every function can fail.
 * Instead of passing an error code up through all of them, fail() jumps (longjmp) to the innermost guard_run() of the
 * calling thread, much as an exception would. There is a guard around each request, each load, each lazily built value
 * and each task of parallel_for(), which repeats the failure in its caller.
 *
 * Invariants, which make it safe to skip the code between a failure and its guard:
 *  1. Every allocation and every handle belongs to a pool (pool.h), and whoever sets a guard frees that pool. A file
 *     descriptor or a library's object is registered with pool_defer() before it is acquired.
 *  2. A lock that is held across an allocation is taken with guard_lock(), so that the failure releases it.
 *  3. Shared state is changed only after the last step that can fail, so other threads never see half of a change.
 *  4. A failure jumps through a library's code only if that library holds no lock and takes all its memory from a pool,
 *     as protobuf-c and jansson do. Any other callback from a library sets a guard of its own.
 * The unit tests check this by failing each allocation of a load and of every view in turn.
 *
 * Cost: a guard is one setjmp, and code that does not fail pays nothing. Failing allocates nothing, because the message
 * has a fixed buffer.
 *
 * A flaw in the input that can be survived is not a failure but a diagnostic (model/diagnostics.h). `assert` is only
 * for our own bugs. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define HOT_INLINE static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

enum error_code {
    ERR_NONE,
    ERR_BAD_REQUEST,
    ERR_NOT_FOUND,
    ERR_CHANGED,
    ERR_NOT_A_PROFILE,
    ERR_CORRUPT,
    ERR_LIMIT,
    ERR_IO,
    ERR_NO_MEMORY,
};

struct error {
    enum error_code code;
    char message[2048];
};

/* Runs work(context). Returns false, with `err` filled, if it failed. */
bool guard_run(void (*work)(void *), void *context, struct error *err);

_Noreturn void fail(enum error_code code, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void fail_with(const struct error *err);

/* A lock that a failure releases. Unlock in the reverse order of locking. */
void guard_lock(pthread_mutex_t *mutex);
void guard_unlock(pthread_mutex_t *mutex);

/* The name under which the API reports a code. */
const char *error_code_name(enum error_code code);
