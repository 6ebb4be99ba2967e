/* allocation_order.h - finds the true order of an allocator's events that carry the same time. */
#pragma once

#include "processing/model/track.h"

/* PyTorch stamps memory events to the microsecond, and lists each thread's events together, so the file's order says
 * nothing about events of one microsecond. Each event states its change and the total after it, however, and so also
 * the total before it. This reorders the events of each time so that the totals form a chain. The track must be sorted.
 */
void allocation_order_repair(struct track *allocator);
