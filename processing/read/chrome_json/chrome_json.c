#include "processing/read/chrome_json/chrome_json.h"

#include "processing/model/finish/finish.h"
#include "processing/read/chrome_json/arguments.h"
#include "processing/read/chrome_json/header.h"
#include "processing/read/chrome_json/layout.h"
#include "processing/read/chrome_json/pairs.h"
#include "processing/read/chrome_json/parse.h"
#include "processing/read/chrome_json/place.h"

static size_t chunk_bytes;

void chrome_json_set_chunk_bytes(size_t bytes)
{
    chunk_bytes = bytes;
}

static void drop_unplaced_flow_points(struct host *host)
{
    size_t kept = 0;
    VEC_EACH (point, host->flow_points)
        if (point->track && point->track->count)
            host->flow_points.items[kept++] = *point;
    host->flow_points.count = kept;
}

void chrome_json_read(struct host *host, struct str file)
{
    struct trace_assembly assembly = {
        .host = host, .scratch = pool_new(host->pool), .data = NEW(host->pool, struct trace_data)};
    host->reader = &chrome_json_reader;
    host->reader_data = assembly.data;
    assembly.chunks = parse_chunks(host, assembly.scratch, file, chunk_bytes, &assembly.data->store);
    layout_tracks(&assembly);
    header_read(&assembly);
    place_records(&assembly);
    pair_edges(&assembly);
    arguments_add_counters(&assembly);
    host_finish(host, assembly.far.items, assembly.far.count);
    drop_unplaced_flow_points(host);
    pool_free(assembly.scratch);
}
