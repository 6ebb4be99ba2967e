/* text_store.h - keeps a trace's text, so that the arguments of an event can be read again. For a plain file the store
 * is the file itself. For a compressed file the store holds small zstd blocks. */
#pragma once

#include "processing/io/archive.h"
#include "processing/read/chrome_json/event.h"

struct text_store;

struct text_store *text_store_of_file(struct pool *pool, struct str text);
struct text_store *text_store_of_blocks(struct pool *pool, size_t block_bytes);

/* Makes room for the first `text_bytes` of the text. No other thread may use the store meanwhile. */
void text_store_reserve(struct text_store *store, uint64_t text_bytes);

/* Adds `text`, which begins at `offset` and consists of whole blocks unless the file ends there. Threads may add
 * different blocks at once, each with its own `compressor`, which starts as NULL and is freed with `scratch`. */
struct block_compressor;
void text_store_add(struct text_store *store, struct block_compressor **compressor, struct pool *scratch,
                    uint64_t offset, struct str text);

/* Writes a store to an archive, or reads one. A store of a file is read as a store of `file`. */
void text_store_code(struct archive *archive, struct text_store **place, struct str file);

/* Scans the event at `offset`. Its tokens are valid as long as `scratch`. Returns false if the file has changed there.
 * Any thread may call this. Recent blocks are cached, so reading in the order of the file is cheap. */
bool text_store_read_event(struct text_store *store, uint64_t offset, struct buffer *scratch, struct json_event *event);
