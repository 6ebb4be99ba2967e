#include "processing/semantics/device/copy_route.h"

#include "processing/semantics/name_match.h"

struct str copy_details_memory(struct str details)
{
    return str_of(str_find(details, "pinned") ? "pinned" : "other");
}

enum copy_route copy_route_from_name(const char *name, const char *details)
{
    if (name_has_any_case(name, NAME_LIST("HtoD", "DtoH", "H2D", "D2H", "HostToDevice", "DeviceToHost")))
        return strcasestr(name, "pinned") || strstr(details, "pinned") ? COPY_ROUTE_HOST_PINNED
                                                                       : COPY_ROUTE_HOST_PAGEABLE;
    if (name_has_any_case(name, NAME_LIST("PtoP", "P2P")))
        return COPY_ROUTE_BETWEEN_DEVICES;
    return name_has_any_case(name, NAME_LIST("DtoD", "D2D", "DeviceToDevice", "memset", "rocclr_fill"))
               ? COPY_ROUTE_WITHIN_DEVICE
               : COPY_ROUTE_UNKNOWN;
}
