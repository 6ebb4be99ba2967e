/* text_store.h - a trace's text, kept for its arguments: the file itself, or small zstd blocks if the file is
 * compressed. */
#pragma once

#include "processing/read/chrome_json/event.h"

struct store;

struct store *store_of_text(struct pool *pool, struct str text);
struct store *store_of_blocks(struct pool *pool, size_t block_bytes);

/* Makes room for the text so far. One thread, while no other uses the store. */
void store_reserve(struct store *store, uint64_t text_bytes);

/* Keeps whole blocks from `offset` on, and the rest if the text ends there. Threads may add different blocks at once,
 * each with its own `packer`, which starts as NULL and is freed with `scratch`. */
struct packer;
void store_add(struct store *store, struct packer **packer, struct pool *scratch, uint64_t offset, struct str text);

/* Scans the event at `place`, whose tokens last as long as `scratch`. False if the file has changed there.
 * Any thread may call this. Reading in the order of the file is cheap. */
bool store_read_event(struct store *store, uint64_t place, struct buffer *scratch, struct json_event *event);
