#include "server/report/questions.h"

#include "processing/base/error.h"

/* The limits are those of the pages, so that a table which is not cut has the same rows in both. */
const struct report_question report_questions[] = {
    {"overview", "overview", .name = "overview", .most_kb = 600},
    {"op_profile", "ops?group=op&limit=10000", .name = "ops", .most_kb = 500},
    {"op_profile", "op_profile?limit=10000", .most_kb = 500},
    {"op_profile", "ops?group=category|module|scope|source&limit=10000", .name = "groups", .most_kb = 400},
    {"kernels", "kernels?limit=10000", .name = "kernels"},
    {"serving", "serving", .most_kb = 100},
    {"serving", "iterations?limit=10000", .most_kb = 400},
    {"idle", "gaps?limit=2000", .name = "gaps"},
    {"idle", "input?limit=10000", .most_kb = 100},
    {"communication", "communication?limit=10000", .name = "collectives"},
    {"hosts", "hosts?limit=100000", .name = "hosts", .is_for_fleets = true},
    {"hosts", "heat_map", .is_for_fleets = true, .stays_whole = true, .most_kb = 600},
    {"roofline", "roofline?limit=10000", .name = "roofline", .most_kb = 500},
    {"memory_profile", "memory_profile", .name = "allocators", .most_kb = 150},
    {"memory_profile", "memory_curve?allocator={allocator}&buckets=1000", .after = "allocators", .most_kb = 100},
    {"memory_profile", "allocations?allocator={allocator}&group=op&limit=10000", .name = "alive", .after = "allocators",
     .most_kb = 100},
    {"memory_profile", "memory_steps?allocator={allocator}&limit=10000", .after = "allocators", .most_kb = 100},
    {"memory_viewer", "memory_viewer", .name = "plan"},
    {"memory_viewer", "modules?limit=10000", .name = "modules", .most_kb = 100},
    {"memory_viewer", "buffers?point=all&limit=100000", .most_kb = 250},
    {"memory_viewer", "buffers?module={module}&point={peak_point}&group=buffer&limit=10000", .after = "plan",
     .most_kb = 150},

    /* What the findings link to, and what joins a page once it is drawn. */
    {NULL, "gains", .needs_graph = true},
    {NULL, "op?id={link.row}&limit=20", .after = "overview", .list = "findings", .most_items = 200},
    {NULL, "ops?group=op&within={link.within}&limit=1000", .after = "overview", .list = "findings", .most_items = 200},
    {NULL, "gaps?cause={link.cause}&limit=200", .after = "overview", .list = "findings", .most_items = 200},
    {NULL, "roofline?only={link.only}&limit=10000", .after = "overview", .list = "findings", .most_items = 200},
    {NULL, "memory_segments?allocator={allocator}&limit=10000", .after = "allocators", .most_kb = 100},
    {NULL, "memory_viewer?module={module}", .after = "plan"},
    {NULL, "buffers?module={module}&point=all&limit=100000", .after = "plan"},

    /* The other layouts of the pages. */
    {NULL, "op_profile?by=program|scope|source&limit=10000", .most_kb = 600},
    {NULL, "ops?side=host&group=op&limit=10000", .name = "host ops"},
    {NULL, "ops?side=host&group=category|module|scope|source&limit=10000", .most_kb = 250},
    {NULL, "op_profile?side=host&by=|program|scope|source&limit=10000", .most_kb = 600},
    {NULL, "critical_path?group=op|kernel|category|module|scope|source&only=all&limit=100000", .needs_graph = true,
     .stays_whole = true, .most_kb = 600},
    {NULL, "heat_map?measure=|late|waiting|work|exposed|communication|step&by=|host|device", .is_for_fleets = true,
     .stays_whole = true, .most_kb = 600},
    {NULL, "allocations?allocator={allocator}&group=scope|source|allocation&limit=10000", .after = "allocators"},
    {NULL, "buffers?module={module}&point={peak_point}&group=kind|scope|source&limit=10000", .after = "plan"},

    /* What a click on one of the first rows opens. */
    {NULL, "op?id={id}&limit=20", .after = "ops", .list = "rows", .most_items = 200, .most_kb = 600},
    {NULL, "op?id={id}&limit=20", .after = "roofline", .list = "rows", .most_items = 100, .most_kb = 400},
    {NULL, "op?id={id}&side=host&limit=20", .after = "host ops", .list = "rows", .most_items = 50},
    {NULL, "event?id={longest}", .after = "kernels", .list = "rows", .most_items = 100, .most_kb = 400},
    {NULL, "ops?group=op&within={id}&limit=200", .after = "groups", .list = "rows", .most_items = 20, .most_kb = 400},
    {NULL, "gaps?cause={name}&limit=200", .after = "gaps", .list = "causes", .most_items = 20, .most_kb = 400},
    {NULL, "collective?id={id}&sort=-waiting_ns|-duration_ns&limit=100", .name = "instances", .after = "collectives",
     .list = "rows", .most_items = 20},
    {NULL, "collective?id={=id}&instance={instance}&limit=10000", .after = "instances", .list = "rows",
     .most_items = 3},
    {NULL, "allocations?allocator={=allocator}&group=allocation&within={id}&limit=200", .after = "alive",
     .list = "rows", .most_items = 10},
    {NULL, "memory_curve?allocator={id}&buckets=1000", .after = "allocators", .list = "allocators", .most_items = 8},
    {NULL, "memory_steps?allocator={id}&limit=10000", .after = "allocators", .list = "allocators", .most_items = 8},
    {NULL, "memory_segments?allocator={id}&limit=10000", .after = "allocators", .list = "allocators", .most_items = 8},
    {NULL, "allocations?allocator={id}&group=op|scope|source|allocation&limit=1000", .after = "allocators",
     .list = "allocators", .most_items = 8},
    {NULL, "memory_viewer?module={^module}&memory_space={id}", .name = "spaces", .after = "plan",
     .list = "memory_spaces", .most_items = 80},
    {NULL, "buffers?module={module}&memory_space={memory_space}&point=all&limit=100000", .after = "spaces"},
    {NULL,
     "buffers?module={module}&memory_space={memory_space}&point={peak_point}&group=buffer|kind|scope|source&limit="
     "10000",
     .after = "spaces"},
    {NULL, "memory_viewer?module={name}", .name = "plans", .after = "modules", .list = "rows", .most_items = 4},
    {NULL, "buffers?module={module}&point=all&limit=100000", .after = "plans"},
    {NULL, "buffers?module={module}&point={peak_point}&group=buffer|kind|scope|source&limit=10000", .after = "plans"},
};

const size_t report_question_count = COUNT_OF(report_questions);
