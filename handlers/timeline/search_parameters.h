/* search_parameters.h - the parameters with which the timeline's page narrows a selection to what it draws and seeks.
 */
#pragma once

#include "handlers/parameters.h"
#include "processing/analysis/timeline/search.h"

extern const struct parameter_spec track_filter_parameter, threads_parameter, match_parameter;

#define DRAWN_TRACKS_GROUP &track_filter_parameter, &threads_parameter

/* Reads DRAWN_TRACKS_GROUP as well as what request_timeline_selection() reads. */
struct selection request_drawn_selection(const struct request *request);

/* Reads the text of `spec`, and `match`. */
struct name_pattern request_name_pattern(const struct request *request, const struct parameter_spec *spec);
