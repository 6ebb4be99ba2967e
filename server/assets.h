/* assets.h - the pages, compiled into the program. embed.sh bundles static/ and writes these definitions into the
 * build tree. */
#pragma once

#include <stddef.h>

struct asset {
    const char *path; /* relative to /static/ */
    const unsigned char *bytes;
    size_t size;
    const unsigned char *gzip_bytes; /* compressed at build time, at a level too slow for a reply */
    size_t gzip_size;
};

/* The last element has a NULL path. */
extern const struct asset assets[];

/* A report's HTML up to the end of the one script that the policy in this text allows. */
extern const char *const asset_report_head;

/* The hash of the inline script in index.html, as a source for a content security policy, with a space in front. */
extern const char asset_script_hashes[];
