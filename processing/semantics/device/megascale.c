#include "processing/semantics/device/megascale.h"

#include <ctype.h>
#include <math.h>

#include "processing/semantics/collective.h"
#include "processing/semantics/fact.h"
#include "processing/semantics/hlo/line.h"
#include "processing/semantics/name_match.h"

enum { MAX_SLICES = 1 << 20, MAX_TYPE_BYTES = 40 };

/* No message takes this long, which is more than a day. */
#define MAX_MESSAGE_PS 1e17

bool op_may_be_transfer_part(const char *name, const char *category)
{
    return text_starts_one_of(category, NAME_LIST("host send", "host recv")) ||
           name_has_stem(name + (name[0] == '%'), NAME_LIST("send", "recv"));
}

/* The value after `key`, up to one of the characters in `ends`. */
static struct str find_value(const char *text, const char *key, const char *ends)
{
    const char *at = strstr(text, key);
    return at ? (struct str){at + strlen(key), strcspn(at + strlen(key), ends)} : str_of("");
}

/* A target such as "{1,2,3,4}x{0:7}" has a group for each of the devices 0 to 7, with a member in each of 4 slices. */
static double count_target_slices(struct str target)
{
    const char *at = target.data;
    size_t count = 0, first, last;
    if (!target.size || !text_take_char(&at, '{'))
        return NAN;
    do {
        if (!text_take_number(&at, &first))
            return NAN;
        last = first;
        if ((text_take_char(&at, ':') && !text_take_number(&at, &last)) || last < first || last > MAX_SLICES)
            return NAN;
        count += last - first + 1;
    } while (text_take_char(&at, ','));
    bool is_one_product = text_starts(at, "}x{") && strchr(at + 1, '}') == target.data + target.size - 1;
    return is_one_product ? (double)count : NAN;
}

bool megascale_op_parse(const char *hlo_line, struct megascale_op *op)
{
    static const char *const opcodes[TRANSFER_PART_COUNT] = {"send", "send-done", "recv", "recv-done"};
    struct hlo_line line = hlo_line_parse(hlo_line);
    enum transfer_part part = 0;
    while (part < TRANSFER_PART_COUNT && !str_is(line.opcode, opcodes[part]))
        part++;
    if (part == TRANSFER_PART_COUNT)
        return false;
    const char *text = line.attributes;
    *op = (struct megascale_op){.part = part,
                                .rendezvous = find_value(collective_crosses_slices(str_of(text)) ? text : "",
                                                         "_xla_host_transfer_rendezvous=\"", "\""),
                                .type = find_value(text, "_xla_megascale_transfer_type=\"", "\""),
                                .channel = find_value(text, "channel_id=", ","),
                                .operand = line.last_operand,
                                .result_bytes = line.result.bytes,
                                .group_size = count_target_slices(find_value(text, "_xla_megascale_target=\"", "\""))};
    return true;
}

