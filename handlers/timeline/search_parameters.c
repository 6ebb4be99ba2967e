#include "handlers/timeline/search_parameters.h"

#include "handlers/selection_parameters.h"
#include "processing/aggregate/host_labels.h"

const struct parameter_spec track_filter_parameter = {
    .name = "track_filter",
    .type = PARAMETER_TEXT,
    .meaning = "Only the tracks that have this text, in any letter case, in their host's label, host, process and name "
               "with spaces between them.",
    .default_note = "all tracks",
};

const struct parameter_spec threads_parameter = {
    .name = "threads",
    .type = PARAMETER_INTEGER,
    .meaning = "With `device`, 1 includes the tracks of that device's hosts that belong to no device.",
    .most = 1,
};

const struct parameter_spec match_parameter = {
    .name = "match",
    .type = PARAMETER_CHOICE,
    .meaning = "`exact` takes `q` as a whole name, in its own letter case.",
    .choices = CHOICES("part", "exact"),
};

struct selection request_drawn_selection(const struct request *request)
{
    struct selection selection = request_timeline_selection(request);
    selection.adds_host_tracks = parameter_integer(request, &threads_parameter);
    selection.track_filter = parameter_text(request, &track_filter_parameter);
    if (selection.track_filter)
        selection.host_labels = session_host_labels(request->pool, request->session);
    return selection;
}

struct name_pattern request_name_pattern(const struct request *request, const struct parameter_spec *spec)
{
    return (struct name_pattern){parameter_text(request, spec), parameter_choice(request, &match_parameter) == 1};
}
