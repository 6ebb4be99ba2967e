#include "processing/read/xplane/packed_tracks.h"

#include "processing/base/threads/parallel.h"
#include "processing/io/mapping.h"
#include "processing/model/packed/packed_blocks.h"
#include "processing/model/stored/track_codec.h"
#include "processing/read/xplane/blocks.h"

/* The patches hold the tags and the drifts. Their times and labels are those that were packed. */
static void decode_packed_block(const struct track *track, size_t number, struct event_block *out)
{
    packed_decode_block(track, number, out);
    xline_apply_patches(track->reader_data, number, out);
}

static void pack_track(void *tracks, size_t index, unsigned worker)
{
    (void)worker;
    struct track *track = ((struct track **)tracks)[index];
    struct track_blocks *blocks = &track->blocks;
    blocks->packed = (packed_bytes){0};
    blocks->packed_at = NEW_ARRAY(track->pool, uint64_t, blocks_for(track->count));
    for (size_t number = 0; number < blocks_for(track->count); number++)
        blocks->packed_at[number] =
            packed_add_block(track->pool, &blocks->packed, track_block_of(track, number * BLOCK_EVENTS),
                             MIN(BLOCK_EVENTS, track->count - number * BLOCK_EVENTS));
}

void xspace_code_packed_tracks(struct archive *archive, struct host *host, struct str file)
{
    if (!codec_pass_below(&archive->codec, host->unpacked.size || mapping_find_lazy(file.data), 2))
        return;
    bool is_reading = archive_is_reading(archive);
    VEC(struct track *) tracks = {0};
    VEC_EACH (each, host->tracks) {
        struct track *track = *each;
        if (!track->reader_data || !track->blocks.first_starts || track->count < MIN_EVENTS_IN_BLOCKS)
            continue;
        if (!is_reading) { /* Other threads are reading the track, so a stand-in is packed. */
            track = NEW(archive->scratch, struct track);
            *track = (struct track){.count = (*each)->count,
                                    .reader_data = (*each)->reader_data,
                                    .blocks = (*each)->blocks,
                                    .pool = archive->scratch};
        }
        VEC_PUSH(archive->scratch, tracks, track);
    }
    if (!is_reading)
        parallel_for(tracks.count, pack_track, tracks.items);
    VEC_EACH (each, tracks) {
        struct track *track = *each;
        CODE_VEC(archive, track->blocks.packed, sizeof(uint64_t));
        CODE_ARRAY(archive, track->blocks.packed_at, blocks_for(track->count));
        if (is_reading)
            track_restore_reader(track, track->reader_data, decode_packed_block);
    }
}
