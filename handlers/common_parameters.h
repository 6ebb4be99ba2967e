/* common_parameters.h - the parameters that views of several features take. A macro lists each group, in the order in
 * which error messages name them. */
#pragma once

#include "handlers/parameters.h"

/* Every view of a session takes these without listing them. */
extern const struct parameter_spec session_parameter, version_parameter, clocks_parameter;
extern const struct parameter_spec step_marker_parameter, input_marker_parameter, power_zone_parameter;
#define MARKERS_GROUP &step_marker_parameter, &input_marker_parameter
#define SESSION_GROUP &session_parameter, &version_parameter, &clocks_parameter, MARKERS_GROUP, &power_zone_parameter

/* request_selection() reads these. */
extern const struct parameter_spec host_parameter, hosts_parameter, device_parameter, track_ids_parameter;
extern const struct parameter_spec start_parameter, end_parameter, step_parameter, phase_parameter;
#define SELECTION_GROUP                                                                                                \
    &host_parameter, &hosts_parameter, &device_parameter, &track_ids_parameter, &start_parameter, &end_parameter,      \
        &step_parameter, &phase_parameter

/* table_begin() reads these. */
extern const struct parameter_spec sort_parameter, filter_parameter, limit_parameter, offset_parameter,
    format_parameter, columns_parameter;
#define TABLE_GROUP                                                                                                    \
    &sort_parameter, &filter_parameter, &limit_parameter, &offset_parameter, &format_parameter, &columns_parameter

/* request_ceiling_inputs() reads these. */
extern const struct parameter_spec chip_parameter, peak_parameter, roof_parameter;
#define CEILINGS_GROUP &chip_parameter, &peak_parameter, &roof_parameter

extern const struct parameter_spec buckets_parameter;
