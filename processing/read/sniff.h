/* sniff.h - what a file holds, told from its first few kilobytes. Any thread may call this. */
#pragma once

#include "processing/base/text.h"

enum content {
    CONTENT_FORMAT, /* one that its first bytes tell */
    CONTENT_TRACE,
    CONTENT_UNDECIDED, /* JSON, or compressed data, that gave no sign either way in what could be read */
    CONTENT_OTHER_JSON,
    CONTENT_FOREIGN, /* a format that is known and not read */
    CONTENT_UNKNOWN,
    CONTENT_EMPTY,
    CONTENT_UNREADABLE,
};

enum { NO_NUMBER = -1 };

/* A plain value: it points to no pool. */
struct sniff {
    enum content content;
    const struct format *format; /* CONTENT_FORMAT */
    const char *what;            /* CONTENT_FOREIGN: a sentence that names the format */
    int error_number;            /* CONTENT_UNREADABLE */
    bool is_kineto;
    int64_t rank;
    int64_t pid; /* the first that is a number; looked for only in a Kineto trace without a rank */
};

/* Reads 4 KiB, and up to 256 KiB of text only if that does not settle it. Fails only for lack of memory. */
struct sniff sniff_file(struct pool *pool, const char *path);

/* The API's name for the format of a file that is taken for a profile. If the content does not settle it, the file's
 * name does. */
const char *sniff_format_name(struct sniff sniff, const char *file_name);

bool sniff_is_xplane(struct sniff sniff, const char *file_name);
