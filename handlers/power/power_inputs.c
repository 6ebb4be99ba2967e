#include "handlers/power/power_inputs.h"

#include <math.h>

#include "processing/analysis/power/figures.h"

const struct power_placement *request_power_placement(const struct request *request)
{
    if (request->place_power)
        return request->place_power(request->reports_state);
    return power_place(request->pool, request->session, &(struct power_inputs){0});
}

double request_mean_watts(const struct request *request, const struct selection *selection)
{
    const struct power_run *run = &power_measure(request->pool, selection, request_power_placement(request))->run;
    return run->is_whole ? run->mean_w : NAN;
}
