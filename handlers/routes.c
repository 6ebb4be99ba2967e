#include "handlers/routes.h"

#include "handlers/ceiling_inputs.h"
#include "handlers/views.h"
#include "processing/model/run_settings.h"

#define SCOPE "host device start_ns end_ns"
#define TABLE SCOPE " sort q limit offset format"
#define MODULE " module stage"
#define RUN_PARAMETERS CEILING_PARAMETERS " " RUN_SETTING_NAMES

bool route_covers_whole_hosts(const struct request *request)
{
    return !request_text(request, "device") && !request_text(request, "start_ns") && !request_text(request, "end_ns");
}

/* The percentiles of single ops are exact, which takes their every run. */
static bool covers_groups_of_ops(const struct request *request)
{
    const char *group = request_text(request, "group");
    return route_covers_whole_hosts(request) && group && !text_is(group, "op");
}

const struct route routes[] = {
    {"sessions", handle_sessions, NEEDS_CATALOG, "", "The sessions that were found, and the files that were skipped",
     NULL},
    {"status", handle_status, NEEDS_STATUS, "", "How far a session has loaded", NULL},
    {"timeline", handle_timeline, NEEDS_SESSION, "hosts", "Tracks, hosts and diagnostics", NULL},
    {"tile", handle_tile, NEEDS_SESSION, "level index tracks band q", "The timeline at one zoom level", NULL},
    {"events", handle_events, NEEDS_SESSION, TABLE " hosts track min_ns derived", "Events by name, length and time",
     NULL},
    {"event", handle_event, NEEDS_SESSION, "id" CEILING_PARAMETERS, "One event, its arguments and what it is linked to",
     NULL},
    {"selection", handle_selection, NEEDS_SESSION, TABLE " hosts tracks",
     "What lies in an area of the timeline, by name", NULL},
    {"export", handle_export, NEEDS_SESSION, SCOPE " hosts tracks", "Events as Chrome trace JSON", NULL},
    {"overview", handle_overview, NEEDS_SESSION, SCOPE CEILING_PARAMETERS, "Findings, steps, devices and top ops",
     route_covers_whole_hosts},
    {"report", handle_report, NEEDS_SESSION, SCOPE CEILING_PARAMETERS, "The overview as plain text",
     route_covers_whole_hosts},
    {"steps", handle_steps, NEEDS_SESSION, TABLE, "Each step and its parts", route_covers_whole_hosts},
    {"ops", handle_ops, NEEDS_SESSION, TABLE " group side" CEILING_PARAMETERS,
     "Time by op, category, program, scope or source line", covers_groups_of_ops},
    {"op_profile", handle_op_profile, NEEDS_SESSION, SCOPE " by side limit" CEILING_PARAMETERS, "Time by op, as a tree",
     route_covers_whole_hosts},
    {"op", handle_op, NEEDS_SESSION, SCOPE " op program_id side limit offset format" CEILING_PARAMETERS,
     "One op and its runs", NULL},
    {"kernels", handle_kernels, NEEDS_SESSION, TABLE, "GPU kernels by name", NULL},
    {"gaps", handle_gaps, NEEDS_SESSION, TABLE " min_ns group cause", "When devices were idle, and what the host did",
     NULL},
    {"input", handle_input, NEEDS_SESSION, TABLE, "The stages of the input pipeline", NULL},
    {"power", handle_power, NEEDS_SESSION, TABLE, "Energy, power, heat and throttling, from logs and counters", NULL},
    {"modules", handle_modules, NEEDS_SESSION, TABLE, "The compiled programs, the main one first", NULL},
    {"memory_viewer", handle_memory_viewer, NEEDS_SESSION, SCOPE MODULE " memory_space op" CEILING_PARAMETERS,
     "The compiler's plan for a program's memory", NULL},
    {"buffers", handle_buffers, NEEDS_SESSION, TABLE MODULE " memory_space point group",
     "The buffers that are alive at a point of that plan", NULL},
    {"graph", handle_graph, NEEDS_SESSION, SCOPE MODULE " op width open layout",
     "The instructions around an op, laid out", NULL},
    {"hlo", handle_hlo, NEEDS_SESSION, SCOPE MODULE " op limit offset format", "A program as HLO text", NULL},
    {"instructions", handle_instructions, NEEDS_SESSION, TABLE MODULE " only",
     "A program's instructions, with time, sharding and source", NULL},
    {"stage_changes", handle_stage_changes, NEEDS_SESSION, TABLE MODULE " from_stage group",
     "What the compiler changed between two stages", NULL},
    {"memory_profile", handle_memory_profile, NEEDS_SESSION, SCOPE, "Each allocator's peak, capacity and growth", NULL},
    {"memory_curve", handle_memory_curve, NEEDS_SESSION, SCOPE " allocator buckets", "An allocator over time", NULL},
    {"memory_steps", handle_memory_steps, NEEDS_SESSION, TABLE " allocator", "An allocator in each step", NULL},
    {"allocations", handle_allocations, NEEDS_SESSION, TABLE " allocator at_ns since_ns group",
     "What is alive at an allocator's peak, or at any time", NULL},
    {"counters", handle_counters, NEEDS_SESSION, TABLE " group track", "Hardware counters, whole or by kernel", NULL},
    {"counter_curve", handle_counter_curve, NEEDS_SESSION, SCOPE " track buckets", "One counter over time", NULL},
    {"utilization", handle_utilization, NEEDS_SESSION, TABLE CEILING_PARAMETERS,
     "How much of its ceilings each device uses", NULL},
    {"utilization_curve", handle_utilization_curve, NEEDS_SESSION, SCOPE CEILING_PARAMETERS " buckets",
     "The same for one device, over time", NULL},
    {"ceilings", handle_ceilings, NEEDS_SESSION, TABLE CEILING_PARAMETERS,
     "A device's peaks, from datasheets and microbenchmarks", NULL},
    {"roofline", handle_roofline, NEEDS_SESSION, TABLE CEILING_PARAMETERS " bound category",
     "Each op, each step and the whole run against the device's ceilings", route_covers_whole_hosts},
    {"communication", handle_communication, NEEDS_SESSION, TABLE " group" CEILING_PARAMETERS,
     "Hidden, exposed and waiting time, by collective and by step", route_covers_whole_hosts},
    {"collective", handle_collective, NEEDS_SESSION, TABLE " id instance",
     "The instances of one collective, or the members of one instance", route_covers_whole_hosts},
    {"hosts", handle_hosts, NEEDS_SESSION, TABLE, "Each host's clock and lateness, the straggler, and missing hosts",
     route_covers_whole_hosts},
    {"heat_map", handle_heat_map, NEEDS_SESSION, SCOPE " by measure", "One figure for each host or device and step",
     route_covers_whole_hosts},
    {"run", handle_run, NEEDS_STATUS, TABLE RUN_PARAMETERS " repeats", "The statistics of a run's steps, and its rates",
     NULL},
    {"compare", handle_compare, NEEDS_STATUS,
     TABLE RUN_PARAMETERS " repeats baseline baseline_repeats baseline_host baseline_device baseline_start_ns "
                          "baseline_end_ns group fail_above",
     "A run against a baseline", NULL},
    {"runs", handle_runs, NEEDS_CATALOG, "sort q limit offset format" RUN_PARAMETERS " sessions pool",
     "Many runs side by side", NULL},
    {"trend", handle_trend, NEEDS_CATALOG, "sort q limit offset format series last min_change",
     "Step time, busy share and memory over a series of sessions", NULL},
};

