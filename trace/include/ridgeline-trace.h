/* ridgeline-trace.h - records regions, steps, counters and device work, and writes them as an XSpace. The header works
 * in C99 and C++11 or later, with GCC or Clang. The manual is docs/reference/tracing.md.
 *
 * Any thread may call any function, but not from a signal handler. The functions that record take no lock, cannot fail,
 * preserve errno, and do nothing while no capture runs. The macros do the same as the functions, but take names as
 * string literals. While no capture runs, a macro makes no call and does not evaluate its other arguments.
 *
 * Later versions add functions, and add fields at the end of the structs that have a struct_size. Zero always selects
 * the default. */
#ifndef RIDGELINE_TRACE_H
#define RIDGELINE_TRACE_H

#include <stddef.h>
#include <stdint.h>

#define RIDGELINE_TRACE_API_VERSION 1 /* rises with each addition */

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Captures */

typedef struct ridgeline_trace_capture ridgeline_trace_capture;

enum { RIDGELINE_TRACE_OMIT_HOST = 1, RIDGELINE_TRACE_OMIT_DEVICES = 2 };

struct ridgeline_trace_options {
    size_t struct_size;
    size_t memory_bytes; /* from 4 KiB to 1 GiB; by default $RIDGELINE_TRACE_MEMORY_MIB, or else 128 MiB */
    uint64_t flags;      /* RIDGELINE_TRACE_OMIT_* */
};

/* Starts a capture. Only one capture runs at a time. `options` may be NULL. Like the other functions that can fail,
 * this function returns NULL and sets errno on failure. */
ridgeline_trace_capture *ridgeline_trace_start(const struct ridgeline_trace_options *options);

/* Stops a capture. Other threads may go on calling the library. Does nothing if the capture has stopped, or is NULL. */
void ridgeline_trace_stop(ridgeline_trace_capture *capture);

/* The next four functions stop the capture first. Only one thread at a time may use them on a given capture. */

/* Writes the capture. `path` is a file whose name ends in .xplane.pb, or else a log directory, which gets a new
 * session. Returns the file's path, which is valid until the capture is saved again or freed. After a failure the
 * capture is intact, and can be saved elsewhere. */
const char *ridgeline_trace_save(ridgeline_trace_capture *capture, const char *path);

/* Returns the bytes that ridgeline_trace_save() would write. The caller must free() them. */
void *ridgeline_trace_serialize(ridgeline_trace_capture *capture, size_t *size);

/* Returns how many events and arguments found no room, or were reported with ridgeline_trace_lost(). */
uint64_t ridgeline_trace_dropped(ridgeline_trace_capture *capture);

void ridgeline_trace_free(ridgeline_trace_capture *capture);

/* Returns a sentence that says why this thread's last failed call failed. */
const char *ridgeline_trace_error(void);

/* Names */

typedef struct {
    uint32_t id;
} ridgeline_trace_name;

/* Returns the name for a text, which is copied on first use. The name is valid in every capture, for the life of the
 * process. Put text that varies without bound in an argument: past 65,536 names or 8 MiB, all new names read "(too many
 * names)". */
ridgeline_trace_name ridgeline_trace_intern(const char *text);

/* Regions */

/* A region is a plain value. Its id is 0 if the region is not being recorded. Using a region after its capture has
 * stopped is harmless. */
typedef struct {
    uint64_t id;
} ridgeline_trace_region;

ridgeline_trace_region ridgeline_trace_begin(ridgeline_trace_name name);
ridgeline_trace_region ridgeline_trace_begin_step(ridgeline_trace_name name, int64_t number);

/* Regions may end in any order, and on another thread. They are shown on the thread that began them. */
void ridgeline_trace_end(ridgeline_trace_region region);

/* Arguments may be added before or after the region's end, by one thread at a time. Up to 4 KiB of a text is copied. */
void ridgeline_trace_int(ridgeline_trace_region region, ridgeline_trace_name key, int64_t value);
void ridgeline_trace_double(ridgeline_trace_region region, ridgeline_trace_name key, double value);
void ridgeline_trace_text(ridgeline_trace_region region, ridgeline_trace_name key, const char *value);

/* A viewer links the region that produces an id to the regions that consume the id. A region may produce and consume
 * several ids. */
void ridgeline_trace_produce(ridgeline_trace_region region, uint64_t id);
void ridgeline_trace_consume(ridgeline_trace_region region, uint64_t id);

/* Returns an id that is never 0 and that nothing else in the process is likely to use. Callers may also choose their
 * own ids. */
uint64_t ridgeline_trace_new_id(void);

