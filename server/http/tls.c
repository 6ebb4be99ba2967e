#include "server/http/tls.h"

#include <errno.h>
#include <microhttpd.h>
#include <stdio.h>

enum { LARGEST_PEM_BYTES = 256 << 10 };

/* The file is read and not mapped, because it may be a pipe from a secrets manager. */
static const char *read_pem(struct pool *pool, const char *flag, const char *path, const char *kind)
{
    char *text = pool_alloc(pool, LARGEST_PEM_BYTES + 1, 1);
    FILE *file = fopen(path, "re");
    int problem = !file || (fread(text, 1, LARGEST_PEM_BYTES, file) == 0 && ferror(file)) ? errno : 0;
    if (file)
        fclose(file);
    if (problem)
        fail(ERR_IO, "%s %s: %s", flag, path, strerror(problem));
    if (!strstr(text, text_format(pool, "%s-----", kind)))
        fail(ERR_IO, "%s %s: it is not in PEM form, with a line like -----BEGIN %s-----", flag, path, kind);
    return text;
}

struct tls tls_read(struct pool *pool, const struct options *options)
{
    if (MHD_is_feature_supported(MHD_FEATURE_TLS) != MHD_YES)
        fail(ERR_IO, "--tls-cert: this build's libmicrohttpd has no TLS. Put a proxy in front, or use an SSH tunnel");
    struct tls tls = {.certificate = read_pem(pool, "--tls-cert", options->certificate_path, "CERTIFICATE")};
    tls.key = read_pem(pool, "--tls-key", options->key_path, "PRIVATE KEY");
    if (strstr(tls.key, "ENCRYPTED PRIVATE KEY") || strstr(tls.key, "4,ENCRYPTED"))
        fail(ERR_IO, "--tls-key %s: it has a pass phrase. `openssl pkey -in KEY -out COPY` removes it",
             options->key_path);
    return tls;
}
