#include "processing/read/xplane/xplane.h"

#include <inttypes.h>

#include "processing/read/hlo/hlo.h"
#include "processing/read/xplane/arguments.h"
#include "processing/read/xplane/events.h"
#include "processing/read/xplane/layout.h"
#include "processing/read/xplane/preview.h"
#include "processing/read/xplane/stats.h"

#define EPOCH_TIMES_FROM_NS ((wide_t)1000000000 * 1000000000) /* September 2001 */

static void read_properties(struct host *host, const struct xplane *plane)
{
    struct process *process = plane->process;
    struct wire in = plane->body;
    for (struct wire_field field; wire_next(&in, &field) == WIRE_OK;) {
        if (field.tag != PLANE_STAT)
            continue;
        char digits[DECIMAL_MAX_BYTES];
        struct xstat stat = stat_read(field.body);
        struct str key = stat_type_of(plane, stat.id)->name;
        if (str_is(key,
                   "tracer_warning")) /* the tracing library warns here, because XLA keeps only a plug-in's planes */
            host_add_collector_message(host, stat_text(plane, &stat, digits));
        else if (key.size)
            property_add(host->pool, process->is_device ? &process->properties : &host->properties, key,
                         stat_text(plane, &stat, digits));
    }
    const property_list *properties = &process->properties;
    process->model = property_get(properties, "device_type_string");
    if (!*process->model)
        process->model = property_get(properties, "gpu_device_name");
    const char *vendor = property_get(properties, "device_vendor"),
               *major = property_get(properties, "compute_cap_major");
    if (!*process->model && *major)
        process->model = text_format(host->pool, "%s%sGPU, compute capability %s.%s", vendor, *vendor ? " " : "", major,
                                     property_get(properties, "compute_cap_minor"));
}

/* A program is named like "jit_f(123)". The number is the program's id, unless a stat gives the id. */
static void read_program(struct host *host, const struct xplane *plane, struct wire in, uint64_t metadata_id)
{
    struct str name = str_of(""), bytes = {0};
    const char *id = NULL;
    for (struct wire_field field; wire_next(&in, &field) == WIRE_OK;) {
        if (field.tag == METADATA_NAME)
            name = wire_str(field.body);
        if (field.tag != METADATA_STAT)
            continue;
        struct xstat stat = stat_read(field.body);
        const struct xstat_type *type = stat_type_of(plane, stat.id);
        if (type->name.size == 9 && strncasecmp(type->name.data, "hlo proto", 9) == 0)
            bytes = wire_str(stat.value.body);
        else if (type->key == (enum key)FACT_PROGRAM && !stat.value.body.at)
            id = text_format(host->pool, "%" PRIu64, stat.value.value);
    }
    if (bytes.size == 0)
        return;
    char *text = text_clean(host->pool, name), *number = strrchr(text, '(');
    if (number && is_digit(number[1])) {
        *number++ = '\0';
        number[strspn(number, "0123456789")] = '\0';
        id = id ? id : number;
    }
    id = id ? id : text_format(host->pool, "%" PRIu64, metadata_id);
    VEC_PUSH(host->pool, host->programs,
             (struct program_source){.name = text, .id = id, .stage = FINAL_STAGE, .bytes = bytes});
}

static void add_processes(struct xspace *space)
{
    struct host *host = space->host;
    VEC_EACH (each, space->planes) {
        struct xplane *plane = *each;
        plane->process = host_add_process(host, plane->name.size ? plane->name : str_of("(unnamed plane)"));
        plane->process->is_whole = !plane->is_cut;
        plane->process->is_auxiliary |= plane->is_cut;
        read_properties(host, plane);
        for (size_t i = 0; str_is(plane->name, "/host:metadata") && i < plane->event_types.capacity; i++) {
            const struct map_slot *slot = &plane->event_types.slots[i];
            if (slot->pointer)
                read_program(host, plane, ((const struct xevent_type *)slot->pointer)->metadata, slot->key);
        }
    }
}

static void add_tracks(struct xspace *space)
{
    struct host *host = space->host;
    VEC_EACH (each, space->lines) {
        struct xline *line = *each;
        if (line->count == 0 && !line->preview)
            continue;
        struct str name = xline_track_name(line, xline_expected_fields(line));
        line->track = host_add_track(host, line->plane->process, name, ROLE_THREAD);
        line->track->role = role_from_line_name(line->plane->process->kind, line->track->name);
        line->track->reader_data = line;
    }
}

/* A tool that treats the file as text puts U+FFFD for every byte that is not UTF-8, which wrecks every length. */
static void refuse_if_saved_as_text(struct str file)
{
    if (file.size > 4 && str_find((struct str){file.data + 1, 4}, "\xef\xbf\xbd") &&
        str_find((struct str){file.data + 4, MIN(file.size - 4, 256)}, "\xef\xbf\xbd"))
        fail(ERR_CORRUPT,
             "it is damaged: its binary bytes were replaced by U+FFFD, as when a file is saved or copied as "
             "UTF-8 text. No event can be recovered. Copy the original again, in binary mode");
}

/* Returns false, and leaves the host as it was, if the preview of a line was wrong. */
static bool try_reading(struct host *host, struct str file, bool may_preview)
{
    struct host before = *host;
    host->pool = pool_new(before.pool);
    host->labels = label_table_new(host->pool);
    host->labels->markers = before.labels->markers;
    struct xspace *space = NEW(host->pool, struct xspace);
    *space = (struct xspace){.host = host, .file = file};
    host->reader = &xplane_reader;
    host->reader_data = space;
    host->parse_program = hlo_parse;
    xspace_read_planes(space);
    xspace_survey_lines(space, may_preview);
    add_processes(space);
    add_tracks(space);
    host->origin_ps = xspace_find_origin(space);
    if (xspace_read_events(space, host->origin_ps))
        return true;
    pool_free(host->pool);
    *host = before;
    return false;
}

void xplane_read(struct host *host, struct str file)
{
    refuse_if_saved_as_text(file);
    if ((uint64_t)file.size >> XSPACE_OFFSET_BITS)
        fail(ERR_LIMIT, "it is larger than the limit of 4 TiB for an XSpace");
    if (!try_reading(host, file, true))
        try_reading(host, file, false);

    /* Newer writers count times from the start of the capture, and give that start on the wall clock as a property. */
    wide_t start_ns;
    if (host->origin_ps < EPOCH_TIMES_FROM_NS * 1000 &&
        decimal_parse(str_of(property_get(&host->properties, "profile_start_time")), 0, &start_ns))
        host->origin_ps += (wide_t)(uint64_t)start_ns * 1000;

    const struct diagnostic *damage = &host->diagnostics.by_code[DIAG_DAMAGED];
    if (host->tracks.count == 0 && damage->count)
        fail(ERR_CORRUPT, "it is damaged at byte %" PRIu64 " and holds no whole event. Copy or record it again",
             damage->offsets[0]);
    if (host->tracks.count == 0 && host_is_partial(host))
        fail(ERR_CORRUPT,
             "it is cut short after %zu bytes, before its first whole event. Wait for the profiler to "
             "finish, or copy it again",
             file.size);
}
