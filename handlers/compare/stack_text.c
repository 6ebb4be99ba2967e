#include "handlers/compare/stack_text.h"

#include "handlers/text_units.h"
#include "processing/analysis/compare/run_rows.h"
#include "processing/analysis/compare/stacks/fusion_changes.h"

enum { LISTED_OPERATIONS = 10, NAME_BYTES = 48 };

static const char *count_and_time(struct pool *pool, const struct fusion_change *change, size_t side)
{
    if (change->counts[side] == 0)
        return "0";
    return text_format(pool, "%s in %s", format_number(pool, change->counts[side]),
                       format_time(pool, change->times_ns[side]));
}

static void write_fusion(struct text_writer *writer, const struct run_difference *difference)
{
    struct pool *pool = writer->out->pool;
    fusion_changes changes = fusion_changes_find(pool, compare_item_group(pool, difference, ITEMS_OP));
    if (changes.count == 0)
        return;
    text_write_heading(
        writer, text_format(pool, "Fused in only one run: %zu (separate runs or kernels in a step)", changes.count));
    text_table_begin(writer, "llrrl");
    TEXT_TABLE_ADD_ROW(writer, "", "Fused in", "Baseline", "Run", "Into");
    for (size_t i = 0; i < MIN(changes.count, LISTED_OPERATIONS); i++) {
        const struct fusion_change *change = &changes.items[i];
        const char *holders = text_shorten(pool, change->fusions, NAME_BYTES);
        TEXT_TABLE_ADD_ROW(writer, text_shorten(pool, change->name, NAME_BYTES), change->fused_in,
                           count_and_time(pool, change, 0), count_and_time(pool, change, 1),
                           !*holders                              ? "fewer kernels"
                           : text_is(change->evidence, "absence") ? text_format(pool, "probably %s", holders)
                                                                  : holders);
    }
    text_table_end(writer);
}

static void write_framework(struct text_writer *writer, const struct run_difference *difference)
{
    struct pool *pool = writer->out->pool;
    const struct framework_cost *before = &difference->baseline->framework, *after = &difference->run->framework;
    framework_changes changes = framework_costs_compare(pool, before, after);
    if (changes.count == 0) {
        if (!text_is(difference->baseline->hardware, difference->run->hardware)) {
            text_write_heading(writer, "Fused in only one run");
            text_write_paragraph(writer, "Nothing, as far as the ops and their kernels show.");
        }
        return;
    }
    text_write_heading(writer, "The framework's cost in a step: the host's time, and the devices' idle time meanwhile");
    text_table_begin(writer, "lrrrr");
    TEXT_TABLE_ADD_ROW(writer, "", "Host, baseline", "Host, run", "Idle, baseline", "Idle, run");
    VEC_EACH (change, changes)
        if (change->baseline_host.mean > 0 || change->host.mean > 0)
            TEXT_TABLE_ADD_ROW(writer, change->title, format_if_known(pool, format_time, change->baseline_host.mean),
                               format_if_known(pool, format_time, change->host.mean),
                               format_if_known(pool, format_time, change->baseline_idle.mean),
                               format_if_known(pool, format_time, change->idle.mean));
    text_table_end(writer);
}

void write_stack_text(struct text_writer *writer, const struct run_difference *difference)
{
    write_fusion(writer, difference);
    write_framework(writer, difference);
}
