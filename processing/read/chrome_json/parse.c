#include "processing/read/chrome_json/parse.h"

#include <inttypes.h>

#include "processing/io/inflate.h"
#include "processing/io/mapping.h"
#include "processing/read/chrome_json/chunk_reader.h"

enum {
    SMALLEST_CHUNK_BYTES = 512 << 10,
    LARGEST_CHUNK_BYTES = 16 << 20,
    BLOCK_BYTES = 128 << 10,
    BLOCKS_PER_CHUNK = 4,
    CHUNKS_PER_BATCH = 16,
    LARGEST_BATCH_BYTES = 32 << 20,
    LARGEST_INFLATED_CHUNK_BYTES = 8 << 20,
    CARRY_ROOM_BYTES = 64 << 10
};

#define PARSED_SHARE 0.9F /* of the progress bar */

/* Inflated text, preceded by room for the unread end of the previous batch. */
struct inflated_batch {
    char *memory;
    size_t capacity, carry_room, size;
};

struct parse_job {
    struct host *host;
    struct pool *scratch;
    struct pool *slab_pool; /* older than the parsers and the chunks, and so freed after them */
    struct trace_parser *parsers[MAX_WORKERS];
    chunk_list chunks;
    struct parse_state state;
    bool opens_object, has_events_key, skips_templates;
    size_t event_count;

    struct text_window window;
    size_t chunk_bytes, piece_count;
    struct trace_chunk **pieces; /* the chunks of the window, which verify_pieces() has yet to check */

    struct inflater *inflater; /* NULL for a plain file */
    struct text_store *store;
    struct block_compressor *compressors[MAX_WORKERS];
    struct inflated_batch current, next;
    size_t batch_bytes;
};

static struct trace_parser *parser_for(struct parse_job *job, unsigned worker)
{
    if (!job->parsers[worker]) {
        struct pool *pool = pool_new(job->scratch);
        struct trace_parser *parser = job->parsers[worker] = NEW(pool, struct trace_parser);
        parser->pool = parser->identities.pool = parser->identities.scratch.pool = parser->templates.pool = pool;
        parser->identities.labels = job->host->labels;
        parser->templates.paused_events = job->skips_templates ? SIZE_MAX : 0;
        record_writer_open(&parser->records, pool, job->slab_pool);
    }
    return job->parsers[worker];
}

static uint64_t piece_start(const struct parse_job *job, size_t index)
{
    return job->window.offset + MIN(index * job->chunk_bytes, job->window.text.size);
}

static void report_progress(const struct parse_job *job, size_t done, size_t total)
{
    if (job->host->progress && total)
        *job->host->progress = PARSED_SHARE * (float)done / (float)total;
}

static void read_piece(void *context, size_t index, unsigned worker)
{
    struct parse_job *job = context;
    struct parse_state state = job->state;
    uint64_t stop = piece_start(job, index + 1);
    if (index)
        state = (struct parse_state){.offset = chunk_guess_start(&job->window, piece_start(job, index), stop),
                                     .stage = STAGE_EVENTS};
    if (state.offset != NO_OFFSET)
        job->pieces[index] = chunk_read(parser_for(job, worker), job->scratch, &job->window, state, stop);
    if (!job->inflater && worker == 0)
        report_progress(job, index, job->piece_count);
}

static _Noreturn void fail_for_state(const struct parse_state *state)
{
    if (state->failure == FAILURE_NESTING)
        fail(ERR_LIMIT, "its JSON nests deeper than the limit of %d levels, at byte %" PRIu64, MAX_NESTING,
             state->offset);
    if (state->failure == FAILURE_SIZE)
        fail(ERR_LIMIT, "the event at byte %" PRIu64 " is longer than the limit of %d MiB for an event and its strings",
             state->offset, MAX_EVENT_BYTES >> 20);
    fail(ERR_NOT_A_PROFILE, "it is not a trace: a trace is UTF-8 JSON that begins with { or [");
}

static void keep_chunk(struct parse_job *job, struct trace_chunk *chunk)
{
    job->state = chunk->state;
    if (job->state.stage == STAGE_FAILED)
        fail_for_state(&job->state);
    job->opens_object |= chunk->opens_object;
    job->has_events_key |= chunk->has_events_key;
    job->event_count += chunk->event_count;
    if (chunk->diagnostics)
        diagnostics_merge(&job->host->diagnostics, chunk->diagnostics);
    if (chunk->record_count || chunk->metadata.count || chunk->members.count)
        VEC_PUSH(job->scratch, job->chunks, chunk);
    else
        pool_free(chunk->pool);
}

/* Keeps each piece that began where the previous piece ended, and reads any other piece again from that point. */
static void verify_pieces(struct parse_job *job)
{
    bool waits = false; /* for the next window */
    for (size_t i = 0; i < job->piece_count; i++) {
        struct trace_chunk *piece = job->pieces[i];
        uint64_t stop = piece_start(job, i + 1);
        if (piece && (i == 0 || (job->state.stage == STAGE_EVENTS && job->state.offset == piece->first_offset))) {
            keep_chunk(job, piece);
        } else {
            pool_free(piece ? piece->pool : NULL);
            if (!waits && job->state.offset < stop)
                keep_chunk(job, chunk_read(parser_for(job, 0), job->scratch, &job->window, job->state, stop));
        }
        waits = job->state.offset < stop;
    }
    pool_release(job->scratch, job->pieces);
}

static void open_window(struct parse_job *job, struct text_window window)
{
    job->window = window;
    job->piece_count = (window.text.size + job->chunk_bytes - 1) / job->chunk_bytes;
    job->pieces = NEW_ARRAY(job->scratch, struct trace_chunk *, job->piece_count);
}

