/* assets.h - the files under static/, compiled in. embed.sh writes the definitions into the build tree. */
#pragma once

#include <stddef.h>

struct asset {
    const char *path; /* from static/ */
    const unsigned char *bytes;
    size_t size;
    const unsigned char *gzip_bytes; /* the same, compressed harder than a reply could afford */
    size_t gzip_size;
};

/* Ends with a NULL path. */
extern const struct asset assets[];

/* The hashes of the inline scripts in index.html, as sources for a content security policy, each after a space. */
extern const char asset_script_hashes[];
