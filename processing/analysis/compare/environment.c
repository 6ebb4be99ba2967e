#include "processing/analysis/compare/environment.h"

#include "processing/aggregate/host_info.h"
#include "processing/base/sort.h"
#include "processing/semantics/host/capture_properties.h"

enum { MAX_VALUE_BYTES = 300, MOST_PROPERTIES = 500, LISTED_VALUES = 4 };

/* The distinct values that the hosts or devices give a key. */
struct property_values {
    const char *key;
    text_list values;
    bool is_setting; /* the user or Ridgeline states it, so the captures' values are ignored */
};

struct environment_builder {
    struct pool *scratch;
    struct map numbers, seen;
    VEC(struct property_values) properties;
    bool adds_settings;
};

static void add_property(struct environment_builder *builder, const char *key, const char *value)
{
    struct pool *scratch = builder->scratch;
    if (!*value || property_is_incidental(key) ||
        map_claim(scratch, &builder->seen, hash_text(value, hash_text(key, 0)))->value++)
        return;
    size_t number = map_number(scratch, &builder->numbers, hash_text(key, 0));
    if (number == builder->properties.count)
        VEC_PUSH(scratch, builder->properties,
                 (struct property_values){.key = key, .is_setting = builder->adds_settings});
    struct property_values *property = &builder->properties.items[number];
    if (!property->is_setting || property->values.count == 0)
        VEC_PUSH(scratch, property->values, value);
}

static void add_host(struct environment_builder *builder, const struct selection *selection,
                     const struct host_info *host)
{
    add_property(builder, "format", host->format);
    for (size_t i = 0; i < MIN(host->properties.count, MOST_PROPERTIES); i++)
        add_property(builder, host->properties.items[i].key, host->properties.items[i].value);
    VEC_EACH (device, host->devices->all) {
        const property_list *properties = &device->process->properties;
        if (!selection_has_device(selection, device) || device->process->is_auxiliary)
            continue;
        add_property(builder, "device.model", device->model);
        for (size_t i = 0; i < MIN(properties->count, MOST_PROPERTIES); i++)
            add_property(builder, text_format(builder->scratch, "device.%s", properties->items[i].key),
                         properties->items[i].value);
    }
}

static int compare_values(const void *a, const void *b)
{
    return text_compare_natural(*(const char *const *)a, *(const char *const *)b);
}

static const char *join_values(struct pool *scratch, text_list values)
{
    struct buffer text = {.pool = scratch};
    VEC_SORT(values, compare_values);
    for (size_t i = 0; i < MIN(values.count, LISTED_VALUES); i++)
        buffer_add_format(&text, "%s%s", i ? " | " : "", text_shorten(scratch, values.items[i], MAX_VALUE_BYTES));
    if (values.count > LISTED_VALUES)
        buffer_add_format(&text, " and %zu more", values.count - LISTED_VALUES);
    return buffer_text(&text);
}

property_list describe_environment(struct pool *pool, struct pool *scratch, const struct selection *selection,
                                   const struct run_settings *settings, const char *hardware, size_t device_count)
{
    struct environment_builder builder = {.scratch = scratch, .adds_settings = true};
    add_property(&builder, "hardware", hardware);
    add_property(&builder, "devices", text_format(scratch, "%zu", device_count));
    add_property(&builder, "hosts", text_format(scratch, "%zu", selection->hosts.count));
    add_property(&builder, "instance_type", settings->texts[RUN_INSTANCE_TYPE]);
    add_property(&builder, "driver", settings->texts[RUN_DRIVER]);
    add_property(&builder, "compiler_commit", settings->texts[RUN_COMPILER_COMMIT]);
    VEC_EACH (extra, settings->extras)
        add_property(&builder, extra->key, extra->value);
    builder.adds_settings = false;
    VEC_EACH (member, selection->hosts)
        add_host(&builder, selection, member_info(*member));
    property_list properties = {0};
    for (size_t i = 0; i < MIN(builder.properties.count, 2 * (size_t)MOST_PROPERTIES); i++)
        property_add(pool, &properties, str_of(builder.properties.items[i].key),
                     str_of(join_values(scratch, builder.properties.items[i].values)));
    return properties;
}
