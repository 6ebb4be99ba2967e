#include "processing/semantics/host/capture_properties.h"

#include "processing/semantics/ops/process_groups.h"

#include <ctype.h>

bool format_is_program_dump(const char *format)
{
    return text_is(format, "hlo");
}

bool property_is_incidental(const char *key)
{
    static const char *const keys[] = {"traceName",          "trace_id",          "process_id",
                                       "profile_start_time", "profile_stop_time", "baseTimeNanoseconds",
                                       "device.id",          "device.name"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (text_is(key, keys[i]))
            return true;
    return text_starts(key, PROCESS_GROUP_PROPERTY); /* each rank lists other groups */
}

/* Unlike name_has_token(), this tells letter cases apart, and never finds an empty word. */
static bool has_word(const char *text, struct str word)
{
    for (const char *at = text; word.size && (at = str_find(str_of(at), word.data)); at++)
        if ((at == text || !isalnum((unsigned char)at[-1])) && !isalnum((unsigned char)at[word.size]))
            return true;
    return false;
}

static char *before_first_dot(struct pool *pool, const char *name)
{
    return text_copy(pool, (struct str){name, strcspn(name, ".")});
}

/* JAX names a file after the machine alone, and PyTorch as MACHINE_PID.TIME. */
bool text_names_machine(struct pool *pool, const char *text, const char *capture_name, const char *host_name)
{
    char *stem = before_first_dot(pool, capture_name), *pid = strrchr(stem, '_');
    if (has_word(text, str_of(stem)) || has_word(text, str_of(before_first_dot(pool, host_name))))
        return true;
    if (!pid || !strchr(capture_name, '.') || !is_digit(pid[1]))
        return false;
    *pid = '\0';
    return has_word(text, str_of(stem));
}
