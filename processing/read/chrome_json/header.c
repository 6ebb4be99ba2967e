#include "processing/read/chrome_json/header.h"

#include "processing/base/sort.h"
#include "processing/semantics/host/capture_properties.h"
#include "processing/semantics/ops/process_groups.h"

enum { PS_PER_NS_DIGITS = 3, MAX_PROPERTY_BYTES = 1000, MAX_PROCESS_GROUPS = 48, MILLION = 1000000 };

struct header_reader {
    struct trace_assembly *assembly;
    struct host *host;
    struct buffer key, value;
    struct map devices_by_id;
    bool has_base_time, is_from_xspace;
};

static void add_scalar(struct header_reader *header, property_list *list, struct str key, struct json_scanner scanner,
                       struct json_token value)
{
    if (value.type != TOKEN_ARRAY && value.type != TOKEN_OBJECT && value.text.size <= MAX_PROPERTY_BYTES)
        property_add(header->host->pool, list, key, value_text(&header->value, scanner, value));
}

static void add_scalars(struct header_reader *header, property_list *list, struct json_scanner scanner,
                        struct json_token object)
{
    for (struct json_items items = items_of(scanner, object); items.is_object && items_take(&items);)
        add_scalar(header, list, value_text(&header->key, scanner, items.key), scanner, items.value);
}

static void describe_device(struct header_reader *header, struct process *process, struct json_scanner scanner,
                            struct json_token entry)
{
    add_scalars(header, &process->properties, scanner, entry);
    process->model = property_get(&process->properties, "name");
}

/* On ROCm, a GPU's pid counts the CPUs before it, whereas the id of its entry does not. If all entries name one model,
 * the first entry describes any GPU that no id matches. */
static void read_devices(struct header_reader *header, const struct header_member *member)
{
    struct json_token first = {0};
    struct str model = {0};
    bool alike = true;
    size_t count = 0;
    for (struct json_items list = items_of(member->scanner, member->value); items_take(&list); count++) {
        header->host->lists_accelerators = true;
        struct str id = value_member(member->scanner, list.value, "id").text;
        struct process *process = map_get_pointer(&header->devices_by_id, hash_bytes(id.data, id.size, 0));
        if (process)
            describe_device(header, process, member->scanner, list.value);
        struct str name = value_member(member->scanner, list.value, "name").text;
        if (!model.size) {
            first = list.value;
            model = name;
        }
        alike &= name.size && name.size == model.size && memcmp(name.data, model.data, name.size) == 0;
    }
    if (count)
        property_add(header->host->pool, &header->host->properties, str_of(VISIBLE_GPUS_PROPERTY),
                     str_of(text_format(header->assembly->scratch, "%zu", count)));
    VEC_EACH (process, header->host->processes)
        if (alike && model.size && !*(*process)->model && *property_get(&(*process)->properties, "id"))
            describe_device(header, *process, member->scanner, first);
}

static void read_messages(struct header_reader *header, const struct header_member *member)
{
    if (token_is_string(member->value))
        host_add_collector_message(header->host, value_text(&header->value, member->scanner, member->value));
    for (struct json_items list = items_of(member->scanner, member->value); items_take(&list);)
        host_add_collector_message(header->host, value_text(&header->value, member->scanner, list.value));
}

static void read_slice(struct trace_assembly *assembly, const struct header_member *member)
{
    wide_t start_ps, end_ps;
    if (value_scaled(value_member(member->scanner, member->value, "start_ns"), PS_PER_NS_DIGITS, &start_ps) &&
        value_scaled(value_member(member->scanner, member->value, "end_ns"), PS_PER_NS_DIGITS, &end_ps)) {
        assembly->slice_start_ps = start_ps;
        assembly->slice_end_ps = end_ps;
    }
}

