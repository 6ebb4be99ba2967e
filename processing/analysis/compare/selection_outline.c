#include "processing/analysis/compare/selection_outline.h"

#include "processing/aggregate/host_info.h"
#include "processing/analysis/time/step_selection.h"
#include "processing/derive/steps.h"

#define WHAT_TO_DO "Clear that part of the selection, or add same_selection=0 to select each run by itself"

bool selection_drop_tracks(struct selection *selection)
{
    const char *name = NULL;
    bool has_several = false, narrows = selection->tracks && selection_narrows_devices(selection);
    VEC_EACH (member, selection->hosts)
        VEC_EACH (device, member_info(*member)->devices->all)
            if (narrows && selection_has_device(selection, device)) {
                has_several |= name && !text_is(name, device->name);
                name = device->name;
            }
    selection->tracks = NULL;
    if (name && !has_several)
        selection->device = name;
    return !has_several;
}

static const char *rank_of(const struct session_host *member)
{
    return property_get(&member_info(member)->properties, "rank");
}

/* Returns the selected device on the first selected host that has it, or NULL. Sets `*count` to that host's devices. */
static const struct device *find_device(const struct selection *selection, size_t *count)
{
    VEC_EACH (member, selection->hosts)
        VEC_EACH (device, member_info(*member)->devices->all)
            if (selection_has_device(selection, device)) {
                *count = member_info(*member)->devices->all.count;
                return device;
            }
    return NULL;
}

struct selection_outline selection_outline_of(struct pool *pool, const struct selection *selection, bool has_all_hosts)
{
    struct selection_outline outline = {.host_count = selection->session->host_count};
    for (size_t i = 0; !has_all_hosts && i < selection->hosts.count; i++) {
        const struct session_host *member = selection->hosts.items[i];
        VEC_PUSH(pool, outline.hosts,
                 (struct host_outline){text_copy(pool, str_of(member->name)), text_copy(pool, str_of(rank_of(member))),
                                       member->number});
    }
    const struct device *device = selection->device ? find_device(selection, &outline.device_count) : NULL;
    if (device) {
        outline.device = text_copy(pool, str_of(device->name));
        outline.device_number = device->number;
    }
    if (selection->steps) {
        const struct session_host *first = selection->hosts.items[0];
        struct pool *scratch = pool_new(pool);
        outline.step_number = selection->steps[first->number].number;
        const struct step_marks *marks = member_step_marks(scratch, selection->session, first);
        outline.step = text_copy(pool, str_of(step_mark_name(scratch, marks, outline.step_number)));
        pool_free(scratch);
    }
    return outline;
}

static void narrow_hosts(struct pool *pool, struct selection *selection, const struct selection_outline *outline)
{
    const struct session *session = selection->session;
    struct map by_rank = {0}, by_name = {0};
    for (struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++) {
        if (!member_is_readable(member))
            continue;
        if (*rank_of(member))
            map_claim(pool, &by_rank, hash_text(rank_of(member), 0))->pointer = member;
        map_claim(pool, &by_name, hash_text(member->name, 0))->pointer = member;
    }
    bool *is_chosen = NEW_ARRAY(pool, bool, session->host_count);
    VEC_EACH (host, outline->hosts) {
        bool have_ranks = *host->rank && by_rank.count;
        const struct session_host *found = have_ranks ? map_get_pointer(&by_rank, hash_text(host->rank, 0))
                                                      : map_get_pointer(&by_name, hash_text(host->name, 0));
        if (!found && session->host_count == outline->host_count && (!have_ranks || session->host_count == 1))
            found = &session->hosts[host->number];
        if (!found || !member_is_readable(found))
            fail(ERR_BAD_REQUEST, "%.80s has no host like %.80s. " WHAT_TO_DO, session->name, host->name);
        is_chosen[found->number] = true;
    }
    memset(&selection->hosts, 0, sizeof selection->hosts);
    for (size_t i = 0; i < session->host_count; i++)
        if (is_chosen[i])
            VEC_PUSH(pool, selection->hosts, &session->hosts[i]);
}

static void narrow_device(struct selection *selection, const struct selection_outline *outline)
{
    size_t count;
    selection->device = outline->device;
    if (find_device(selection, &count))
        return;
    const struct devices *devices = member_info(selection->hosts.items[0])->devices;
    /* Where each host has one device, the place of a device does not tell which host is meant. */
    if (devices->all.count != outline->device_count || (devices->all.count == 1 && selection->hosts.count > 1))
        fail(ERR_BAD_REQUEST, "%.80s has no device like %.80s. " WHAT_TO_DO, selection->session->name, outline->device);
    selection->device = devices->all.items[outline->device_number].name;
}

static void narrow_step(struct pool *pool, struct selection *selection, const struct selection_outline *outline)
{
    struct session_step step = selection_find_step(pool, selection, outline->step);
    if (!step.member)
        step = (struct session_step){selection->hosts.items[0], outline->step_number};
    if (!selection_narrow_to_step(pool, selection, step))
        fail(ERR_BAD_REQUEST, "%.80s has no step like %.80s. " WHAT_TO_DO, selection->session->name, outline->step);
}

void selection_narrow_to_outline(struct pool *pool, struct selection *selection,
                                 const struct selection_outline *outline)
{
    if (outline->hosts.count)
        narrow_hosts(pool, selection, outline);
    if (outline->device)
        narrow_device(selection, outline);
    if (outline->step)
        narrow_step(pool, selection, outline);
}
