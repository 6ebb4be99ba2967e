/* copy_route.h - between which memories a copy on a stream moves its bytes. */
#pragma once

#include "processing/base/text.h"

enum copy_route {
    COPY_ROUTE_UNKNOWN,
    COPY_ROUTE_WITHIN_DEVICE, /* also a memset */
    COPY_ROUTE_BETWEEN_DEVICES,
    COPY_ROUTE_HOST_PINNED,
    COPY_ROUTE_HOST_PAGEABLE, /* also where the file does not say whether the host's memory is pinned */
    COPY_ROUTE_COUNT
};

/* Reduces an XSpace's details of a copy to "pinned" if they state pinned memory, and to "other" if not. */
struct str copy_details_memory(struct str details);

/* Kineto states the memories in the name. An XSpace states them in `details`, the copy's FACT_COPY_DETAILS. */
enum copy_route copy_route_from_name(const char *name, const char *details);
