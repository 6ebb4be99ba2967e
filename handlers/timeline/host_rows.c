#include "handlers/timeline/host_rows.h"

#include <math.h>

#include "handlers/needed_hosts.h"
#include "processing/analysis/timeline/busy_curve.h"

bool request_folds_hosts(const struct request *request)
{
    const char *hosts = request_text(request, "hosts");
    bool is_large = request->session->host_count > MOST_HOSTS_UNFOLDED;
    return hosts ? text_is(hosts, "auto") && (is_large || request->session->is_summarized) : is_large;
}

const char *host_row_id(struct pool *pool, const struct session_host *member)
{
    return text_format(pool, "%s-%c", member->id, HOST_ROW_LETTER);
}

void write_host_rows(struct buffer *out, const struct selection *selection)
{
    const wide_t *busy_ps = hosts_busy_ps(out->pool, selection);
    VEC_EACH (member, selection->hosts) {
        json_open(out, NULL, '{');
        json_add_text(out, "id", host_row_id(out->pool, *member));
        json_add_text(out, "host", (*member)->name);
        json_add_text(out, "process", "");
        json_add_null(out, "process_id");
        json_add_text(out, "name", "Busy");
        json_add_bool(out, "derived", true);
        json_add_text(out, "role", "host");
        json_add_bool(out, "device", false);
        json_add_bool(out, "lead", false);
        json_add_integer(out, "lanes", 1);
        json_add_integer(out, "event_count", 0);
        json_add_ns(out, "busy_ns", *busy_ps++);
        json_add_number(out, "min", 0);
        json_add_number(out, "max", 1);
        json_add_null(out, "unit");
        json_close(out, '}');
    }
}

static struct selection select_hosts(struct pool *pool, const struct session *session, const bool *is_chosen)
{
    struct selection selection = {.session = session};
    for (const struct session_host *member = session->hosts; member < session->hosts + session->host_count; member++)
        if (member_is_readable(member) && (!is_chosen || is_chosen[member->number]))
            VEC_PUSH(pool, selection.hosts, member);
    return selection;
}

struct host_row_choice choose_host_rows(const struct request *request, const char *ids)
{
    const struct session *session = request->session;
    struct host_row_choice choice = {0};
    bool *is_chosen = ids ? NEW_ARRAY(request->pool, bool, session->host_count) : NULL;
    struct buffer others = {.pool = request->pool};
    for (size_t other_count = 0, number; ids; ids = strchr(ids, ',') ? strchr(ids, ',') + 1 : NULL) {
        struct str id = {ids, strcspn(ids, ",")};
        const char *at = ids;
        if (str_is(id, FLEET_ROW_ID)) {
            choice.has_fleet_row = true;
        } else if (request_take_host(request, &at, &number) && member_is_readable(&session->hosts[number]) &&
                   text_take_char(&at, '-') && text_take_char(&at, HOST_ROW_LETTER) && at == id.data + id.size) {
            is_chosen[number] = true;
        } else {
            buffer_add_text(&others, other_count++ ? "," : "");
            buffer_add(&others, id);
            choice.other_ids = buffer_text(&others);
        }
    }
    choice.hosts = select_hosts(request->pool, session, is_chosen);
    return choice;
}

struct row_tile_writer {
    struct buffer *out;
    const struct tile_grid *grid;
};

/* A sample is written only where the share changes. */
static void write_row_tile(const struct row_tile_writer *writer, const char *id, const struct busy_tile *tile)
{
    struct buffer *out = writer->out;
    json_open(out, NULL, '{');
    json_add_text(out, "id", id);
    json_open(out, "samples", '[');
    for (size_t i = 0; i < TILE_BUCKETS; i++) {
        double share = tile->shares[i];
        if (i && (share == tile->shares[i - 1] || (isnan(share) && isnan(tile->shares[i - 1]))))
            continue;
        json_add_integer(out, NULL, tile_position(writer->grid, writer->grid->edges[i]));
        for (int copy = 0; copy < 3; copy++)
            json_add_number(out, NULL, share);
    }
    json_close(out, ']');
    json_close(out, '}');
}

static void write_host_tile(void *context, const struct session_host *member, const struct busy_tile *tile)
{
    const struct row_tile_writer *writer = context;
    write_row_tile(writer, host_row_id(writer->out->pool, member), tile);
}

void write_host_row_tiles(struct buffer *out, const struct host_row_choice *choice, const struct tile_grid *grid)
{
    struct row_tile_writer writer = {out, grid};
    busy_tiles_visit(out->pool, &choice->hosts, grid, write_host_tile, &writer);
    if (choice->has_fleet_row) {
        struct selection all = select_hosts(out->pool, choice->hosts.session, NULL);
        write_row_tile(&writer, FLEET_ROW_ID, busy_tile_mean(out->pool, &all, grid));
    }
}