/* Each of PyTorch's process groups becomes a property, in the form that process_groups.h describes. */
static void read_process_groups(struct header_reader *header, const struct header_member *member)
{
    struct json_scanner scanner = member->scanner;
    struct json_items list = items_of(scanner, value_member(scanner, member->value, "pg_config"));
    for (size_t count = 0; count < MAX_PROCESS_GROUPS && items_take(&list); count++) {
        struct json_token name = value_member(scanner, list.value, "pg_name");
        struct json_token description = value_member(scanner, list.value, "pg_desc");
        struct json_token ranks = value_member(scanner, list.value, "ranks");
        if (!token_is_string(name) || name.text.size + description.text.size > MAX_PROPERTY_BYTES)
            continue;
        header->key.size = header->value.size = 0;
        buffer_add_text(&header->key, PROCESS_GROUP_PROPERTY);
        value_add_text(&header->key, scanner, name);
        if (token_is_string(description))
            value_add_text(&header->value, scanner, description);
        if (!process_group_is_described(buffer_text(&header->value)))
            header->value.size = 0;
        buffer_add_char(&header->value, ' ');
        if (ranks.type == TOKEN_ARRAY && ranks.text.size <= MAX_PROPERTY_BYTES)
            value_add_json(&header->value, scanner, ranks);
        else
            buffer_add_text(&header->value, "[]");
        property_add(header->host->pool, &header->host->properties, buffer_str(&header->key),
                     buffer_str(&header->value));
    }
}

static void read_member(struct header_reader *header, const struct header_member *member)
{
    struct host *host = header->host;
    const char *key = member->key;
    if (text_is(key, "baseTimeNanoseconds")) {
        wide_t base_ps;
        if (!header->has_base_time && (header->has_base_time = value_scaled(member->value, PS_PER_NS_DIGITS, &base_ps)))
            host->origin_ps = base_ps;
    } else if (text_is(key, "deviceProperties")) {
        host->describes_machine = true;
        read_devices(header, member);
    } else if (text_is(key, "computeProperties")) { /* the key of Kineto's first versions */
        struct json_items list = items_of(member->scanner, member->value);
        host->describes_machine = true;
        host->lists_accelerators |= items_take(&list);
    } else if (text_is(key, "ridgeline_range")) {
        read_slice(header->assembly, member);
    } else if (text_is(key, "WARNING") || text_is(key, "ERROR")) {
        read_messages(header, member);
    } else if (text_is(key, "distributedInfo") || text_is(key, "otherData")) {
        add_scalars(header, &host->properties, member->scanner, member->value);
        read_process_groups(header, member);
    } else if (text_is(key, "metadata")) {
        header->is_from_xspace |= value_member(member->scanner, member->value, "highres-ticks").type != TOKEN_ABSENT;
    } else if (!text_is(key, "displayTimeUnit")) {
        add_scalar(header, &host->properties, str_of(key), member->scanner, member->value);
    }
}

/* The converter from XSpace to JSON keeps only about the first million events, or five million in other versions. */
static void check_event_cap(struct host *host)
{
    size_t count = 0;
    VEC_EACH (track, host->tracks)
        count += (*track)->derived ? 0 : (*track)->count;
    for (size_t cap = MILLION; cap <= 5 * (size_t)MILLION; cap *= 5)
        if (count >= cap - cap / 200 && count <= cap + cap / 200)
            diagnose(&host->diagnostics, DIAG_EVENT_CAP, 1, NO_OFFSET);
}

static int compare_properties(const void *a, const void *b)
{
    return strcmp(((const struct property *)a)->key, ((const struct property *)b)->key);
}

void header_read(struct trace_assembly *assembly)
{
    struct host *host = assembly->host;
    struct header_reader header = {
        .assembly = assembly, .host = host, .key = {.pool = assembly->scratch}, .value = {.pool = assembly->scratch}};
    VEC_EACH (process, host->processes) {
        const char *id = property_get(&(*process)->properties, "id");
        if (*id)
            map_claim(assembly->scratch, &header.devices_by_id, hash_text(id, 0))->pointer = *process;
    }
    VEC_EACH (chunk, assembly->chunks)
        VEC_EACH (member, (*chunk)->members)
            read_member(&header, member);
    VEC_SORT(host->properties, compare_properties);
    VEC_EACH (process, host->processes)
        VEC_SORT((*process)->properties, compare_properties);
    if (header.is_from_xspace)
        check_event_cap(host);
}
