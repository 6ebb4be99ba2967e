#include "processing/read/xplane/stored.h"

#include "processing/io/mapping.h"
#include "processing/model/stored/track_codec.h"
#include "processing/read/xplane/arguments.h"
#include "processing/read/xplane/blocks.h"
#include "processing/read/xplane/labels.h"
#include "processing/read/xplane/layout.h"
#include "processing/read/xplane/lazy_bytes.h"
#include "processing/read/xplane/packed_tracks.h"

/* The host has its diagnostics and properties already, so those that the planes give again go to another. */
static struct xspace *read_planes_again(struct host *host, struct str file)
{
    struct xspace *space = NEW(host->pool, struct xspace);
    *space = (struct xspace){.host = host_new(host->pool, NULL), .file = file, .lazy = mapping_find_lazy(file.data)};
    xspace_read_planes(space);
    space->host = host;
    host->reader = &xplane_reader;
    host->reader_data = space;
    return space;
}

static void code_type_labels(struct archive *archive, struct xplane *plane)
{
    for (enum role role = 0; role < ROLE_COUNT; role++) {
        if (!codec_pass_below(&archive->codec, plane->type_labels[role] != NULL, 2))
            continue;
        struct type_labels *table = xplane_type_labels(plane, role);
        archive_pass_value(archive, table->by_id, table->id_limit * sizeof *table->by_id);
    }
}

static void code_line(struct archive *archive, struct xline *line)
{
    struct codec *codec = &archive->codec;
    CODE_BELOW(codec, line->count, MAX_TRACK_EVENTS + 1);
    if (line->count == 0)
        return;
    CODE_VALUE(archive, line->start_ps);
    CODE_VEC(archive, line->blocks, 0);
    enum role role = 0;
    while (codec->out && line->plane->type_labels[role] != line->type_labels)
        role++;
    CODE_BELOW(codec, role, ROLE_COUNT);
    if (!codec->out) {
        line->type_labels = xplane_type_labels(line->plane, role);
        line->patches.count = xline_chunk_count(line);
        line->patches.items = pool_small(codec->pool, line->patches.count * sizeof *line->patches.items);
    }
    VEC_EACH (patches, line->patches) {
        CODE_BELOW(codec, patches->size, UINT32_MAX);
        CODE_ARRAY(archive, patches->data, patches->size + sizeof(uint64_t));
    }
}

/* The programs from files beside the capture come last. They are listed again at each load. */
static void code_programs(struct archive *archive, struct host *host, struct str file)
{
    struct codec *codec = &archive->codec;
    __typeof__(host->programs) own = host->programs;
    while (own.count && VEC_LAST(own).path)
        own.count--;
    CODE_EACH (codec, program, own) {
        code_text(codec, &program->name);
        code_text(codec, &program->id);
        code_text(codec, &program->stage);
        size_t offset = codec_pass_below(codec, codec->out ? (size_t)(program->bytes.data - file.data) : 0, file.size);
        CODE_BELOW(codec, program->bytes.size, file.size - offset + 1);
        if (!codec->out)
            program->bytes.data = file.data + offset;
    }
    if (!codec->out)
        host->programs = own;
}

void xplane_code(struct archive *archive, struct host *host, struct str file)
{
    struct codec *codec = &archive->codec;
    if (codec->out)
        xspace_write_outline(archive, host->reader_data);
    else
        xspace_fetch_outline(archive, file);
    struct xspace *space = codec->out ? host->reader_data : read_planes_again(host, file);
    codec_require(codec_pass(codec, space->planes.count) == space->planes.count);
    codec_require(codec_pass(codec, space->lines.count) == space->lines.count);
    VEC_EACH (plane, space->planes)
        code_type_labels(archive, *plane);
    VEC_EACH (line, space->lines)
        code_line(archive, *line);
    VEC_EACH (track, host->tracks) {
        const struct xline *line = (*track)->reader_data;
        size_t number = codec_pass_below(codec, line ? line->number + 1 : 0, space->lines.count + 1);
        if (!codec->out && number)
            track_restore_reader(*track, space->lines.items[number - 1], xline_decode_block);
    }
    xspace_code_packed_tracks(archive, host, space->file);
    code_programs(archive, host, space->file);
}
