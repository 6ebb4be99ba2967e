#include "server/report/report_file.h"

#include "handlers/common_parameters.h"
#include "server/assets.h"
#include "server/compress.h"
#include "server/report/reply_filter.h"

enum {
    DESCRIPTION_BYTES = 32 << 10, /* are kept free for the last line */
    SLACK_BYTES = 16 << 10,       /* for the tags around the answers, and for deflate's own bytes */
    BATCH_BYTES = 256 << 10,      /* small answers are compressed together, because they repeat each other */
    MOST_EXPANSION = 40,          /* bounds what the browser must unpack */
    MOST_TEXT_BYTES = 20000,
    SHORT_TEXT_BYTES = 300,
    SHORT_LIST = 256, /* before lists get shorter than this, texts are shortened */
    SHORTEST_LIST = 16,
};

struct report_file {
    struct pool *pool;
    struct compressor *compressor, *trial_compressor;
    struct buffer packed, batch; /* the batch holds the lines that are not compressed yet */
    struct map lines_by_reply;   /* 1 + the line's number, by the hash of its reply */
    size_t line_count, capacity;
};

struct report_file *report_file_new(struct pool *pool)
{
    struct report_file *file = NEW(pool, struct report_file);
    size_t page_bytes = strlen(asset_report_head);
    *file =
        (struct report_file){.pool = pool,
                             .compressor = compressor_new(pool, ENCODING_GZIP),
                             .trial_compressor = compressor_new(pool, ENCODING_GZIP),
                             .packed = {.pool = pool},
                             .batch = {.pool = pool},
                             .capacity = (REPORT_MOST_BYTES - page_bytes) / 4 * 3 - SLACK_BYTES - DESCRIPTION_BYTES};
    return file;
}

static void compress_batch(struct report_file *file, bool is_last)
{
    compressor_write(file->compressor, buffer_str(&file->batch), is_last, &file->packed);
    file->batch.size = 0;
}

size_t report_file_room(struct report_file *file)
{
    return file->capacity - MIN(file->capacity, file->packed.size + file->batch.size);
}

/* Returns the bytes that the line took, at most, or 0 if it does not fit. */
static size_t add_line(struct report_file *file, struct pool *scratch, struct str line, size_t most_bytes)
{
    if (line.size > report_file_room(file))
        compress_batch(file, false);
    most_bytes = MIN(most_bytes, report_file_room(file));
    if (line.size / MOST_EXPANSION > most_bytes)
        return 0;
    struct buffer trial = {.pool = scratch};
    compressor_write(file->trial_compressor, line, false, &trial);
    if (trial.size > most_bytes)
        return 0;
    if (file->batch.size + line.size > BATCH_BYTES)
        compress_batch(file, false);
    buffer_add(&file->batch, line);
    if (file->batch.size > BATCH_BYTES || !report_file_room(file))
        compress_batch(file, false);
    file->line_count++;
    return trial.size;
}

static void write_parameters(struct buffer *out, parameter_list parameters)
{
    json_open(out, "parameters", '{');
    VEC_EACH (parameter, parameters)
        json_add_text(out, parameter->key, parameter->value);
    json_close(out, '}');
}

/* `same_as` is 1 + the number of the line that has the reply, or 0. */
static struct str make_line(struct pool *pool, const struct report_answer *answer, const struct reply_filter *reply,
                            size_t same_as)
{
    struct buffer header = {.pool = pool};
    json_open(&header, NULL, '{');
    json_add_text(&header, "view", answer->view);
    write_parameters(&header, answer->parameters);
    if (same_as)
        json_add_integer(&header, "same_as", (int64_t)same_as - 1);
    json_add_bool(&header, "has_shortened_texts", reply->has_shortened_texts);
    json_open(&header, "cuts", '[');
    VEC_EACH (cut, reply->cuts) {
        json_open(&header, NULL, '{');
        json_add_text(&header, "list", text_copy(pool, cut->key));
        json_add_integer(&header, "kept", (int64_t)cut->kept);
        json_add_integer(&header, "total", (int64_t)cut->total);
        json_close(&header, '}');
    }
    json_close(&header, ']');
    json_close(&header, '}');
    /* The pages ask with the texts that they were given, so parameters are redacted as replies are. */
    struct reply_filter line = {.out = {.pool = pool}, .most_items = SIZE_MAX, .most_text_bytes = MOST_TEXT_BYTES};
    reply_filter_run(&line, buffer_str(&header));
    buffer_add_char(&line.out, '\t');
    buffer_add(&line.out, buffer_str(&reply->out));
    buffer_add_char(&line.out, '\n');
    return buffer_str(&line.out);
}

size_t report_file_add(struct report_file *file, struct report_answer answer, size_t most_bytes)
{
    uint64_t key = hash_bytes(answer.reply.data, answer.reply.size, 0);
    size_t same_as = map_get(&file->lines_by_reply, key), taken = 0;
    for (size_t most_items = SIZE_MAX; !taken && most_items;) {
        struct pool *scratch = pool_new(file->pool);
        struct reply_filter filter = {.out = {.pool = scratch},
                                      .most_items = most_items,
                                      .most_text_bytes = most_items < SHORT_LIST ? SHORT_TEXT_BYTES : MOST_TEXT_BYTES};
        if (!same_as)
            reply_filter_run(&filter, answer.reply);
        taken = add_line(file, scratch, make_line(scratch, &answer, &filter, same_as), most_bytes);
        bool can_shrink = !same_as && !answer.stays_whole && most_items > SHORTEST_LIST;
        most_items = can_shrink ? MAX(SHORTEST_LIST, MIN(most_items, filter.longest_list) / 2) : 0;
        pool_free(scratch);
    }
    if (taken && !same_as)
        map_claim(file->pool, &file->lines_by_reply, key)->value = file->line_count;
    return taken;
}

static void add_base64(struct buffer *out, struct str bytes)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t count = MIN(3, bytes.size - at);
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)(unsigned char)bytes.data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            buffer_add_char(out, (char)(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '='));
    }
}

static void write_list(struct buffer *out, const char *key, text_list texts)
{
    json_open(out, key, '[');
    VEC_EACH (text, texts)
        json_add_text(out, NULL, *text);
    json_close(out, ']');
}

struct str report_file_finish(struct report_file *file, const struct report_description *description)
{
    struct buffer about = {.pool = file->pool}, html = {.pool = file->pool};
    json_open(&about, NULL, '{');
    json_add_text(&about, "name", description->name);
    json_add_text(&about, "ridgeline_version", PACKAGE_VERSION);
    write_list(&about, "pages", description->pages);
    parameter_list shown =
        parameters_without(file->pool, description->parameters, PARAMETERS(&session_parameter, &version_parameter));
    write_parameters(&about, shown);
    write_list(&about, "notes", description->notes);
    json_close(&about, '}');
    compress_batch(file, false);
    file->capacity = MAX(file->capacity, file->packed.size) + DESCRIPTION_BYTES;
    if (!report_file_add(file, (struct report_answer){.view = "report", .reply = buffer_str(&about)}, SIZE_MAX))
        fail(ERR_LIMIT, "the report's parameters are too long");
    compress_batch(file, true);

    buffer_add_text(&html, asset_report_head);
    buffer_add_text(&html, "</script>\n<script id=\"answers\" type=\"application/gzip\">");
    add_base64(&html, buffer_str(&file->packed));
    buffer_add_text(&html, "</script>\n</body>\n</html>\n");
    return buffer_str(&html);
}
