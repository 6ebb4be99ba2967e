/* track_codec.h - writes a finished track and its lanes to an archive, or reads them into a zeroed track. */
#pragma once

#include "processing/io/archive.h"
#include "processing/model/track.h"

/* The track's pool, process and label table are left to the caller. */
void track_code(struct archive *archive, struct track *track);

/* A reader calls this for each of its tracks that was read, with what it gave the track when it was loaded. */
void track_restore_reader(struct track *track, const void *reader_data, block_decoder *decode);
