#include "processing/read/xplane/lazy_bytes.h"

#include "processing/base/sort.h"
#include "processing/io/mapping.h"

enum { READ_AHEAD_BYTES = 256 }; /* A decoder may read this far beyond the last event of a block. */

typedef VEC(struct str) file_parts;

static int compare_parts(const void *a, const void *b)
{
    return COMPARE(((const struct str *)a)->data, ((const struct str *)b)->data);
}

void xspace_write_outline(struct archive *archive, const struct xspace *space)
{
    struct str file = space->file;
    file_parts left_out = {0};
    if (space->host->unpacked.size || mapping_find_lazy(file.data)) {
        VEC_EACH (line, space->lines)
            if ((*line)->body.at)
                VEC_PUSH(archive->scratch, left_out, wire_str((*line)->body));
        VEC_EACH (program, space->host->programs)
            if (!program->path)
                VEC_PUSH(archive->scratch, left_out, program->bytes);
        VEC_PUSH(archive->scratch, left_out, (struct str){file.data + file.size, 0});
        VEC_SORT(left_out, compare_parts);
    }
    codec_pass(&archive->codec, left_out.count);
    const char *start = file.data;
    VEC_EACH (part, left_out) {
        codec_pass(&archive->codec, (uint64_t)(start - file.data));
        codec_pass(&archive->codec, (uint64_t)(part->data - start));
        start = part->data + part->size;
    }
}

void xspace_fetch_outline(struct archive *archive, struct str file)
{
    struct codec *codec = &archive->codec;
    const struct mapping *lazy = mapping_find_lazy(file.data);
    size_t count = codec_pass_below(codec, 0, file.size + 2);
    codec_require(!lazy || count > 0);
    file_parts outline = {0};
    while (outline.count < count) {
        size_t offset = codec_pass_below(codec, 0, file.size + 1);
        size_t size = codec_pass_below(codec, 0, file.size - offset + 1);
        VEC_PUSH(archive->scratch, outline, (struct str){file.data + offset, size});
    }
    mapping_fetch_parts(lazy, outline.items, outline.count);
}

void xline_fetch_block(const struct xline *line, size_t number)
{
    const struct xspace *space = line->plane->space;
    size_t start = line->blocks.items[number].offset;
    size_t end =
        number + 1 < line->blocks.count ? line->blocks.items[number + 1].offset : xspace_offset(space, line->body.end);
    mapping_fetch(space->lazy, (struct str){space->file.data + start, end - start + READ_AHEAD_BYTES});
}
