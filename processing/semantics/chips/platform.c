#include "processing/semantics/chips/platform.h"

#include "processing/base/text.h"

enum platform platform_from_name(const char *name)
{
    static const char *const names[PLATFORM_OTHER] = {"", "cpu", "gpu", "tpu"};
    enum platform platform = PLATFORM_UNSTATED;
    while (platform < PLATFORM_OTHER && !text_is(name, names[platform]))
        platform++;
    return platform;
}
