#include "processing/analysis/time/input_pipeline.h"

#include "processing/base/share.h"
#include "processing/derive/waits.h"
#include "processing/semantics/host/input_stages.h"

#define INPUT_TRAITS (KIND_BIT(KIND_INPUT_STAGE) | ACTIVITY_BIT(ACTIVITY_INPUT))

/* A stage that only waits for another thread is the slowest only if the stages that work explain under a quarter of
 * its time. */
static const struct input_stage *find_slowest(const struct input_table *table)
{
    const struct input_stage *slowest[2] = {NULL,
                                            NULL}; /* among the stages that work, and among those that only wait */
    wide_t work_ps = 0;
    VEC_EACH (row, table->rows) {
        bool waits = input_stage_only_waits(row->sums.name);
        work_ps += waits ? 0 : row->sums.self_ps;
        if (!slowest[waits] || row->sums.self_ps > slowest[waits]->sums.self_ps)
            slowest[waits] = row;
    }
    return slowest[1] && (!slowest[0] || work_ps * 4 < slowest[1]->sums.self_ps) ? slowest[1] : slowest[0];
}

struct input_table total_input(struct pool *pool, const struct selection *selection)
{
    struct input_table table = {0};
    track_list threads = {0};
    VEC_EACH (member, selection->hosts) {
        VEC_EACH (track, (*member)->host->tracks)
            if ((*track)->role == ROLE_THREAD && (*track)->stats.traits & INPUT_TRAITS)
                VEC_PUSH(pool, threads, (struct session_track){*member, *track});
        table.wait_ps +=
            intervals_length_within(host_waits((*member)->host)->input, selection_chosen_window(selection, *member));
    }
    name_totals totals = total_by_name(pool, selection, threads, INPUT_TRAITS);
    wide_t all_ps = 0;
    VEC_EACH (total, totals)
        all_ps += total->self_ps;
    VEC_EACH (total, totals)
        VEC_PUSH(pool, table.rows,
                 (struct input_stage){*total, input_pipeline_name(input_pipeline_from_stage_name(total->name)),
                                      total->total_ps / total->count, share_of(total->self_ps, all_ps)});
    table.slowest = find_slowest(&table);
    return table;
}
