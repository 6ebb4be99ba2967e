#include "capture/libcurl.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "processing/base/error.h"

struct libcurl libcurl;

static const char advice[] = "Install libcurl4 (Debian, Ubuntu) or libcurl (Fedora, RHEL), 7.66 or later";

static void *open_library(void)
{
    /* Debian names its builds of libcurl after their TLS library. Any build will do, because captures do not use TLS. A
     * wheel bundles its own copy under the first name. */
    static const char *const names[] = {"libcurl.so.4", "libcurl-gnutls.so.4", "libcurl-nss.so.4"};
    char reason[512] = "";
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        void *library = dlopen(names[i], RTLD_NOW | RTLD_LOCAL);
        if (library)
            return library;
        if (!*reason)
            snprintf(reason, sizeof reason, "%s", dlerror());
    }
    fail(ERR_IO, "capturing needs libcurl, which did not load: %s. %s", reason, advice);
}

static void find_function(void *library, const char *name, void *pointer)
{
    void *function = dlsym(library, name);
    if (!function)
        fail(ERR_IO, "capturing needs %s, which this libcurl lacks. %s", name, advice);
    memcpy(pointer, (const void *)&function, sizeof function);
}

void libcurl_load(void)
{
    void *library = open_library();
#define FIND(name) find_function(library, "curl_" #name, (void *)&libcurl.name);
    LIBCURL_FUNCTIONS(FIND)
#undef FIND
    if (libcurl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        fail(ERR_IO, "capturing needs libcurl, which did not start");
    const curl_version_info_data *about = libcurl.version_info(CURLVERSION_NOW);
    if (!(about->features & CURL_VERSION_HTTP2))
        fail(ERR_IO, "capturing needs HTTP/2, and this libcurl (%s) was built without. %s", about->version, advice);
}
