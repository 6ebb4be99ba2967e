#include "handlers/serving/serving_reply.h"

void write_iteration_scope(struct buffer *out, const struct selection *selection, const struct iteration_table *table,
                           bool is_empty)
{
    json_add_text(out, "basis", table->basis);
    json_open(out, "phases", '[');
    for (enum serving_phase phase = SERVING_PREFILL; phase < SERVING_PHASE_COUNT; phase++)
        if (table->has_phase[phase])
            json_add_text(out, NULL, serving_phase_name(phase));
    json_close(out, ']');
    write_window(out, selection);
    if (is_empty)
        write_unavailable(out, selection,
                          table->basis
                              ? "Every iteration ran an empty batch. Record while the server has requests."
                              : "Nothing marks the iterations of a server, so the phases are unknown. Record vLLM, "
                                "SGLang, TensorRT-LLM or tpu-inference with the host's annotations, or name your own "
                                "annotations or programs prefill and decode.");
}
