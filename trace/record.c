/* record.c - the functions that record regions, arguments, counters and the work of devices. */
#include <stdio.h>
#include <string.h>

#include "trace/writer.h"

enum { MAX_TEXT_BYTES = 4096 };

/* An XSpace holds times as 64-bit picoseconds, which overflow after 106 days. */
#define MAX_CAPTURE_NS ((int64_t)100 * 24 * 3600 * 1000000000)

/* Works like enter(), but returns NULL unless the region belongs to the running capture. */
HOT ridgeline_trace_capture *enter_for(struct thread_writer **writer, ridgeline_trace_region region)
{
    ridgeline_trace_capture *capture = region.id ? enter(writer, 0) : NULL;
    if (UNLIKELY(capture && capture->number != region.id >> 32)) {
        leave(*writer);
        return NULL;
    }
    return capture;
}

HOT ridgeline_trace_region region_of(const ridgeline_trace_capture *capture, const struct event_record *event)
{
    return (ridgeline_trace_region){(uint64_t)capture->number << 32 | place_of(capture, event)};
}

static void link_argument(const ridgeline_trace_capture *capture, struct event_record *event,
                          struct value_record *argument)
{
    uint32_t place = place_of(capture, argument);
    argument->link = place;
    if (event->last_argument) {
        struct value_record *last = record_at(capture, event->last_argument);
        argument->link = last->link;
        last->link = place;
    }
    event->last_argument = place;
}

/* A step and its number are reserved in one piece, so that a full capture never keeps a step without its number. */
HOT ridgeline_trace_region begin(ridgeline_trace_name name, const int64_t *step_number)
{
    struct thread_writer *writer;
    ridgeline_trace_region region = {0};
    ridgeline_trace_capture *capture = enter(&writer, RIDGELINE_TRACE_OMIT_HOST);
    if (!capture)
        return region;
    struct event_record *event =
        reserve(capture, writer, sizeof *event + (step_number ? sizeof(struct value_record) : 0), false);
    if (UNLIKELY(!event)) {
        ridgeline_lose_on_host(writer, 1, 0);
        leave(writer);
        return region;
    }
    event->head = head_of(RECORD_REGION, name.id);
    if (step_number) {
        struct value_record *number = (struct value_record *)(event + 1);
        *number = (struct value_record){head_of(RECORD_INT, NAME_STEP_NUMBER), 0, {(uint64_t)*step_number}};
        link_argument(capture, event, number);
    }
    region = region_of(capture, event);
    event->start_ns = clock_ns(CLOCK_MONOTONIC);
    leave(writer);
    return region;
}

ridgeline_trace_region ridgeline_trace_begin(ridgeline_trace_name name)
{
    return begin(name, NULL);
}

ridgeline_trace_region ridgeline_trace_begin_step(ridgeline_trace_name name, int64_t number)
{
    return begin(name, &number);
}

void ridgeline_trace_end(ridgeline_trace_region region)
{
    struct thread_writer *writer;
    ridgeline_trace_capture *capture = enter_for(&writer, region);
    if (!capture)
        return;
    struct event_record *event = record_at(capture, (uint32_t)region.id);
    if (!event->end_ns)
        event->end_ns = clock_ns(CLOCK_MONOTONIC);
    leave(writer);
}

/* Adds a value record. For a text, `value` is the text's length; for any other value, `text` is NULL. */
static struct value_record *add_value(ridgeline_trace_capture *capture, struct thread_writer *writer, uint32_t head,
                                      uint64_t value, const char *text, bool is_for_device)
{
    size_t text_bytes = !text ? 0 : value > MAX_TEXT_BYTES ? MAX_TEXT_BYTES : value;
    struct value_record *record = reserve(capture, writer, sizeof *record + whole_units(text_bytes), is_for_device);
    if (!record) {
        ridgeline_lose_on_host(writer, 0, 1);
        return NULL;
    }
    record->head = head;
    record->integer = text ? text_bytes : value;
    if (text)
        memcpy(record + 1, text, text_bytes);
    if (text && value > text_bytes)
        memset((char *)(record + 1) + text_bytes - 3, '.', 3);
    return record;
}

static void add_argument(ridgeline_trace_region region, uint32_t head, uint64_t value, const char *text)
{
    struct thread_writer *writer;
    ridgeline_trace_capture *capture = enter_for(&writer, region);
    if (!capture)
        return;
    struct event_record *event = record_at(capture, (uint32_t)region.id);
    struct value_record *argument =
        add_value(capture, writer, head, value, text, head_kind(event->head) == RECORD_SPAN);
    if (argument)
        link_argument(capture, event, argument);
    leave(writer);
}

void ridgeline_trace_int(ridgeline_trace_region region, ridgeline_trace_name key, int64_t value)
{
    add_argument(region, head_of(RECORD_INT, key.id), (uint64_t)value, NULL);
}

void ridgeline_trace_double(ridgeline_trace_region region, ridgeline_trace_name key, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    add_argument(region, head_of(RECORD_DOUBLE, key.id), bits, NULL);
}

