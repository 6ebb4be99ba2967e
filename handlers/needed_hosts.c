#include "handlers/needed_hosts.h"

enum { FIRST_HOSTS = 8 };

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
    if (text_is(text, "first") || text_is(text, "all")) {
        memset(chosen, true, count <= MOST_HOSTS_UNFOLDED || text_is(text, "all") ? count : FIRST_HOSTS);
        return chosen;
    }
    do {
        const char *id = at;
        size_t number;
        if (!request_take_host(request, &at, &number) || (*at && *at != ','))
            fail(ERR_BAD_REQUEST,
                 "hosts: \"%.*s\" is not `all`, `first`, `auto`, a host's id or a number from 0 to %zu. The timeline "
                 "view "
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
        if (request_take_host(request, &ids, &number) && *ids == '-' && ids[1] != HOST_ROW_LETTER)
            is_needed[number] = true;
    }
}

static const char *const id_parameters[] = {"tracks", "track", "id"};

const bool *request_held_hosts(const struct request *request)
{
    bool *is_held = NEW_ARRAY(request->pool, bool, count_hosts(request));
    for (size_t i = 0; i < COUNT_OF(id_parameters); i++)
        mark_owners(request, request_text(request, id_parameters[i]), is_held);
    return is_held;
}

bool request_names_some_hosts(const struct request *request)
{
    const bool *chosen = request_host_numbers(request);
    if (chosen && memchr(chosen, false, count_hosts(request)))
        return true;
    bool names_one = request_text(request, "host") != NULL;
    for (size_t i = 0; i < COUNT_OF(id_parameters); i++)
        names_one |= request_text(request, id_parameters[i]) != NULL;
    return (names_one && count_hosts(request) > 1) || (!chosen && request_text(request, "hosts"));
}
