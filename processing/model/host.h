/* host.h - one file, loaded. A reader fills it and calls host_finish(); from then on it never changes, and any thread
 * may read it without a lock. Everything in it belongs to `pool`. */
#pragma once

#include "processing/base/decimal.h"
#include "processing/model/diagnostics.h"
#include "processing/model/track.h"

struct property {
    const char *key, *value;
};

typedef VEC(struct property) property_list;

/* A plane of an XSpace, or a pid of a trace. */
struct process {
    const char *name;
    enum process_kind kind;
    bool is_device;
    bool is_auxiliary; /* it does not set the pace: a SparseCore, a CPU beside accelerators, a plane cut short */
    bool is_whole;     /* if the file is cut short, that is after this process */
    const char *model; /* such as "TPU v4", or "" */
    int64_t sort_index;
    property_list properties;
    uint32_t number;
};

enum link_type { LINK_FLOW, LINK_CONTEXT, LINK_CORRELATION, LINK_RUN };

/* Points of one type and id are linked: each source to the sinks. A flow's step is both. */
struct flow_point {
    uint64_t id; /* a hash of all that tells one flow from another */
    int64_t time_ps;
    const struct track *track;
    bool is_source, is_sink;
    bool binds_to_next; /* to the next event that starts on the track, not to the one that holds time_ps */
};

/* A time in which the collector recorded nothing of a process. */
struct blind_range {
    const struct process *process; /* NULL for every device */
    int64_t start_ps, end_ps;
};

struct host;
struct program;

/* `json` is one valid JSON value; integers beyond 2^53 are strings. Both last only for the call. */
typedef void argument_fn(void *context, struct str key, struct str json);
typedef void link_fn(void *context, uint32_t index, enum link_type type, uint64_t id, bool is_source);

/* What a reader leaves behind, to decode on demand. Any thread may call these. */
struct reader {
    const char *format;
    void (*read_arguments)(const struct host *, struct event_ref, struct pool *scratch, argument_fn *, void *context);
    /* Optional: the links in a track's arguments that are neither tags nor flow points. */
    void (*read_links)(const struct host *, const struct track *, link_fn *, void *context);
};

#define FINAL_STAGE "after_optimizations"

/* A compiled program, still serialized: inside the capture, or in a file of its own that is read on first use. */
struct program_source {
    const char *name, *id; /* the id may be "" */
    const char *stage;     /* of the compilation, as a dump names it */
    const char *path;      /* or NULL, and then it is `bytes.data` */
    uint64_t stamp;        /* of the mark that the file had when the host was loaded */
    struct str bytes;
    struct lazy parsed;
};

enum { HOST_MEMO_SLOTS = 24 };

struct host {
    struct pool *pool;
    const struct reader *reader;
    void *reader_data;
    _Atomic(float) *progress; /* 0 to 1, for the reader to advance while it loads */

    wide_t origin_ps; /* time 0 of the tracks, on the file's clock; since 1970 where the file says */
    struct label_table *labels;
    VEC(struct process *) processes;
    VEC(struct track *) tracks;
    VEC(struct flow_point) flow_points;
    VEC(struct program_source) programs;
    const struct program *(*parse_program)(struct pool *, const struct program_source *);
    property_list properties; /* versions, rank, host name */
    struct diagnostics diagnostics;
    bool lost_device_events; /* the collector says so, without saying when */

    /* Set by host_finish(). */
    int64_t first_ps, last_ps;
    int64_t dense_first_ps, dense_last_ps; /* the same, without a few events far from the rest */
    VEC(struct blind_range) blind_ranges;

    struct host_memo_slot {
        _Atomic(uintptr_t) key;
        struct lazy lazy;
    } cache[HOST_MEMO_SLOTS];
};

/* The host lives in `pool`. */
struct host *host_new(struct pool *pool, _Atomic(float) *progress);

/* The functions that add to a host copy and clean their texts. Only one thread at a time may call them. */

/* The process's kind, `is_device` and `is_auxiliary` follow from its name. */
struct process *host_add_process(struct host *host, struct str name);
/* For a file that says by other means than a name whether a process is a device. */
void process_set_is_device(struct process *process, bool is_device);
struct track *host_add_track(struct host *host, struct process *process, struct str name, enum role role);
void property_add(struct pool *pool, property_list *list, struct str key, struct str value);
const char *property_get(const property_list *list, const char *key); /* or "" */

/* Keeps a message of the collector's, and notes whether it says that events were lost. */
void host_add_collector_message(struct host *host, struct str message);

/* An event whose start or duration is beyond TIME_LIMIT_PS. */
struct far_event {
    uint64_t place;
    uint32_t label;
    int64_t duration_ps;     /* clamped to the limit */
    const void *reader_data; /* of the track that it came from */
    struct process *process;
};

/* Sorts the tracks, drops the empty ones, puts `far` on tracks of their own at the capture's start, finds the extent
 * and raises the diagnostics that need no knowledge of the format. Processes and tracks stay in the order in which they
 * were added. */
void host_finish(struct host *host, struct far_event *far, size_t far_count);

/* The first track of a process with this role, or NULL. */
const struct track *process_track(const struct host *host, const struct process *process, enum role role);

/* Whether part of the file could not be read. */
bool host_is_partial(const struct host *host);

/* The result of `build`, which is given the host, runs on first use and is kept with the host. */
const void *host_memoize(const struct host *host, void *(*build)(struct pool *, const void *host));
