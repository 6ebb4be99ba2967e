#include "processing/read/chrome_json/parse.h"

#include <inttypes.h>

#include "processing/io/inflate.h"
#include "processing/io/mapping.h"

enum {
    SMALLEST_CHUNK_BYTES = 512 << 10,
    LARGEST_CHUNK_BYTES = 32 << 20, /* its records then fill huge pages, which cost far less to touch */
    BLOCK_BYTES = 128 << 10,
    BLOCKS_PER_CHUNK = 4,
    CHUNKS_PER_BATCH = 16,
    LARGEST_BATCH_BYTES = 32 << 20,
    LARGEST_INFLATED_CHUNK_BYTES = 8 << 20,
    CARRY_ROOM_BYTES = 64 << 10
};

#define PARSED_SHARE 0.9F /* of the progress bar */

/* Inflated text, with room before it for the unread end of the batch before. */
struct batch {
    char *memory;
    size_t capacity, carry_room, size;
};

struct job {
    struct host *host;
    struct pool *scratch;
    struct parser *parsers[MAX_WORKERS];
    chunk_list chunks;
    struct cursor cursor;
    bool opens_object, has_events_key;
    size_t event_count;

    struct text_window window;
    size_t chunk_bytes, piece_count;
    struct chunk **pieces; /* of the window, unverified */

    struct inflater *inflater; /* NULL for a plain file */
    struct store *store;
    struct packer *packers[MAX_WORKERS];
    struct batch current, next;
    size_t batch_bytes;
};

static struct parser *parser_for(struct job *job, unsigned worker)
{
    if (!job->parsers[worker]) {
        struct pool *pool = pool_new(job->scratch);
        struct parser *parser = job->parsers[worker] = NEW(pool, struct parser);
        parser->pool = parser->scratch.pool = pool;
        parser->labels = job->host->labels;
    }
    return job->parsers[worker];
}

static uint64_t piece_start(const struct job *job, size_t index)
{
    return job->window.offset + MIN(index * job->chunk_bytes, job->window.text.size);
}

static void report_progress(const struct job *job, size_t done, size_t total)
{
    if (job->host->progress && total)
        *job->host->progress = PARSED_SHARE * (float)done / (float)total;
}

static void read_piece(void *context, size_t index, unsigned worker)
{
    struct job *job = context;
    struct cursor cursor = job->cursor;
    uint64_t stop = piece_start(job, index + 1);
    if (index)
        cursor = (struct cursor){.offset = chunk_guess_start(&job->window, piece_start(job, index), stop),
                                 .stage = STAGE_EVENTS};
    if (cursor.offset != NO_OFFSET)
        job->pieces[index] = chunk_read(parser_for(job, worker), job->scratch, &job->window, cursor, stop);
    if (!job->inflater && worker == 0)
        report_progress(job, index, job->piece_count);
}

static _Noreturn void fail_for_refusal(const struct cursor *cursor)
{
    if (cursor->refusal == REFUSED_NESTING)
        fail(ERR_LIMIT, "its JSON nests deeper than the limit of %d levels, at byte %" PRIu64, MAX_NESTING,
             cursor->offset);
    if (cursor->refusal == REFUSED_SIZE)
        fail(ERR_LIMIT, "the event at byte %" PRIu64 " is longer than the limit of %d MiB for an event and its strings",
             cursor->offset, MAX_EVENT_BYTES >> 20);
    fail(ERR_NOT_A_PROFILE, "it is not a trace: a trace is UTF-8 JSON that begins with { or [");
}

static void keep_chunk(struct job *job, struct chunk *chunk)
{
    job->cursor = chunk->cursor;
    if (job->cursor.stage == STAGE_REFUSED)
        fail_for_refusal(&job->cursor);
    job->opens_object |= chunk->opens_object;
    job->has_events_key |= chunk->has_events_key;
    job->event_count += chunk->event_count;
    if (chunk->diagnostics)
        diagnostics_merge(&job->host->diagnostics, chunk->diagnostics);
    if (chunk->record_count || chunk->notes.count || chunk->members.count)
        VEC_PUSH(job->scratch, job->chunks, chunk);
    else
        pool_free(chunk->pool);
}