void ridgeline_trace_counter(ridgeline_trace_name name, double value);

/* Names the calling thread in this capture and later ones, replacing the operating system's name. */
void ridgeline_trace_name_thread(const char *text);

/* Devices. Each device name becomes a plane, and each track name becomes a line in that plane. */

/* Reads CLOCK_MONOTONIC in nanoseconds. All times that are passed to the library must be on this clock. */
int64_t ridgeline_trace_now(void);

/* Records finished work on a device. Spans may be recorded in any order. The returned region accepts arguments and
 * ids. */
ridgeline_trace_region ridgeline_trace_device_span(ridgeline_trace_name device, ridgeline_trace_name track,
                                                   ridgeline_trace_name name, int64_t start_ns, int64_t end_ns);
void ridgeline_trace_device_counter(ridgeline_trace_name device, ridgeline_trace_name name, int64_t time_ns,
                                    double value);

/* Sets a property for the running capture only, so call this function in a source's `start`. The key
 * "device_type_string" gives the device's model. */
void ridgeline_trace_device_property(ridgeline_trace_name device, ridgeline_trace_name key, const char *value);

/* Reports that the device's own buffer lost events, so that a viewer does not take the range for idle time. */
void ridgeline_trace_lost(ridgeline_trace_name device, uint64_t count, int64_t start_ns, int64_t end_ns);

/* A source turns a device's tracing on and off. Both functions are optional, run while the capture records, and return
 * NULL or the reason for a failure. If `start` fails, the capture fails. A failure of `stop` is noted in the file.
 * Neither function may start or stop a capture, or add or remove a source. */
struct ridgeline_trace_source {
    size_t struct_size;
    void *context;
    const char *(*start)(void *context);
    const char *(*stop)(void *context); /* should record the events that are still on the device */
};

/* Adds a source, which takes part from the next capture on. The struct is not copied. Returns 0, or -1 on failure. */
int ridgeline_trace_add_source(const struct ridgeline_trace_source *source);

/* Removes a source, and stops the source first if it is running. */
void ridgeline_trace_remove_source(const struct ridgeline_trace_source *source);

/* PJRT */

/* Returns a PJRT_Profiler_Extension that links to `next`, which may be NULL. Put the result in your PJRT_Api's
 * extension_start. Each call allocates an extension, which is never freed. */
void *ridgeline_trace_pjrt_extension(void *next);

/* Returns a PJRT_Api that has the profiler extension and no functions. A library that is not a backend can return it
 * from GetPjrtApi(). */
const void *ridgeline_trace_pjrt_api(void);

/* This variable is private. Read it with ridgeline_trace_is_on(). */
extern int ridgeline_trace_on_;

#pragma GCC visibility pop

static inline int ridgeline_trace_is_on(void)
{
    return __builtin_expect(__atomic_load_n(&ridgeline_trace_on_, __ATOMIC_RELAXED), 0) != 0;
}

static inline ridgeline_trace_name ridgeline_trace_cached_(ridgeline_trace_name *cache, const char *text)
{
    ridgeline_trace_name name = {__atomic_load_n(&cache->id, __ATOMIC_ACQUIRE)};
    if (__builtin_expect(!name.id, 0)) {
        name = ridgeline_trace_intern(text);
        __atomic_store_n(&cache->id, name.id, __ATOMIC_RELEASE);
    }
    return name;
}

static inline ridgeline_trace_region ridgeline_trace_none_(void)
{
    ridgeline_trace_region none = {0};
    return none;
}

static inline void ridgeline_trace_leave_(const ridgeline_trace_region *region)
{
    if (__builtin_expect(region->id != 0, 0))
        ridgeline_trace_end(*region);
}

#ifdef __cplusplus
}
#endif

/* Gives the name for a string literal, which is interned the first time that the line runs. */
#define RIDGELINE_TRACE_NAME(literal)                                                                                  \
    __extension__({                                                                                                    \
        static ridgeline_trace_name ridgeline_trace_cache_;                                                            \
        ridgeline_trace_cached_(&ridgeline_trace_cache_, "" literal);                                                  \
    })

#define RIDGELINE_TRACE_BEGIN(name)                                                                                    \
    (ridgeline_trace_is_on() ? ridgeline_trace_begin(RIDGELINE_TRACE_NAME(name)) : ridgeline_trace_none_())
#define RIDGELINE_TRACE_BEGIN_STEP(name, number)                                                                       \
    (ridgeline_trace_is_on() ? ridgeline_trace_begin_step(RIDGELINE_TRACE_NAME(name), number) : ridgeline_trace_none_())
