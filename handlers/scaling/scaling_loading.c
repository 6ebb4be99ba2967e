#include "handlers/scaling/scaling_loading.h"

#include "handlers/batch_progress.h"
#include "handlers/ceilings/ceiling_inputs.h"
#include "handlers/compare/run_loading.h"
#include "handlers/selection_parameters.h"
#include "processing/store/lost_files.h"

/* The search reads this many sessions at most, and at most half of them in its first folder, which may hold a long
 * series of one run. */
enum { MOST_EXAMINED = 64 };

struct sample_loader {
    const struct request *request;
    const struct job_search *search;
    struct side_file_cache side_files;
    struct job_sessions found;
    const struct catalog_session *session; /* the one that is being read */
    struct scaling_sample *sample;         /* of that session */
    const struct scaling_sample *anchor;
};

static void measure_session(void *context, const struct other_session *other)
{
    struct sample_loader *loader = context;
    struct pool *pool = loader->request->pool, *scratch = other->request->pool;
    struct selection selection = request_selection(other->request);
    struct run_stats_inputs inputs = {.selection = &selection,
                                      .ceilings = request_ceiling_inputs(other->request),
                                      .settings = run_settings_load(pool, other, request_parameters(loader->request)),
                                      .lost_files = lost_files_of_session(scratch, other->catalog, other->files),
                                      .has_all_hosts = true};
    loader->sample = scaling_sample_measure(pool, scratch, &inputs);
}

static void visit_session(void *context)
{
    struct sample_loader *loader = context;
    struct session_ref ref = {
        .catalog = loader->request->catalog, .session = loader->session, .side_files = &loader->side_files};
    request_visit_session(
        loader->request,
        &(struct session_visit){.ref = ref, .summaries_only = true, .run = measure_session, .context = loader});
}

static void load_session(struct sample_loader *loader, const struct catalog_session *session)
{
    struct pool *pool = loader->request->pool;
    struct error err;
    loader->session = session;
    bool is_read = guard_run(visit_session, loader, &err);
    if (!is_read && (err.code == ERR_BAD_REQUEST || err.code == ERR_NO_MEMORY))
        fail_with(&err);
    const char *flaw = is_read ? scaling_sample_flaw(loader->sample) : err.message;
    if (flaw) {
        property_add(pool, &loader->found.left_out, str_of(session->name), str_of(flaw));
        return;
    }
    VEC_EACH (stated, loader->search->stated)
        if (text_is(stated->session->id, session->id)) {
            loader->sample->device_count = stated->count;
            loader->sample->device_source = DEVICES_STATED;
        }
    if (loader->search->anchor && text_is(loader->search->anchor->id, session->id))
        loader->anchor = loader->sample;
    VEC_PUSH(pool, loader->found.samples, loader->sample);
}

static void load_sessions(struct sample_loader *loader, session_list sessions)
{
    struct pool *progress = pool_new(loader->request->lease);
    struct batch *batch = batch_begin(progress, sessions.count);
    VEC_EACH (session, sessions) {
        load_session(loader, *session);
        batch_advance(batch);
    }
    pool_free(progress);
}

static bool has_two_sizes(const struct sample_loader *loader)
{
    struct pool *pool = loader->request->pool;
    return scaling_samples_size_count(pool, scaling_samples_of_job(pool, loader->found.samples, loader->anchor, NULL)) >
           1;
}

/* Reads the anchor, and then one folder around it after another, until the job has two numbers of devices. */
static void search_around(struct sample_loader *loader, const struct catalog_session *anchor)
{
    struct pool *pool = loader->request->pool;
    load_session(loader, anchor);
    session_rings rings = sessions_around(pool, loader->request->catalog, anchor);
    size_t room = MOST_EXAMINED;
    for (size_t i = 0; loader->anchor && i < rings.count && !has_two_sizes(loader); i++) {
        session_list ring = rings.items[i];
        ring.count = MIN(ring.count, i == 0 && rings.count > 1 ? room / 2 : room);
        room -= ring.count;
        loader->found.unread_count += rings.items[i].count - ring.count;
        load_sessions(loader, ring);
    }
}

static void search_everywhere(struct sample_loader *loader)
{
    struct pool *pool = loader->request->pool;
    session_rings rings = sessions_around(pool, loader->request->catalog, NULL);
    VEC_EACH (ring, rings) {
        loader->found.unread_count += ring->count - MIN(ring->count, MOST_EXAMINED);
        ring->count = MIN(ring->count, MOST_EXAMINED);
        load_sessions(loader, *ring);
    }
    loader->anchor = scaling_samples_best_anchor(pool, loader->found.samples);
}

struct job_sessions job_sessions_load(const struct request *request, const struct job_search *search)
{
    struct sample_loader loader = {.request = request, .search = search, .side_files = {.pool = request->pool}};
    struct job_sessions *found = &loader.found;
    if (search->chosen.count) {
        load_sessions(&loader, search->chosen);
        return *found;
    }
    if (search->anchor)
        search_around(&loader, search->anchor);
    else
        search_everywhere(&loader);
    if (loader.anchor)
        found->samples = scaling_samples_of_job(request->pool, found->samples, loader.anchor, &found->left_out);
    return *found;
}