/* Keeps each piece that began where the one before it ended, and reads the others again from there. */
static void verify_pieces(struct job *job)
{
    bool waits = false; /* for the next window */
    for (size_t i = 0; i < job->piece_count; i++) {
        struct chunk *piece = job->pieces[i];
        uint64_t stop = piece_start(job, i + 1);
        if (piece && (i == 0 || (job->cursor.stage == STAGE_EVENTS && job->cursor.offset == piece->first_offset))) {
            keep_chunk(job, piece);
        } else {
            pool_free(piece ? piece->pool : NULL);
            if (!waits && job->cursor.offset < stop)
                keep_chunk(job, chunk_read(parser_for(job, 0), job->scratch, &job->window, job->cursor, stop));
        }
        waits = job->cursor.offset < stop;
    }
    pool_release(job->scratch, job->pieces);
}

static void open_window(struct job *job, struct text_window window)
{
    job->window = window;
    job->piece_count = (window.text.size + job->chunk_bytes - 1) / job->chunk_bytes;
    job->pieces = NEW_ARRAY(job->scratch, struct chunk *, job->piece_count);
}

static void parse_plain(struct job *job, struct str file)
{
    open_window(job, (struct text_window){.text = file, .is_last = true});
    parallel_for(job->piece_count, read_piece, job);
    verify_pieces(job);
}

static void reserve_batch(struct job *job, struct batch *batch, size_t carry_room, size_t size)
{
    size_t capacity = carry_room + size + MAPPING_PADDING;
    if (capacity > batch->capacity) {
        batch->memory = pool_resize(job->scratch, batch->memory, capacity, 1);
        batch->capacity = capacity;
    }
    batch->carry_room = carry_room;
}

static void inflate_next(struct job *job)
{
    struct batch *next = &job->next;
    reserve_batch(job, next, CARRY_ROOM_BYTES, job->batch_bytes);
    next->size = inflater_read(job->inflater, next->memory + next->carry_room, job->batch_bytes);
}

/* The next batch becomes the window, after what is unread of the last one. */
static void advance_batch(struct job *job)
{
    struct batch batch = job->next;
    size_t taken = job->cursor.offset - job->window.offset, carry = job->window.text.size - taken;
    if (carry > batch.carry_room) {
        size_t old_room = batch.carry_room;
        reserve_batch(job, &batch, carry, batch.size);
        memmove(batch.memory + carry, batch.memory + old_room, batch.size);
    }
    char *text = batch.memory + batch.carry_room - carry;
    memcpy(text, job->window.text.data + taken, carry);
    memset(text + carry + batch.size, 0, MAPPING_PADDING);
    job->next = job->current;
    job->current = batch;
    bool is_last = inflater_state(job->inflater) != INFLATE_MORE;
    open_window(job, (struct text_window){{text, carry + batch.size}, job->cursor.offset, is_last});
}

static uint64_t window_end(const struct job *job)
{
    return job->window.offset + job->window.text.size;
}

/* Task 0 inflates the next batch. Each of the others reads a piece of this one, and packs a piece for the store. */
static void work_on_batch(void *context, size_t index, unsigned worker)
{
    struct job *job = context;
    if (index-- == 0) {
        inflate_next(job);
        return;
    }
    read_piece(job, index, worker);
    const struct batch *batch = &job->current;
    size_t at = index * job->chunk_bytes;
    if (at < batch->size)
        store_add(job->store, &job->packers[worker], job->scratch, window_end(job) - batch->size + at,
                  (struct str){batch->memory + batch->carry_room + at, MIN(job->chunk_bytes, batch->size - at)});
}

/* Small at first, so that a small file takes little memory and still uses all cores. Later, a chunk's records are large
 * enough to get pages of their own, which go back to the system when they are placed. */
static void grow_chunks(struct job *job)
{
    if (job->chunk_bytes < LARGEST_INFLATED_CHUNK_BYTES && window_end(job) > job->chunk_bytes * 2 * CHUNKS_PER_BATCH)
        job->chunk_bytes *= 2;
}

