#include "handlers/ops/op_reply.h"

#include "handlers/reply_fields.h"
#include "handlers/row_parameters.h"
#include "processing/analysis/overview/overview.h"

const struct parameter_spec side_parameter = {
    .name = "side",
    .type = PARAMETER_CHOICE,
    .meaning = "`device` gives the ops' work on devices, and `host` gives the framework's operators with their time on "
               "the host's threads.",
    .choices = CHOICES("device", "host"),
};

const struct parameter_spec ops_within_parameter =
    WITHIN_PARAMETER("Each is the `id` of a row of `ops`, in any `group`, or of `roofline`. Only the work that counts "
                     "in all of those rows is counted.");

void finish_op_reply(struct request *request, const struct selection *selection, enum side side,
                     struct merged_totals merged, text_list notes)
{
    struct buffer *out = &request->body;
    site_totals totals = merged.totals;
    ops_add_notes(request->pool, totals, &notes);
    wide_t sparse_core_ps = 0;
    VEC_EACH (total, merged.sparse_core_totals)
        sparse_core_ps += total->self_ps;
    if (sparse_core_ps > 0)
        VEC_PUSH(request->pool, notes,
                 text_format(request->pool,
                             "SparseCores ran another %s of ops beside these. Choose one as the device to see them.",
                             text_duration(request->pool, (double)sparse_core_ps)));
    json_add_ns(out, "sparse_core_ns", merged.sparse_core_totals.count ? sparse_core_ps : TIME_UNKNOWN);
    json_add_text(out, "side", side_parameter.choices[side]);
    json_add_bool(out, "has_host_ops", merged.has_host_ops);
    write_texts(out, "notes", notes);
    write_window(out, selection);
    if (totals.count == 0)
        write_unavailable(
            out, selection,
            side == SIDE_DEVICE
                ? NO_DEVICE_WORK
                : "The capture holds no framework operators. PyTorch records them with ProfilerActivity.CPU, and "
                  "TensorFlow with its host tracer. JAX compiles its operators away.");
    json_close(out, '}');
}
