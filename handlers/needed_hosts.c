#include "handlers/needed_hosts.h"

enum { FEW_HOSTS = 16, FIRST_HOSTS = 8 };

static size_t count_hosts(const struct request *request)
{
    return request->version ? request->version->file_count : request->session->host_count;
}

/* Hosts are needed before the session is loaded, and a session that was not loaded from files has no version. */
static const char *id_of_host(const struct request *request, size_t number)
{
    return request->version ? request->version->files[number].host_id : request->session->hosts[number].id;
}

bool request_take_host(const struct request *request, const char **at, size_t *number)
{
    size_t count = count_hosts(request), size = strspn(*at, "abcdefghijklmnopqrstuvwxyz");
    if (size == 0)
        return text_take_number(at, number) && *number < count;
    for (*number = 0; *number < count; ++*number) {
        const char *id = id_of_host(request, *number);
        if (strncmp(id, *at, size) == 0 && !id[size]) {
            *at += size;
            return true;
        }
    }
    return false;
}

const bool *request_host_numbers(const struct request *request)
{
    const char *text = request_text(request, "hosts"), *at = text;
    if (!text || text_is(text, "auto"))
        return NULL;
    size_t count = count_hosts(request);
    bool *chosen = NEW_ARRAY(request->pool, bool, count);
    if (text_is(text, "first")) {
        memset(chosen, true, count <= FEW_HOSTS ? count : FIRST_HOSTS);
        return chosen;
    }
    do {
        const char *id = at;
        size_t number;
        if (!request_take_host(request, &at, &number) || (*at && *at != ','))
            fail(ERR_BAD_REQUEST,
                 "hosts: \"%.*s\" is not `first`, `auto`, a host's id or a number from 0 to %zu. The timeline view "
                 "lists "
                 "the hosts",
                 (int)MIN(strcspn(id, ","), 80), id, MAX(count, 1) - 1);
        chosen[number] = true;
    } while (text_take_char(&at, ','));
    return chosen;
}

/* The hosts of some tracks' or events' ids. A malformed id is left for the view to refuse. */
static void mark_owners(const struct request *request, const char *ids, bool *is_needed)
{
    for (size_t number; ids; ids = strchr(ids, ',')) {
        text_take_char(&ids, ',');
        if (request_take_host(request, &ids, &number) && *ids == '-')
            is_needed[number] = true;
    }
}

const bool *request_needed_hosts(const struct request *request, const struct session_version *version)
{
    const char *ids[] = {request_text(request, "tracks"), request_text(request, "track"), request_text(request, "id")};
    const char *host = request_text(request, "host"), *hosts = request_text(request, "hosts");
    const bool *chosen = request_host_numbers(request);
    bool *is_needed = NEW_ARRAY(request->pool, bool, version->file_count), has_ids = false;
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        has_ids |= ids[i] != NULL;
        mark_owners(request, ids[i], is_needed);
    }
    /* The hosts of the selected tracks are the only ones that the selection can hold. */
    for (size_t i = 0; i < version->file_count && !ids[0]; i++)
        is_needed[i] |= host ? text_is(host, version->files[i].host_name) : chosen ? chosen[i] : !has_ids && !hosts;
    return is_needed;
}