const char *megascale_type_name(struct pool *pool, struct str type)
{
    char *name = text_clean(pool, (struct str){type.data, MIN(type.size, MAX_TYPE_BYTES)});
    for (char *at = name; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    return name;
}

double megascale_group_size(const char *argument)
{
    double size = fact_to_count(find_value(argument, "\"group_size\":", "}").data);
    return size >= 1 && size <= MAX_SLICES ? size : NAN;
}

double megascale_sent_bytes(struct str type, double received_bytes, double group_size)
{
    if (str_is(type, "ONE_TO_ONE"))
        return received_bytes;
    if (str_is(type, "REDUCE_SCATTER"))
        return received_bytes * (group_size - 1);
    enum collective_type collective = str_is(type, "ALL_REDUCE")   ? COLLECTIVE_ALL_REDUCE
                                      : str_is(type, "ALL_GATHER") ? COLLECTIVE_ALL_GATHER
                                      : str_is(type, "ALL_TO_ALL") ? COLLECTIVE_ALL_TO_ALL
                                                                   : COLLECTIVE_UNKNOWN;
    return collective_sent_bytes(collective, received_bytes, received_bytes, group_size);
}

enum message_kind megascale_message_kind(const char *event_name)
{
    if (event_name[0] == 'M')
        return text_is(event_name, "MegaScale: Communication Transport Receive") ? MESSAGE_HOST_RECEIVE : MESSAGE_NONE;
    if (event_name[0] != 'N')
        return MESSAGE_NONE;
    return text_is(event_name, "NetworkReceive END") ? MESSAGE_TRACE_RECEIVE
           : text_is(event_name, "NetworkSend END")  ? MESSAGE_TRACE_SEND
                                                     : MESSAGE_NONE;
}

enum message_key {
    KEY_DCN_LABEL,
    KEY_SOURCE_SLICE,
    KEY_DESTINATION_SLICE,
    KEY_PAYLOAD_BYTES,
    KEY_DURATION_US,
    KEY_GRAPH,
    KEY_BUFFERS,
    KEY_LATENCY_US,
    KEY_ACTION_NS,
};

const char *const megascale_message_keys[MEGASCALE_MESSAGE_KEY_COUNT] = {
    [KEY_DCN_LABEL] = "dcn_label",
    [KEY_SOURCE_SLICE] = "dcn_source_slice_id",
    [KEY_DESTINATION_SLICE] = "dcn_destination_slice_id",
    [KEY_PAYLOAD_BYTES] = "payload_size_bytes",
    [KEY_DURATION_US] = "duration_us",
    [KEY_GRAPH] = "graph_key",
    [KEY_BUFFERS] = "buffer_sizes",
    [KEY_LATENCY_US] = "network_transport_latency_us",
    [KEY_ACTION_NS] = "action_duration_ns",
};

/* Whether the two devices around the arrow of "s100001->200001d" are one and the same. */
static bool is_loopback(const char *text, const char *arrow)
{
    const char *source = arrow;
    while (source > text && is_digit(source[-1]))
        source--;
    size_t size = (size_t)(arrow - source);
    return size && strncmp(source, arrow + 2, size) == 0 && !is_digit(arrow[2 + size]);
}

/* Buffers are written as "s100001->200001d|$c0=1000": two devices, and the bytes of each chunk between them. */
static double sum_buffers(const char *text)
{
    double bytes = 0;
    bool crosses = true;
    for (const char *at = text; *at;) {
        size_t chunk, size;
        if (text_starts(at, "->"))
            crosses = !is_loopback(text, at);
        if (*at++ == '$' && text_take_char(&at, 'c') && text_take_number(&at, &chunk) && text_take_char(&at, '=') &&
            text_take_number(&at, &size) && crosses)
            bytes += (double)size;
    }
    return bytes;
}

bool megascale_message_parse(enum message_kind kind, const char *const *values, struct megascale_message *message)
{
    if (kind == MESSAGE_HOST_RECEIVE) {
        bool stays = *values[KEY_SOURCE_SLICE] && text_is(values[KEY_SOURCE_SLICE], values[KEY_DESTINATION_SLICE]);
        *message = (struct megascale_message){str_of(values[KEY_DCN_LABEL]),
                                              stays ? 0 : fact_to_count(values[KEY_PAYLOAD_BYTES]),
                                              fact_to_count(values[KEY_DURATION_US]) * 1e6, true};
    } else {
        /* A graph's key is "device_200005_gid_RENDEZVOUS$...". An action's own span is not its duration. */
        double duration_ps = kind == MESSAGE_TRACE_SEND ? fact_to_count(values[KEY_ACTION_NS]) * 1e3
                                                        : fact_to_count(values[KEY_LATENCY_US]) * 1e6;
        *message = (struct megascale_message){find_value(values[KEY_GRAPH], "_gid_", "$"),
                                              sum_buffers(values[KEY_BUFFERS]), duration_ps, false};
    }
    if (!(message->duration_ps >= 1 && message->duration_ps < MAX_MESSAGE_PS))
        message->duration_ps = NAN;
    return message->bytes > 0 && message->bytes < 0x1p62;
}