void ridgeline_trace_text(ridgeline_trace_region region, ridgeline_trace_name key, const char *value)
{
    value = value ? value : "(null)";
    add_argument(region, head_of(RECORD_TEXT, key.id), strnlen(value, MAX_TEXT_BYTES + 1), value);
}

void ridgeline_trace_produce(ridgeline_trace_region region, uint64_t id)
{
    add_argument(region, head_of(RECORD_ID, NAME_PRODUCER), id, NULL);
}

void ridgeline_trace_consume(ridgeline_trace_region region, uint64_t id)
{
    add_argument(region, head_of(RECORD_ID, NAME_CONSUMER), id, NULL);
}

uint64_t ridgeline_trace_new_id(void)
{
    /* The base comes from the counter's address, so that two copies of the library in one process give different
     * ids. */
    static _Atomic(uint64_t) count;
    uint64_t base = (uint64_t)(uintptr_t)&count * 0x9e3779b97f4a7c15U >> 3 | (uint64_t)1 << 61;
    return base + atomic_fetch_add_explicit(&count, 1, memory_order_relaxed);
}

void ridgeline_trace_counter(ridgeline_trace_name name, double value)
{
    struct thread_writer *writer;
    ridgeline_trace_capture *capture = enter(&writer, RIDGELINE_TRACE_OMIT_HOST);
    if (!capture)
        return;
    struct placed_record *sample = reserve(capture, writer, sizeof *sample, false);
    if (sample)
        *sample = (struct placed_record){
            {head_of(RECORD_SAMPLE, name.id), 0, clock_ns(CLOCK_MONOTONIC), {.value = value}}, 0, NAME_COUNTER_LINE};
    else
        ridgeline_lose_on_host(writer, 1, 0);
    leave(writer);
}

void ridgeline_trace_name_thread(const char *text)
{
    struct thread_writer *writer = ridgeline_own_writer ? ridgeline_own_writer : ridgeline_take_writer();
    if (!writer)
        return;
    snprintf(writer->name, sizeof writer->name, "%s", text ? text : "");
    ridgeline_trace_capture *capture = enter(&writer, 0);
    if (!capture)
        return;
    if (writer->capture_number == capture->number && writer->thread)
        ridgeline_describe_thread(writer);
    leave(writer);
}

int64_t ridgeline_trace_now(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

static bool check_times(ridgeline_trace_capture *capture, int64_t start_ns, int64_t end_ns)
{
    if (start_ns >= 0 && start_ns <= end_ns && end_ns >= capture->start_ns &&
        end_ns - capture->start_ns < MAX_CAPTURE_NS)
        return true;
    atomic_fetch_add(&capture->mistimed, 1);
    return false;
}

static ridgeline_trace_region add_placed(struct placed_record placed, int64_t end_ns)
{
    struct thread_writer *writer;
    ridgeline_trace_region region = {0};
    ridgeline_trace_capture *capture = enter(&writer, RIDGELINE_TRACE_OMIT_DEVICES);
    if (!capture)
        return region;
    if (check_times(capture, placed.event.start_ns, end_ns)) {
        struct placed_record *record = reserve(capture, writer, sizeof *record, true);
        if (record) {
            *record = placed;
            region = region_of(capture, &record->event);
        } else {
            ridgeline_lose_on_device(capture, placed.device, 1, placed.event.start_ns, end_ns);
        }
    }
    leave(writer);
    return region;
}

ridgeline_trace_region ridgeline_trace_device_span(ridgeline_trace_name device, ridgeline_trace_name track,
                                                   ridgeline_trace_name name, int64_t start_ns, int64_t end_ns)
{
    return add_placed(
        (struct placed_record){{head_of(RECORD_SPAN, name.id), 0, start_ns, {end_ns}}, device.id, track.id}, end_ns);
}

void ridgeline_trace_device_counter(ridgeline_trace_name device, ridgeline_trace_name name, int64_t time_ns,
                                    double value)
{
    add_placed((struct placed_record){{head_of(RECORD_SAMPLE, name.id), 0, time_ns, {.value = value}},
                                      device.id,
                                      NAME_COUNTER_LINE},
               time_ns);
}

void ridgeline_trace_device_property(ridgeline_trace_name device, ridgeline_trace_name key, const char *value)
{
    struct thread_writer *writer;
    ridgeline_trace_capture *capture = enter(&writer, RIDGELINE_TRACE_OMIT_DEVICES);
    if (!capture)
        return;
    value = value ? value : "(null)";
    struct value_record *property =
        add_value(capture, writer, head_of(RECORD_PROPERTY, key.id), strnlen(value, MAX_TEXT_BYTES + 1), value, true);
    if (property)
        property->link = device.id;
    leave(writer);
}

void ridgeline_trace_lost(ridgeline_trace_name device, uint64_t count, int64_t start_ns, int64_t end_ns)
{
    struct thread_writer *writer;
    ridgeline_trace_capture *capture = count ? enter(&writer, RIDGELINE_TRACE_OMIT_DEVICES) : NULL;
    if (!capture)
        return;
    if (check_times(capture, start_ns, end_ns))
        ridgeline_lose_on_device(capture, device.id, count, start_ns, end_ns);
    leave(writer);
}