const size_t route_count = COUNT_OF(routes);

const struct route *route_find(struct pool *pool, const char *name)
{
    struct buffer known = {.pool = pool};
    for (size_t i = 0; i < route_count; i++)
        if (text_is(routes[i].name, name))
            return &routes[i];
    for (size_t i = 0; i < route_count; i++)
        buffer_add_format(&known, "%s%s", i ? ", " : "", routes[i].name);
    fail(ERR_NOT_FOUND, "there is no view \"%.80s\". The views are %s", name, buffer_text(&known));
}

static bool has_word(const char *words, const char *word)
{
    while (*words) {
        size_t size = strcspn(words, " ");
        if (str_is((struct str){words, size}, word))
            return true;
        words += size + (words[size] == ' ');
    }
    return false;
}

void route_check(const struct route *route, const struct request *request)
{
    for (size_t i = 0; i < request->parameter_count; i++) {
        const char *key = request->parameters[i].key;
        if (!has_word(route->parameters, key) &&
            (route->need == NEEDS_CATALOG || !has_word("session version clocks", key)))
            fail(ERR_BAD_REQUEST, "%s has no parameter \"%.80s\". It takes %s", route->name, key,
                 *route->parameters ? route->parameters : "none of its own");
        for (size_t j = 0; j < i; j++)
            if (text_is(request->parameters[j].key, key))
                fail(ERR_BAD_REQUEST, "the parameter %s is given twice", key);
    }
}
