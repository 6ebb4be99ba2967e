#include "handlers/roofline/counter_choice.h"

#include "handlers/selection_parameters.h"

struct session_track choose_counter(const struct request *request, const struct parameter_spec *spec)
{
    const char *id = parameter_text(request, spec);
    if (!id)
        return (struct session_track){0};
    track_list tracks = request_tracks(request, spec);
    if (tracks.count != 1 || tracks.items[0].track->role != ROLE_COUNTER)
        fail(ERR_BAD_REQUEST, "track: \"%.80s\" is not one counter. The counters view lists them", id);
    return tracks.items[0];
}
