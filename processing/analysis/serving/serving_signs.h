/* serving_signs.h - whether a capture is of a server, from what is known of its hosts without their events. */
#pragma once

#include "processing/aggregate/host_info.h"

/* A host without a sign has no iterations. A host with one nearly always has some. */
static inline bool member_shows_serving(const struct session_host *member)
{
    return member_is_readable(member) && member_info(member)->traits & (SERVING_BIT | PAGED_ATTENTION_BIT);
}

static inline bool selection_shows_serving(const struct selection *selection)
{
    VEC_EACH (member, selection->hosts)
        if (member_shows_serving(*member))
            return true;
    return false;
}

static inline bool session_shows_serving(const struct session *session)
{
    for (size_t i = 0; i < session->host_count; i++)
        if (member_shows_serving(&session->hosts[i]))
            return true;
    return false;
}
