/* libcurl.h - loads libcurl on first use. Linking libcurl would make every command load about thirty more libraries. */
#pragma once

#include <curl/curl.h>

// clang-format off
#define LIBCURL_FUNCTIONS(X) \
    X(global_init) X(version_info) X(slist_append) X(slist_free_all) X(easy_init) X(easy_setopt) \
    X(easy_getinfo) X(easy_pause) X(easy_strerror) X(easy_cleanup) X(multi_init) X(multi_add_handle) \
    X(multi_remove_handle) X(multi_perform) X(multi_poll) X(multi_info_read) X(multi_strerror) X(multi_cleanup)
// clang-format on

/* After libcurl_load(), libcurl.easy_init points to curl_easy_init, and likewise for the other functions. */
extern struct libcurl {
#define DECLARE(name) __typeof__(curl_##name) *(name);
    LIBCURL_FUNCTIONS(DECLARE)
#undef DECLARE
} libcurl;

/* Call this function before any thread captures. Fails with ERR_IO and a message that says what to install. */
void libcurl_load(void);
