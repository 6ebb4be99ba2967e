/* formats.h - the one table of the formats that hold events. */
#pragma once

#include "processing/model/host.h"

/* A `head` is the first few kilobytes of a file, inflated, and is not empty. */
struct format {
    const char *name;        /* as the API gives it */
    const char *suffixes[3]; /* of the files that a scan looks into, up to a NULL */
    /* Whether a scan should list the file. NULL for trace JSON, which takes a search to tell from other JSON. */
    bool (*is_surely)(struct str head);
    /* Whether to try the reader, which says what is wrong with a damaged file. */
    bool (*may_be)(struct str head);
    /* Fills and finishes `host`. `file` is padded (mapping.h) and lives as long as the host. */
    void (*read)(struct host *host, struct str file);
    bool inflates; /* `read` takes a compressed file too; otherwise it is given the whole text */
};

extern const struct format formats[];
extern const size_t format_count;

/* Each gives NULL if there is none. */
const struct format *format_surely_of(struct str head);
const struct format *format_to_try(struct str head);
