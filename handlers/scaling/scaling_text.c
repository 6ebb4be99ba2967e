#include "handlers/scaling/scaling_text.h"

#include "handlers/compare/run_parameters.h"
#include "handlers/text_output.h"
#include "handlers/text_units.h"
#include "processing/analysis/scaling/scaling_summary.h"

enum { WIDTH = 110, NAME_BYTES = 40 };

static const char *format_factor(struct pool *pool, double factor)
{
    return text_format(pool, "%.2f", factor);
}

static const char *format_range(struct pool *pool, value_formatter *format, double low, double high)
{
    if (isnan(low) || low == high)
        return "";
    return text_format(pool, "%s to %s", format(pool, low), isfinite(high) ? format(pool, high) : "any");
}

static void write_runs(struct text_writer *writer, const struct scaling *scaling)
{
    struct pool *pool = writer->out->pool;
    text_write_heading(writer, "Runs");
    text_table_begin(writer, "lrrrrrrrrrr");
    TEXT_TABLE_ADD_ROW(writer, "", "Devices", "Step", "Ideal", "Tokens/s", "Samples/s", "Speed-up", "Efficiency",
                       "95% interval", "If strong", "If weak");
    VEC_EACH (row, scaling->rows)
        TEXT_TABLE_ADD_ROW(
            writer, text_shorten(pool, row->stats.name, NAME_BYTES), format_whole(pool, (double)row->run.device_count),
            format_time(pool, row->stats.steps.wall.estimate.mean), format_if_known(pool, format_time, row->ideal_ns),
            format_if_known(pool, format_number, row->yield.tokens_per_s),
            format_if_known(pool, format_number, row->yield.samples_per_s),
            format_if_known(pool, format_factor, row->speedup), format_if_known(pool, format_share, row->efficiency),
            format_range(pool, format_share, row->efficiency_low, row->efficiency_high),
            format_if_known(pool, format_share, row->if_strong), format_if_known(pool, format_share, row->if_weak));
    text_table_end(writer);
}

static const char *loss_title(struct pool *pool, const struct scaling_loss_row *loss)
{
    static const char *const titles[LOSS_COUNT] = {"Smaller ops", "Communication", "Stragglers", "Copies",
                                                   "Input",       "Compiling",     "Other idle", "Unrecorded"};
    return loss->collective ? text_format(pool, "%s: %s", titles[loss->kind], loss->collective) : titles[loss->kind];
}

static void write_losses(struct text_writer *writer, const struct scaling *scaling, size_t number)
{
    struct pool *pool = writer->out->pool;
    const struct scaling_row *row = &scaling->rows.items[number];
    double step_ns = row->stats.steps.wall.estimate.mean;
    text_write_heading(writer,
                       text_format(pool, "Where the loss goes on %zu devices (%s)", (size_t)row->run.device_count,
                                   text_shorten(pool, row->stats.name, NAME_BYTES)));
    text_table_begin(writer, "lrrrr");
    TEXT_TABLE_ADD_ROW(writer, "", "In a step", "Ideal", "Loss", "95% interval");
    VEC_EACH (loss, scaling->losses)
        if (loss->run_number == (int64_t)number + 1)
            TEXT_TABLE_ADD_ROW(writer, loss_title(pool, loss), format_time(pool, loss->time_ns),
                               format_time(pool, loss->ideal_ns), format_time_change(pool, loss->loss.difference),
                               format_range(pool, format_time_change, loss->loss.low, loss->loss.high));
    TEXT_TABLE_ADD_ROW(writer, "Step", format_time(pool, step_ns), format_time(pool, row->ideal_ns),
                       format_time_change(pool, row->gap_ns), "");
    text_table_end(writer);
}

void write_scaling_text(struct request *request, const struct scaling *scaling, const char *unavailable,
                        text_list notes, property_list left_out)
{
    struct pool *pool = request->pool;
    bool is_markdown = request_run_format(request) == RUN_FORMAT_MARKDOWN;
    struct text_writer writer = {.out = &request->body, .is_markdown = is_markdown, .width = WIDTH};
    request->content_type = is_markdown ? "text/markdown; charset=utf-8" : "text/plain; charset=utf-8";
    text_write_heading(&writer, "Scaling");
    text_write_paragraph(&writer, unavailable ? unavailable : scaling_summary(pool, scaling));
    if (!unavailable) {
        text_write_paragraph(&writer, scaling_basis(pool, scaling));
        write_runs(&writer, scaling);
        for (size_t number = 1; scaling->runs.kind != SCALING_UNKNOWN && number < scaling->rows.count; number++)
            write_losses(&writer, scaling, number);
    }
    if (notes.count || left_out.count)
        text_write_heading(&writer, "Notes");
    VEC_EACH (note, notes)
        text_write_item(&writer, *note);
    VEC_EACH (session, left_out)
        text_write_item(&writer, text_format(pool, "%s is left out: %s", session->key, session->value));
}
