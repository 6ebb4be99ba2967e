#include "processing/read/power/steady_clock.h"

#define HOUR_NS (60 * MINUTE_NS)
#define LONGEST_USUAL_STEP_NS (10 * MINUTE_NS)

/* Clocks change between 22:00, as in Greenland and on Easter Island, and 04:00, as in Finland. */
static bool passes_hour_of_night(int64_t from_ns, int64_t to_ns)
{
    int64_t hour = to_ns / HOUR_NS;
    return hour * HOUR_NS > from_ns && (hour % 24 <= 4 || hour % 24 >= 22);
}

/* Returns how far the clock was put forward just before a row, which is negative if it was put back, or 0. */
static int64_t find_change_ns(const struct steady_clock *clock, int64_t written_ns)
{
    static const int64_t changes_ns[] = {HOUR_NS, -HOUR_NS, HOUR_NS / 2, -HOUR_NS / 2};
    for (size_t i = 0; i < COUNT_OF(changes_ns); i++) {
        int64_t unchanged_ns = written_ns - changes_ns[i], step_ns = unchanged_ns - clock->written_ns;
        if (step_ns >= 0 && step_ns <= 2 * clock->usual_step_ns + SECOND_NS &&
            passes_hour_of_night(clock->written_ns, unchanged_ns))
            return changes_ns[i];
    }
    return 0;
}

int64_t steady_clock_advance(struct pool *pool, struct steady_clock *clock, int64_t written_ns, uint64_t meter,
                             clock_changes *changes)
{
    int64_t step_ns = clock->has_row ? written_ns - clock->written_ns : 0;
    if (step_ns >= 0 && step_ns <= LONGEST_USUAL_STEP_NS) {
        clock->alternates_meters |= clock->has_row && meter != clock->meter;
        /* Rows for several devices come in bursts, so the short steps within a burst hardly count. */
        clock->usual_step_ns = MAX(step_ns, clock->usual_step_ns - clock->usual_step_ns / 64);
    } else if (clock->usual_step_ns && (clock->alternates_meters || meter == clock->meter)) {
        /* A table that lists one device after the other goes back in time too, but to another meter. */
        int64_t change_ns = find_change_ns(clock, written_ns);
        clock->added_ns -= change_ns;
        if (change_ns)
            VEC_PUSH(pool, *changes, (struct clock_change){written_ns + clock->added_ns, clock->added_ns});
    }
    clock->has_row = true;
    clock->written_ns = written_ns;
    clock->meter = meter;
    return written_ns + clock->added_ns;
}
