/* formats.h - the one table of the formats that hold events. */
#pragma once

#include "processing/io/archive.h"
#include "processing/model/host.h"

/* A `head` is the first few kilobytes of a file after decompression, and is never empty. */
struct format {
    const char *name;        /* as the API gives it */
    const char *suffixes[5]; /* a scan of a folder looks only into files with these; ends with NULL */
    /* Whether the head proves the format, so that a scan should list the file. NULL for trace JSON, which sniff.c tells
     * from other JSON by a longer search. */
    bool (*is_surely)(struct str head);
    /* Whether the reader should be tried. This is lenient, because the reader best explains a damaged file. */
    bool (*may_be)(struct str head);
    /* Fills and finishes `host`. `file` is padded (mapping.h) and lives as long as the host. */
    void (*read)(struct host *host, struct str file);
    /* Writes what the reader keeps of a host to the host's index, or reads that into a host whose model has just been
     * read (model/stored/). `file` is the host's `unpacked` bytes if it has any, and otherwise the file as it is
     * stored. It may be a lazy mapping, so the reader fetches each part before reading it (mapping.h). It is empty when
     * writing. */
    void (*code)(struct archive *archive, struct host *host, struct str file);
    /* The host goes on reading the bytes that `read` was given, so the index of a compressed file must keep them. */
    bool reads_in_place;
    /* Files of the format are not hosts of the same session as the XSpaces and JSON traces beside them. */
    bool stands_apart;
    bool inflates; /* `read` decompresses a file itself; otherwise the caller does that first */
};

extern const struct format formats[];
extern const size_t format_count;

/* The first format whose `is_surely` or `may_be`, respectively, accepts the head; NULL if there is none. */
const struct format *format_surely_of(struct str head);
const struct format *format_to_try(struct str head);
