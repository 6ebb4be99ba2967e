/* host.h - one loaded file: its processes, tracks, programs, properties and diagnostics.
 *
 * A reader fills the host and calls host_finish(). From then on the host never changes, and any thread may read it
 * without a lock. Everything in a host belongs to its `pool`, including the results that host_memoize() keeps. */
#pragma once

#include "processing/base/decimal.h"
#include "processing/model/diagnostics.h"
#include "processing/model/track.h"
#include "processing/semantics/hlo/stage.h"

struct property {
    const char *key, *value;
};

typedef VEC(struct property) property_list;

/* A plane of an XSpace, or a pid of a trace. */
struct process {
    const char *name;
    enum process_kind kind;
    bool is_device;
    bool is_auxiliary; /* does not set the pace: a SparseCore, a CPU beside accelerators, a plane cut short */
    bool is_whole;     /* all its events are in the file, even if the file is cut short */
    const char *model; /* such as "TPU v4", or "" */
    int64_t sort_index;
    property_list properties;
    uint32_t number;
};

enum link_type { LINK_FLOW, LINK_CONTEXT, LINK_CORRELATION, LINK_RUN };

/* One end of a flow. Among the points of one id, each source is linked to the sinks. A step of a flow is both a source
 * and a sink. */
struct flow_point {
    uint64_t id; /* a hash of everything that tells one flow from another */
    int64_t time_ps;
    const struct track *track;
    bool is_source, is_sink;
    bool binds_to_next; /* belongs to the next event that starts on the track, not the one that holds time_ps */
};

/* A span of time in which the collector recorded nothing of a process. */
struct blind_range {
    const struct process *process; /* NULL for every device */
    int64_t start_ps, end_ps;
};

struct host;
struct program;

/* Receives one argument of an event. `json` is one valid JSON value, in which integers beyond 2^53 are strings. `key`
 * and `json` are valid only during the call. */
typedef void argument_fn(void *context, struct str key, struct str json);
typedef void link_fn(void *context, uint32_t index, enum link_type type, uint64_t id, bool is_source);

/* The functions with which a format decodes details on demand, after loading. Any thread may call them. */
struct reader {
    const char *format;
    void (*read_arguments)(const struct host *, struct event_ref, struct pool *scratch, argument_fn *, void *context);
    /* Visits the links in a track's arguments that are neither tags nor flow points. May be NULL. */
    void (*read_links)(const struct host *, const struct track *, link_fn *, void *context);
};

/* The files in which a dump describes the buffers of a program that it wrote as text. */
enum buffer_report { REPORT_ASSIGNMENT, REPORT_LIVE_RANGES, REPORT_USAGE, BUFFER_REPORT_COUNT };

/* A compiled program that is still serialized. The program lies inside the capture, or in a file of its own that is
 * read on first use. */
struct program_source {
    const char *name, *id; /* the id may be "" */
    const char *stage;     /* of the compilation, as a dump names it */
    const char *path;      /* NULL if the program is in `bytes` */
    uint64_t stamp;        /* the stamp of the program's file when the host was loaded */
    struct str bytes;
    const char *report_paths[BUFFER_REPORT_COUNT]; /* each NULL if there is no such file */
    struct lazy parsed;
};

enum { HOST_MEMO_SLOTS = 40 };

struct host {
    struct pool *pool;
    const struct reader *reader;
    void *reader_data;
    struct str unpacked; /* the decompressed bytes that the reader reads in place of the file's, if there are any */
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
    bool will_be_drawn;      /* the reader may lay out the tracks' lanes while it has their events at hand */
    bool describes_machine;  /* the file has a list of its machine's accelerators, which may be empty */
    bool lists_accelerators; /* the file describes accelerators of its machine, whether or not they ran anything */
    bool is_slice;           /* the file is an exported range of a capture, and the dense extent is that range */
    bool lost_device_events; /* the collector reports lost events, without saying when */

    /* Set by host_finish(). */
    int64_t first_ps, last_ps;
    int64_t dense_first_ps, dense_last_ps; /* the extent without a few events that lie far from the rest */
    VEC(struct blind_range) blind_ranges;

    bool is_from_index;                /* the host was read from its index, and not made from its file */
    VEC(struct track *) stored_tracks; /* the computed tracks that were kept in that index */
    atomic_bool is_overwritten;        /* a reader found other bytes in the file than those that it had indexed */

    struct host_memo_slot {
        _Atomic(uintptr_t) key;
        struct lazy lazy;
    } cache[HOST_MEMO_SLOTS];
};

/* An empty host that lives in `pool`. `progress` may be NULL. */
struct host *host_new(struct pool *pool, _Atomic(float) *progress);

/* The functions that add to a host copy and clean their texts. Only one thread at a time may call them. */

/* The process's kind, `is_device` and `is_auxiliary` follow from its name. */
struct process *host_add_process(struct host *host, struct str name);
/* For a file that says by other means than a name whether a process is a device. */
void process_set_is_device(struct process *process, bool is_device);
/* An empty track, to be filled through track_builder.h. */
struct track *host_add_track(struct host *host, struct process *process, struct str name, enum role role);
/* Does nothing if the value is empty, the key is already in the list, or the list is full. */
void property_add(struct pool *pool, property_list *list, struct str key, struct str value);

/* The value of a property, or "" if the list has none with this key. */
const char *property_get(const property_list *list, const char *key);

/* Keeps a collector's warning as a diagnostic, and notes whether the warning reports lost events. */
void host_add_collector_message(struct host *host, struct str message);

/* Raises a diagnostic at an event, and names the first few such events in the message. One thread at a time. */
void host_diagnose_event(struct host *host, enum diagnostic_code code, struct event_ref event);

typedef VEC(const struct track *) track_vec;

/* A process's share of a finished host's tracks, in their order. The first call sorts all tracks by process. */
track_vec process_tracks(const struct host *host, const struct process *process);

/* The first track of a process with this role, or NULL. */
const struct track *process_track(const struct host *host, const struct process *process, enum role role);

/* Sets `is_overwritten`, and fails with ERR_CHANGED. */
_Noreturn void host_fail_as_overwritten(const struct host *host);

/* Whether a range covers the whole capture, which means that events are missing at times that are not known. */
static inline bool blind_range_is_untimed(const struct host *host, const struct blind_range *range)
{
    return range->start_ps <= host->dense_first_ps && range->end_ps >= host->dense_last_ps;
}

/* Whether part of the file could not be read. */
bool host_is_partial(const struct host *host);

/* Returns the result of `build`, which runs on first use and receives the host. The result is kept with the host, under
 * the address of `build`. Any thread may call this. At most HOST_MEMO_SLOTS functions may be used. */
const void *host_memoize(const struct host *host, void *(*build)(struct pool *, const void *host));