static void parse_compressed(struct job *job, struct str file)
{
    job->inflater = inflater_new(job->scratch, file);
    job->batch_bytes = job->chunk_bytes;
    job->window.text = str_of("");
    inflate_next(job);
    do {
        grow_chunks(job);
        advance_batch(job);
        store_reserve(job->store, window_end(job));
        if (!job->window.is_last)
            job->batch_bytes = MIN(job->batch_bytes * 2, MIN(job->chunk_bytes * CHUNKS_PER_BATCH, LARGEST_BATCH_BYTES));
        parallel_for(job->piece_count + 1, work_on_batch, job);
        verify_pieces(job);
        report_progress(job, inflater_consumed_bytes(job->inflater), file.size);
    } while (!job->window.is_last);
}

/* A bare array need not be closed. */
static void diagnose_ending(const struct job *job)
{
    const struct cursor *cursor = &job->cursor;
    struct diagnostics *all = &job->host->diagnostics;
    enum inflate_state stream = job->inflater ? inflater_state(job->inflater) : INFLATE_DONE;
    bool is_lost = cursor->stage == STAGE_LOST;
    bool is_open = cursor->stage == STAGE_START || (job->opens_object && cursor->stage != STAGE_CLOSED);
    bool is_damaged = stream == INFLATE_DAMAGED || (is_lost && !cursor->ran_out);
    uint64_t from = is_lost ? cursor->lost_from : window_end(job);
    if (is_damaged || is_lost || is_open || stream == INFLATE_CUT)
        diagnose_loss(all, is_damaged ? DIAG_DAMAGED : DIAG_CUT_SHORT, from, window_end(job) - from);
    if (stream == INFLATE_DAMAGED)
        diagnose_detail(all, DIAG_DAMAGED,
                        str_of("The compressed data is damaged, so the text may be wrong or incomplete."));
}

static void check_for_events(const struct job *job)
{
    const struct diagnostic *cut = &job->host->diagnostics.by_code[DIAG_CUT_SHORT];
    const struct diagnostic *damaged = &job->host->diagnostics.by_code[DIAG_DAMAGED];
    if (job->event_count)
        return;
    if (job->inflater && inflater_state(job->inflater) == INFLATE_DAMAGED)
        fail(ERR_CORRUPT, "its compressed data is damaged before the first whole event");
    if (cut->count)
        fail(ERR_CORRUPT,
             "it is cut short before its first whole event. If it is still being written, try again later");
    if (!job->has_events_key)
        fail(ERR_NOT_A_PROFILE, "it is JSON, but not a trace: it has no traceEvents and no list of events");
    if (damaged->count)
        fail(ERR_CORRUPT, "it is damaged from byte %" PRIu64 ", and no event is whole", damaged->offsets[0]);
}

chunk_list parse_file(struct host *host, struct pool *scratch, struct str file, size_t chunk_bytes,
                      struct store **store)
{
    struct job job = {.host = host, .scratch = scratch};
    if (inflate_is_compressed(file)) {
        size_t block_bytes = BLOCK_BYTES; /* a power of two, so that every batch is whole blocks */
        while (chunk_bytes && block_bytes > 1 && block_bytes * BLOCKS_PER_CHUNK > chunk_bytes)
            block_bytes /= 2;
        job.chunk_bytes = block_bytes * BLOCKS_PER_CHUNK;
        *store = job.store = store_of_blocks(host->pool, block_bytes);
        parse_compressed(&job, file);
    } else {
        job.chunk_bytes =
            chunk_bytes ? chunk_bytes : MAX(SMALLEST_CHUNK_BYTES, MIN(file.size / 32, LARGEST_CHUNK_BYTES));
        *store = store_of_text(host->pool, file);
        parse_plain(&job, file);
    }
    diagnose_ending(&job);
    check_for_events(&job);
    for (unsigned worker = 0; worker < MAX_WORKERS; worker++)
        pool_free(job.parsers[worker] ? job.parsers[worker]->pool : NULL);
    pool_release(scratch, job.current.memory);
    pool_release(scratch, job.next.memory);
    return job.chunks;
}
