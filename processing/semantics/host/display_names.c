#include "processing/semantics/host/display_names.h"

const char *name_without_frame_marker(const char *name)
{
    return name + (name[0] == '$');
}

const char *name_without_folders(const char *name, size_t most_bytes)
{
    const char *suffix = strstr(name, ".py");
    for (const char *slash; suffix && strlen(name) > most_bytes && (slash = strchr(name, '/')) && slash < suffix;)
        name = slash + 1;
    return name;
}
