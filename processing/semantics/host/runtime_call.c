#include "processing/semantics/host/runtime_call.h"

#include "processing/semantics/name_match.h"

enum runtime_call runtime_call_from_name(const char *name)
{
    if (text_has_one_of(name, NAME_LIST("Malloc", "Free", "MemAlloc", "HostAlloc")))
        return RUNTIME_CALL_MEMORY;
    if (strstr(name, "LaunchKernel"))
        return RUNTIME_CALL_KERNEL_LAUNCH;
    return text_has_one_of(name, NAME_LIST("ModuleLoad", "LibraryLoad", " Loading", "Driver Compiler"))
               ? RUNTIME_CALL_CODE_LOAD
               : RUNTIME_CALL_OTHER;
}