static void parse_plain(struct parse_job *job, struct str file)
{
    open_window(job, (struct text_window){.text = file, .is_last = true});
    parallel_for(job->piece_count, read_piece, job);
    verify_pieces(job);
}

static void reserve_batch(struct parse_job *job, struct inflated_batch *batch, size_t carry_room, size_t size)
{
    size_t capacity = carry_room + size + MAPPING_PADDING;
    if (capacity > batch->capacity) {
        batch->memory = pool_resize(job->scratch, batch->memory, capacity, 1);
        batch->capacity = capacity;
    }
    batch->carry_room = carry_room;
}

static void inflate_next(struct parse_job *job)
{
    struct inflated_batch *next = &job->next;
    reserve_batch(job, next, CARRY_ROOM_BYTES, job->batch_bytes);
    next->size = inflater_read(job->inflater, next->memory + next->carry_room, job->batch_bytes);
}

/* Makes a new window from the unread end of the old window and the next batch. */
static void advance_batch(struct parse_job *job)
{
    struct inflated_batch batch = job->next;
    size_t taken = job->state.offset - job->window.offset, carry = job->window.text.size - taken;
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
    open_window(job, (struct text_window){{text, carry + batch.size}, job->state.offset, is_last});
}

static uint64_t window_end(const struct parse_job *job)
{
    return job->window.offset + job->window.text.size;
}

/* Task 0 inflates the next batch. Each other task reads a piece of the current batch, and compresses a piece for the
 * text store. */
static void work_on_batch(void *context, size_t index, unsigned worker)
{
    struct parse_job *job = context;
    if (index-- == 0) {
        inflate_next(job);
        return;
    }
    read_piece(job, index, worker);
    const struct inflated_batch *batch = &job->current;
    size_t at = index * job->chunk_bytes;
    if (at < batch->size)
        text_store_add(job->store, &job->compressors[worker], job->scratch, window_end(job) - batch->size + at,
                       (struct str){batch->memory + batch->carry_room + at, MIN(job->chunk_bytes, batch->size - at)});
}

/* Chunks are small at first, so that a small file takes little memory and still uses all cores. Later chunks are large
 * enough for their records to get pages of their own, which return to the system once the records are placed. */
static void grow_chunks(struct parse_job *job)
{
    if (job->chunk_bytes < LARGEST_INFLATED_CHUNK_BYTES && window_end(job) > job->chunk_bytes * 2 * CHUNKS_PER_BATCH)
        job->chunk_bytes *= 2;
}

static void parse_compressed(struct parse_job *job, struct str file)
{
    job->inflater = inflater_new(job->scratch, file);
    job->batch_bytes = job->chunk_bytes;
    job->window.text = str_of("");
    inflate_next(job);
    do {
        grow_chunks(job);
        advance_batch(job);
        text_store_reserve(job->store, window_end(job));
        if (!job->window.is_last)
            job->batch_bytes = MIN(job->batch_bytes * 2, MIN(job->chunk_bytes * CHUNKS_PER_BATCH, LARGEST_BATCH_BYTES));
        parallel_for(job->piece_count + 1, work_on_batch, job);
        verify_pieces(job);
        report_progress(job, inflater_consumed_bytes(job->inflater), file.size);
    } while (!job->window.is_last);
}

/* Raises a diagnostic if the text ends too soon or in damage. The format allows a top-level array to stay open. */
static void diagnose_ending(const struct parse_job *job)
{
    const struct parse_state *state = &job->state;
    struct diagnostics *all = &job->host->diagnostics;
    enum inflate_state stream = job->inflater ? inflater_state(job->inflater) : INFLATE_DONE;
    bool is_resyncing = state->stage == STAGE_RESYNC;
    bool is_open = state->stage == STAGE_START || (job->opens_object && state->stage != STAGE_CLOSED);
    bool is_damaged = stream == INFLATE_DAMAGED || (is_resyncing && !state->ran_out);
    uint64_t from = is_resyncing ? state->damage_offset : window_end(job);
    if (is_damaged || is_resyncing || is_open || stream == INFLATE_CUT)
        diagnose_loss(all, is_damaged ? DIAG_DAMAGED : DIAG_CUT_SHORT, from, window_end(job) - from);
    if (stream == INFLATE_DAMAGED)
        diagnose_detail(all, DIAG_DAMAGED,
                        str_of("The compressed data is damaged, so the text may be wrong or incomplete."));
}

static void check_for_events(const struct parse_job *job)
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

chunk_list parse_chunks(struct host *host, struct pool *scratch, struct str file, size_t chunk_bytes,
                        struct text_store **store)
{
    struct parse_job job = {
        .host = host, .scratch = scratch, .slab_pool = pool_new(scratch), .skips_templates = chunk_bytes % 2};
    if (inflate_is_compressed(file)) {
        size_t block_bytes = BLOCK_BYTES; /* a power of two, so that every batch is whole blocks */
        while (chunk_bytes && block_bytes > 1 && block_bytes * BLOCKS_PER_CHUNK > chunk_bytes)
            block_bytes /= 2;
        job.chunk_bytes = block_bytes * BLOCKS_PER_CHUNK;
        *store = job.store = text_store_of_blocks(host->pool, block_bytes);
        parse_compressed(&job, file);
    } else {
        job.chunk_bytes =
            chunk_bytes ? chunk_bytes : MAX(SMALLEST_CHUNK_BYTES, MIN(file.size / 32, LARGEST_CHUNK_BYTES));
        *store = text_store_of_file(host->pool, file);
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
