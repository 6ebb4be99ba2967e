#include "processing/semantics/process_kind.h"

#include "processing/base/text.h"

enum process_kind process_kind_from_name(const char *name)
{
    const char *device = strstr(name, "/device:");
    if (!device || strstr(device, "Megascale") || text_starts(device, "/device:CPU"))
        return PROCESS_HOST;
    return strcasestr(device, "mosaic") ? PROCESS_KERNEL_DETAIL : device_kind_from_name(device);
}

enum process_kind device_kind_from_name(const char *name)
{
    /* The name of a host may precede "/device:", and says nothing about the device. */
    const char *device = strstr(name, "/device:");
    if (strstr(device ? device : name, "SparseCore"))
        return PROCESS_SPARSE_CORE;
    if (strstr(name, device ? "/device:GPU" : "GPU"))
        return PROCESS_GPU;
    return strstr(name, device ? "/device:TPU" : "TPU") ? PROCESS_TENSOR_CORE : PROCESS_OTHER_DEVICE;
}
