/* call.h - one gRPC call to one host's profiler server. Its XSpace goes to the host's part file as it comes.
 *
 * A call connects and then holds its request back until call_release(), so that all hosts start together whatever
 * their clocks say. Only call_new() can fail(): the rest runs under libcurl, and ends the host instead. */
#pragma once

#include "capture/folder.h"
#include "capture/libcurl.h"
#include "capture/progress.h"
#include "capture/protocol.h"

struct call {
    struct host_progress *host;
    bool is_connected;
    struct reply_reader reader;

    struct folder *folder;
    size_t target;
    CURLM *multi;
    CURL *easy; /* NULL once closed. Its CURLINFO_PRIVATE is the call. */
    struct curl_slist *headers;
    struct str unsent;
    bool is_released;
    int file;
    int status; /* gRPC's, or -1 */
    char status_message[400], curl_message[CURL_ERROR_SIZE];
};

/* It is closed with `pool` at the latest, which must be before `multi` is. */
struct call *call_new(struct pool *pool, CURLM *multi, struct folder *folder, size_t target,
                      struct host_progress *host);

void call_release(struct call *call);

/* Ends the host by what libcurl says of the transfer, and closes the call. */
void call_finish(struct call *call, CURLcode result);

/* Drops the connection, which makes a server stop recording. It may be called twice. */
void call_close(struct call *call);
