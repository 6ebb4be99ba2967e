#include "handlers/roofline/counter_choice.h"

#include "handlers/selection_parameters.h"
#include "processing/analysis/roofline/counter_totals.h"

track_list choose_counters(const struct request *request, const struct parameter_spec *spec,
                           const struct selection *selection)
{
    const char *id = parameter_text(request, spec);
    if (!id)
        return counters_in_selection(request->pool, selection);
    track_list tracks = request_tracks(request, spec);
    if (tracks.count != 1 || tracks.items[0].track->role != ROLE_COUNTER)
        fail(ERR_BAD_REQUEST, "track: \"%.80s\" is not one counter. The counters view lists them", id);
    return tracks;
}
