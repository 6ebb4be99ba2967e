#include "handlers/needed_hosts.h"

enum { FEW_HOSTS = 16, FIRST_HOSTS = 8 };

const bool *request_host_numbers(const struct request *request, size_t host_count)
{
    const char *text = request_text(request, "hosts"), *at = text;
    if (!text || text_is(text, "auto"))
        return NULL;
    bool *chosen = NEW_ARRAY(request->pool, bool, host_count);
    if (text_is(text, "first")) {
        memset(chosen, true, host_count <= FEW_HOSTS ? host_count : FIRST_HOSTS);
        return chosen;
    }
    do {
        size_t number;
        if (!text_take_number(&at, &number) || number >= host_count || (*at && *at != ','))
            fail(ERR_BAD_REQUEST, "hosts: \"%.80s\" is not `first`, `auto`, or numbers from 0 to %zu between commas",
                 text, host_count - 1);
        chosen[number] = true;
    } while (text_take_char(&at, ','));
    return chosen;
}

/* The hosts of some tracks' or events' ids. A malformed id is left for the view to refuse. */
static void mark_owners(const char *ids, const struct session_version *version, bool *is_needed)
{
    for (size_t number; ids; ids = strchr(ids, ',')) {
        text_take_char(&ids, ',');
        if (text_take_number(&ids, &number) && number < version->file_count)
            is_needed[number] = true;
    }
}

const bool *request_needed_hosts(const struct request *request, const struct session_version *version)
{
    const char *ids[] = {request_text(request, "tracks"), request_text(request, "track"), request_text(request, "id")};
    const char *host = request_text(request, "host"), *hosts = request_text(request, "hosts");
    const bool *chosen = request_host_numbers(request, version->file_count);
    bool *is_needed = NEW_ARRAY(request->pool, bool, version->file_count), has_ids = false;
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        has_ids |= ids[i] != NULL;
        mark_owners(ids[i], version, is_needed);
    }
    for (size_t i = 0; i < version->file_count; i++)
        is_needed[i] |= host ? text_is(host, version->files[i].host_name) : chosen ? chosen[i] : !has_ids && !hosts;
    return is_needed;
}
