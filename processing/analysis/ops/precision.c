#include "processing/analysis/ops/precision.h"

#include "processing/base/sort.h"
#include "processing/derive/track_selection.h"
#include "processing/semantics/data_type.h"

#define UNKNOWN "unknown"

static const char *precision_of_kernel(const char *name)
{
    const char *type = data_type_name(data_type_from_kernel_name(name));
    return *type ? type : UNKNOWN;
}

struct precision_sums {
    struct pool *pool;
    struct map numbers;
    precision_rows rows;
};

static size_t row_for(struct precision_sums *sums, const char *name)
{
    size_t number = map_number(sums->pool, &sums->numbers, hash_text(name, 0));
    if (number >= sums->rows.count)
        VEC_PUSH(sums->pool, sums->rows, (struct precision_row){.name = name});
    return number;
}

/* Where a kernel's op has no data type, moves the kernel's time from the unknown row to the type in the kernel's
 * name. */
static void add_stream(struct precision_sums *sums, const struct attribution *attribution, const struct track *track,
                       struct track_selection selected)
{
    struct map row_by_label = {0};
    size_t unknown = row_for(sums, UNKNOWN);
    EACH_SELECTED_EVENT (event, track, &selected, ANY_TRAITS) {
        const struct attributed_run *run = attribution_run(attribution, event.ref);
        if (!run || *run->site->precision)
            continue;
        struct map_slot *slot = map_claim(sums->pool, &row_by_label, event_label_id(event));
        if (!slot->value)
            slot->value = row_for(sums, precision_of_kernel(event.label->name)) + 1;
        int64_t time_ps = interval_overlap(selected.window, event.start_ps, event.end_ps);
        sums->rows.items[unknown].self_ps -= time_ps;
        sums->rows.items[slot->value - 1].self_ps += time_ps;
    }
}

static int compare_rows(const void *a, const void *b)
{
    const struct precision_row *x = a, *y = b;
    return x->self_ps != y->self_ps ? COMPARE(y->self_ps, x->self_ps) : strcmp(x->name, y->name);
}

static void map_corrections(struct aggregator *aggregator, void *aggregate)
{
    struct precision_sums sums = {.pool = aggregator->pool};
    const struct host *host = aggregator->member->host;
    VEC_EACH (device, host_devices(host)->all)
        VEC_EACH (track, device->tracks)
            if ((*track)->role == ROLE_STREAM && selection_has_device(&aggregator->selection, device))
                add_stream(&sums, host_attribution(host), *track,
                           selection_on_track(&aggregator->selection, aggregator->member, *track));
    *(precision_rows *)aggregate = sums.rows;
}

static void code_corrections(struct codec *codec, const struct host_info *info, void *aggregate)
{
    (void)info;
    CODE_EACH (codec, row, *(precision_rows *)aggregate) {
        code_text(codec, &row->name);
        code_wide(codec, &row->self_ps);
    }
}

const struct host_aggregate_type precision_aggregate = {.name = "precision",
                                                        .size = sizeof(precision_rows),
                                                        .map = map_corrections,
                                                        .code = code_corrections,
                                                        .is_cached = true};

static bool add_corrections(void *context, size_t place, const void *aggregate)
{
    (void)place;
    struct precision_sums *sums = context;
    size_t before = sums->rows.count;
    VEC_EACH (row, *(const precision_rows *)aggregate) {
        size_t number = row_for(sums, row->name);
        sums->rows.items[number].self_ps += row->self_ps;
    }
    return sums->rows.count > before;
}

precision_rows total_by_precision(struct reduction *reduction, site_totals totals)
{
    struct precision_sums sums = {.pool = reduction->pool};
    wide_t all_ps = 0;
    VEC_EACH (total, totals) {
        size_t number = row_for(&sums, *total->site->precision ? total->site->precision : UNKNOWN);
        sums.rows.items[number].self_ps += total->self_ps;
        all_ps += total->self_ps;
    }
    reduce_hosts(reduction, &precision_aggregate, add_corrections, &sums);
    VEC_SORT(sums.rows, compare_rows);
    while (sums.rows.count && VEC_LAST(sums.rows).self_ps <= 0)
        sums.rows.count--;
    VEC_EACH (row, sums.rows)
        row->share = share_of(row->self_ps, all_ps);
    return sums.rows;
}
