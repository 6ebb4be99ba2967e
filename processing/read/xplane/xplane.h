/* xplane.h - reads an XSpace, the protobuf format of *.xplane.pb.
 *
 * An XSpace holds planes (processes), a plane holds lines (tracks), and a line holds events, each with stats
 * (arguments). An event refers to its name and to shared stats by a metadata id.
 *
 * The result equals that of the slow, obvious reader: unpack the file with protobuf-c, and append each event to the
 * track of its line. test_wire.c checks that. Unpacking, however, takes about 280 bytes for each event and cannot pass
 * 2 GiB, so this reader decodes the wire format in place (wire.h), and leaves the events in the file:
 *
 *   1. layout.c finds the planes, their metadata and their lines. To scan a line is to step over its events by their
 *      lengths, count them, and keep the offset of each block of 64.
 *   2. preview.c reads both ends of each long line, which is then scanned while it is indexed, in one pass. Short lines
 *      are scanned at once. So is a line that is too long for one core, and all cores then index its chunks.
 *   3. events.c shares the lines among the cores. block_indexer.c finds the times that each block spans, the labels,
 *      the counters' samples and the damage. For a timeline, the same pass lays out the lanes.
 *   4. blocks.c decodes a block again whenever a cursor needs it.
 *
 * Invariants.
 *   - Row n of a track is event n of its line. An event that cannot be placed leaves a discarded row.
 *   - The result does not depend on the number of threads, nor on which events were simple. If a preview
 *     proves wrong in a way that matters, the file is read again without previews.
 *   - Damage costs at most the rest of the message that holds it, and raises a diagnostic.
 *
 * Cost. Loading is linear in the file's size, and the index takes 32 bytes for each block. No text is hashed for an
 * event that has the label of its type. Stats that analyses need go into labels and patches; the rest stay in the file,
 * where arguments.c finds them. A line that is out of order is copied into columns and sorted (track_builder.h).
 *
 * Ownership. The host points into `file`, which must live as long as the host. All else is in the host's pool. */
#pragma once

#include "processing/model/host.h"

/* Fills and finishes `host`. `file` must be padded (io/mapping.h). Fails with ERR_CORRUPT if the file is damaged and no
 * event is whole. */
void xplane_read(struct host *host, struct str file);
