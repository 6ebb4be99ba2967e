#include "handlers/power/power_inputs.h"

#include "handlers/common_parameters.h"
#include "handlers/session_access.h"
#include "processing/read/power/stamp.h"
#include "processing/store/power_logs.h"

const struct power_alignment *request_power_alignment(const struct request *request)
{
    struct open_session *opened = request->opened;
    if (!opened)
        return power_align(request->pool, request->session, &(struct power_inputs){0});
    if (!opened->power) {
        struct power_inputs *inputs = NEW(request->pool, struct power_inputs);
        *inputs = *request->options->power_flags;
        const char *zone = parameter_text(request, &power_zone_parameter);
        if (zone && !stamp_parse_zone(zone, &inputs->zone_ns))
            fail(ERR_BAD_REQUEST, "power_zone takes UTC or an offset such as -07:00, not \"%.80s\"", zone);
        inputs->has_zone |= zone != NULL;
        power_logs_add(request->pool, request->options->power_paths, opened->version, request->options->roots, inputs);
        opened->power = power_align(request->pool, request->session, inputs);
        opened->has_read_side_files = true;
    }
    return opened->power;
}
