/* hosts.c - the `hosts` view. */
#include <inttypes.h>
#include <math.h>

#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "handlers/widening.h"
#include "processing/analysis/fleet/communication.h"
#include "processing/analysis/fleet/host_rows.h"
#include "processing/analysis/fleet/missing_hosts.h"

const struct view_interface hosts_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, KEYED_TABLE_GROUP),
    .tables = TABLES({TABLE_hosts, "rows[]", NULL}, {TABLE_missing_hosts, "missing[]", NULL}),
};

static void write_causes(struct buffer *out, const struct straggler_report *found)
{
    json_open(out, "doing", '[');
    VEC_EACH (cause, found->causes) {
        json_open(out, NULL, '{');
        json_add_text(out, "name", cause->name);
        json_add_text(out, "device", cause->device);
        json_add_text(out, "activity", activity_name(cause->activity));
        json_add_ns(out, "excess_ns", cause->excess_ps);
        json_add_ns(out, "longest_start_ns", cause->name ? cause->longest.start_ps : TIME_UNKNOWN);
        json_add_ns(out, "longest_ns", cause->name ? cause->longest.end_ps - cause->longest.start_ps : TIME_UNKNOWN);
        json_close(out, '}');
    }
    json_close(out, ']');
}

static void write_evidence(struct buffer *out, const struct fleet *fleet, const struct straggler_report *found)
{
    const struct fleet_host *host = found->straggler;
    const struct host_lateness *lateness = &found->by_host[host - fleet->hosts.items];
    const struct collective *collective = call_collective(host, lateness->worst.call);
    const struct collective_instance *instance = call_instance(fleet, host, lateness->worst.call);
    json_open(out, "evidence", '{');
    json_add_ns(out, "excess_ns", found->excess_ps);
    json_add_number(out, "share", found->span_ps ? fmin((double)found->excess_ps / (double)found->span_ps, 1) : NAN);
    write_causes(out, found);
    json_open(out, "worst", '{');
    json_add_text(out, "id", text_format(out->pool, "%016" PRIx64, collective_row_key(collective)));
    json_add_text(out, "name", collective->name);
    json_add_ns(out, "late_ns", lateness->worst_ps);
    json_add_ns(out, "start_ns", instance->first_start_ps);
    json_add_ns(out, "duration_ns", instance->end_ps - instance->first_start_ps);
    json_close(out, '}');
    json_close(out, '}');
}

void handle_hosts(struct request *request)
{
    struct pool *pool = request->pool;
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    const struct fleet *fleet = fleet_gather(pool, &selection);
    const struct straggler_report *found = find_straggler(pool, fleet);
    if (selection.hosts.count < fleet->hosts.count)
        request_widen(request, "hosts", "Lateness and the verdict compare the selected hosts with all the others.");
    if (selection_narrows_devices(&selection) && fleet->hosts.count > 1 && !fleet_compared_device(fleet))
        request_widen_narrowest(
            request, &selection,
            "Lateness and the verdict cover all devices, because other hosts lack the selected ones.");
    host_rows rows = host_rows_build(pool, fleet, found);
    if (!table_begin(request, "hosts", TABLE_OF(hosts, rows)))
        return;
    json_add_text(out, "straggler", found->straggler ? found->straggler->member->name : NULL);
    json_add_text(out, "suspect", found->suspect ? found->suspect->member->name : NULL);
    if (found->straggler)
        write_evidence(out, fleet, found);
    else
        json_add_null(out, "evidence");
    json_add_text(out, "verdict", hosts_verdict(pool, fleet, found));
    json_add_text(out, "clocks", selection.session->keeps_file_clocks ? "file" : "aligned");
    missing_host_list absences = list_missing_hosts(pool, fleet);
    table_write_rows(out, "missing", TABLE_OF(missing_hosts, absences), absences.count);
    write_window(out, &selection);
    json_close(out, '}');
}
