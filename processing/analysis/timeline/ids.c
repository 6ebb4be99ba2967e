#include "processing/analysis/timeline/ids.h"

#include "processing/derive/derived_tracks.h"

const char *process_id(struct pool *pool, const struct session_host *member, const struct process *process)
{
    return process ? text_format(pool, "%s-p%u", member->id, process->number) : NULL;
}

const char *track_id(struct pool *pool, const struct session_host *member, const struct track *track)
{
    return text_format(pool, "%s-%s%u", member->id,
                       track->is_logged                         ? "w"
                       : track_is_computed(member->host, track) ? "d"
                                                                : "",
                       track->number);
}

const char *file_track_id(struct pool *pool, const struct session_host *member, uint32_t number)
{
    return text_format(pool, "%s-%u", member->id, number);
}

const char *event_id(struct pool *pool, const struct session_host *member, struct event_ref event)
{
    if (!event.track)
        return NULL;
    return text_format(pool, "%s-%s%u-%u", member->id, track_is_computed(member->host, event.track) ? "d" : "",
                       event.track->number, event.index);
}

const char *step_id(struct pool *pool, const struct session_host *member, size_t number)
{
    return text_format(pool, "%s-s%zu", member->id, number);
}
