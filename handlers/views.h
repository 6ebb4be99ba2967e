/* views.h - the handlers that routes.c lists. */
#pragma once

#include "handlers/request.h"

void handle_sessions(struct request *request);
void handle_status(struct request *request);
void handle_timeline(struct request *request);
void handle_tile(struct request *request);
void handle_events(struct request *request);
void handle_event(struct request *request);
void handle_selection(struct request *request);
void handle_export(struct request *request);
void handle_overview(struct request *request);
void handle_steps(struct request *request);
void handle_ops(struct request *request);
void handle_op(struct request *request);
void handle_op_profile(struct request *request);
void handle_kernels(struct request *request);
void handle_gaps(struct request *request);
void handle_input(struct request *request);
void handle_power(struct request *request);
void handle_modules(struct request *request);
void handle_stage_changes(struct request *request);
void handle_memory_viewer(struct request *request);
void handle_buffers(struct request *request);
void handle_graph(struct request *request);
void handle_hlo(struct request *request);
void handle_instructions(struct request *request);
void handle_ceilings(struct request *request);
void handle_run(struct request *request);
void handle_compare(struct request *request);
void handle_runs(struct request *request);
void handle_trend(struct request *request);
void handle_communication(struct request *request);
void handle_collective(struct request *request);
void handle_hosts(struct request *request);
void handle_heat_map(struct request *request);
void handle_memory_profile(struct request *request);
void handle_memory_curve(struct request *request);
void handle_memory_steps(struct request *request);
void handle_allocations(struct request *request);
void handle_counters(struct request *request);
void handle_counter_curve(struct request *request);
void handle_utilization(struct request *request);
void handle_utilization_curve(struct request *request);
void handle_roofline(struct request *request);

/* Writes the overview as text for a terminal into the body. It takes the overview's parameters. */
void handle_report(struct request *request);
