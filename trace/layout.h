/* layout.h - sorts the records of a stopped capture into planes and lines. */
#pragma once

#include "trace/capture.h"

struct record_places {
    uint32_t *items;
    size_t count, capacity;
};

enum line_kind { LINE_THREAD, LINE_TRACK, LINE_PROPERTIES };

struct layout_line {
    uint32_t device; /* 0 for the host */
    enum line_kind kind;
    uint32_t key;                 /* the place of a thread's record, or the name id of a track */
    struct record_places records; /* events sorted by start; of two with one start, the longer comes first */
    struct layout_line *next_in_bucket;
};

/* The lines are sorted by device, with the host first, and then in order of first appearance. Every device that lost
 * events has at least one line, which may be an empty line of properties. */
struct capture_layout {
    struct layout_line **lines;
    size_t count, capacity;
    bool has_unnamed; /* some record has the name NAME_TOO_MANY */
};

/* Fails only for lack of memory. The caller must free the layout even after a failure. */
bool ridgeline_lay_out(const ridgeline_trace_capture *capture, struct capture_layout *layout);
void ridgeline_layout_free(struct capture_layout *layout);
