/* megascale.c - the `megascale` view. */
#include "processing/analysis/parallelism/megascale.h"

#include <math.h>

#include "handlers/reply_fields.h"
#include "handlers/selection_parameters.h"
#include "handlers/table_output.h"
#include "handlers/views.h"
#include "handlers/widening.h"

const struct view_interface megascale_interface = {
    .parameters = PARAMETERS(SELECTION_GROUP, KEYED_TABLE_GROUP),
    .tables = TABLES({TABLE_megascale, "rows[]", NULL}, {TABLE_megascale_totals, "", NULL},
                     {TABLE_megascale_hosts, "hosts[]", NULL}),
};

void handle_megascale(struct request *request)
{
    struct buffer *out = &request->body;
    struct selection selection = request_selection(request);
    struct megascale_report *found = measure_megascale(request->pool, &selection);
    if ((selection.device || selection.tracks) &&
        !(isnan(found->total.received_bytes) && isnan(found->total.sent_bytes)))
        request_widen_narrowest(request, &selection, "The network's messages are those of whole hosts.");
    if (!table_begin(request, "megascale", TABLE_OF(megascale, found->transfers)))
        return;
    table_write_cells(out, TABLE_OF_ROW(megascale_totals, &found->total));
    json_add_integer(out, "device_count", found->device_count);
    table_write_rows(out, "hosts", TABLE_OF(megascale_hosts, found->hosts), found->hosts.count);
    write_texts(out, "notes", found->notes);
    write_window(out, &selection);
    if (found->transfers.count == 0)
        write_unavailable(out, &selection, NO_SLICE_TRANSFERS);
    json_close(out, '}');
}