/* Begins a region whose name is known only at run time. The name is looked up on each call. */
#define RIDGELINE_TRACE_BEGIN_DYNAMIC(text)                                                                            \
    (ridgeline_trace_is_on() ? ridgeline_trace_begin(ridgeline_trace_intern(text)) : ridgeline_trace_none_())
#define RIDGELINE_TRACE_COUNTER(name, value)                                                                           \
    (ridgeline_trace_is_on() ? ridgeline_trace_counter(RIDGELINE_TRACE_NAME(name), value) : (void)0)

#define RIDGELINE_TRACE_IF_(region, call)                                                                              \
    do {                                                                                                               \
        const ridgeline_trace_region ridgeline_trace_it_ = (region);                                                   \
        if (__builtin_expect(ridgeline_trace_it_.id != 0, 0))                                                          \
            call;                                                                                                      \
    } while (0)
#define RIDGELINE_TRACE_END(region) RIDGELINE_TRACE_IF_(region, ridgeline_trace_end(ridgeline_trace_it_))
#define RIDGELINE_TRACE_INT(region, key, value)                                                                        \
    RIDGELINE_TRACE_IF_(region, ridgeline_trace_int(ridgeline_trace_it_, RIDGELINE_TRACE_NAME(key), value))
#define RIDGELINE_TRACE_DOUBLE(region, key, value)                                                                     \
    RIDGELINE_TRACE_IF_(region, ridgeline_trace_double(ridgeline_trace_it_, RIDGELINE_TRACE_NAME(key), value))
#define RIDGELINE_TRACE_TEXT(region, key, value)                                                                       \
    RIDGELINE_TRACE_IF_(region, ridgeline_trace_text(ridgeline_trace_it_, RIDGELINE_TRACE_NAME(key), value))
#define RIDGELINE_TRACE_PRODUCE(region, id)                                                                            \
    RIDGELINE_TRACE_IF_(region, ridgeline_trace_produce(ridgeline_trace_it_, id))
#define RIDGELINE_TRACE_CONSUME(region, id)                                                                            \
    RIDGELINE_TRACE_IF_(region, ridgeline_trace_consume(ridgeline_trace_it_, id))

#ifdef __cplusplus
namespace ridgeline
{
namespace trace
{

/* Ends a region on destruction. A Region can be passed wherever a ridgeline_trace_region is expected. */
class Region
{
  public:
    Region() noexcept : region_()
    {
    }
    explicit Region(ridgeline_trace_region region) noexcept : region_(region)
    {
    }
    Region(Region &&other) noexcept : region_(other.region_)
    {
        other.region_.id = 0;
    }
    Region &operator=(Region &&other) noexcept
    {
        if (this != &other) {
            end();
            region_ = other.region_;
            other.region_.id = 0;
        }
        return *this;
    }
    Region(const Region &) = delete;
    Region &operator=(const Region &) = delete;
    ~Region()
    {
        end();
    }

    void end() noexcept
    {
        ridgeline_trace_leave_(&region_);
        region_.id = 0;
    }
    operator ridgeline_trace_region() const noexcept
    {
        return region_;
    }

  private:
    ridgeline_trace_region region_;
};

} // namespace trace
} // namespace ridgeline

#define RIDGELINE_TRACE_SCOPED(variable, begin) ::ridgeline::trace::Region variable(begin)
#else
/* Declares a region that ends with the block: RIDGELINE_TRACE_SCOPED(read, RIDGELINE_TRACE_BEGIN("read")); */
#define RIDGELINE_TRACE_SCOPED(variable, begin)                                                                        \
    __attribute__((cleanup(ridgeline_trace_leave_), unused)) const ridgeline_trace_region variable = (begin)
#endif

#define RIDGELINE_TRACE_PASTE_(a, b) a##b
#define RIDGELINE_TRACE_UNIQUE_(number) RIDGELINE_TRACE_PASTE_(ridgeline_trace_scope_, number)

/* Records a region from here to the end of the block. */
#define RIDGELINE_TRACE_SCOPE(name)                                                                                    \
    RIDGELINE_TRACE_SCOPED(RIDGELINE_TRACE_UNIQUE_(__COUNTER__), RIDGELINE_TRACE_BEGIN(name))
#define RIDGELINE_TRACE_STEP(name, number)                                                                             \
    RIDGELINE_TRACE_SCOPED(RIDGELINE_TRACE_UNIQUE_(__COUNTER__), RIDGELINE_TRACE_BEGIN_STEP(name, number))

#endif
