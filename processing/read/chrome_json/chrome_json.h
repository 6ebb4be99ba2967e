/* chrome_json.h - reads Chrome trace JSON, as Kineto, JAX, TensorFlow and others write it: plain, gzip or zstd.
 *
 * The result equals that of the slow, obvious reader: parse the text from its first byte, and append each event to the
 * track of its pid and tid. Traces reach gigabytes, however, and real ones are malformed, spliced or cut short. So this
 * reader builds no tree, scans tokens in place (scan.h), repairs what it can, and works on all cores:
 *
 *   1. parse.c divides the text into pieces. Each task guesses where the first event of its piece begins, and reads a
 *      chunk of records from there (chunk_reader.c, record.c). Most events match the template of an earlier
 *      event (templates.h), and the rest are scanned (event.c). A chunk is kept only if it began exactly where the
 *      previous chunk ended. After a wrong guess, the piece is read again from that point.
 *   2. layout.c now knows all threads and their metadata, and allocates each track at its final size.
 *   3. header.c reads the properties of the host and its devices.
 *   4. place.c moves the records of each chunk into that chunk's own rows.
 *   5. pairs.c joins begin and end events, and arguments.c adds the counters that are in arguments.
 *
 * Invariants.
 *   - The result depends neither on how the text is divided nor on templates. The fuzzer loads each input in two ways
 *     to check that.
 *   - The rows of a track are in the order of the file.
 *   - An event is scanned strictly first. Only if that fails is it scanned leniently, which raises a diagnostic.
 *
 * Cost. Loading is linear in the size of the text, and holds a record of 32 bytes for each event until step 4.
 * Arguments that analyses need go into labels and tags. For the rest an event keeps its offset in the text, and is
 * scanned again on demand. A compressed file cannot be read at an offset, so its text is kept in small zstd blocks
 * (text_store.h).
 *
 * Ownership. The host points into `file`, which must live as long as the host. All else is in the host's pool. */
#pragma once

#include "processing/io/archive.h"
#include "processing/model/host.h"

/* Fills and finishes `host`. `file` must be padded (io/mapping.h). Fails with ERR_NOT_A_PROFILE for JSON that is not a
 * trace, with ERR_CORRUPT if no event is whole, or with ERR_LIMIT. */
void chrome_json_read(struct host *host, struct str file);

/* The `code` function of the format: see formats.h. */
void chrome_json_code(struct archive *archive, struct host *host, struct str file);

/* For tests: sets the size of the pieces into which the text is divided. The default, 0, chooses the fastest size. An
 * odd size also has every event scanned, without templates. Call this only while no file is being read. */
void chrome_json_set_chunk_bytes(size_t bytes);
