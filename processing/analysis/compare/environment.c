#include "processing/analysis/compare/environment.h"

#include "processing/derive/devices.h"
#include "processing/semantics/host/capture_properties.h"

enum { MAX_VALUE_BYTES = 300, MOST_PROPERTIES = 500 };

struct environment_builder {
    struct pool *pool, *scratch;
    property_list properties;
};

static void add_property(struct environment_builder *builder, const char *key, const char *value)
{
    if (*value && !property_is_incidental(key) && !*property_get(&builder->properties, key))
        property_add(builder->pool, &builder->properties, str_of(key),
                     str_of(text_shorten(builder->scratch, value, MAX_VALUE_BYTES)));
}

property_list describe_environment(struct pool *pool, struct pool *scratch, const struct selection *selection,
                                   const struct run_settings *settings, const char *hardware, size_t device_count)
{
    struct environment_builder builder = {.pool = pool, .scratch = scratch};
    add_property(&builder, "hardware", hardware);
    add_property(&builder, "devices", text_format(scratch, "%zu", device_count));
    add_property(&builder, "hosts", text_format(scratch, "%zu", selection->hosts.count));
    add_property(&builder, "instance_type", settings->texts[RUN_INSTANCE_TYPE]);
    add_property(&builder, "driver", settings->texts[RUN_DRIVER]);
    add_property(&builder, "compiler_commit", settings->texts[RUN_COMPILER_COMMIT]);
    VEC_EACH (extra, settings->extras)
        add_property(&builder, extra->key, extra->value);
    const struct host *host = selection->hosts.items[0]->host;
    add_property(&builder, "format", host->reader->format);
    for (size_t i = 0; i < MIN(host->properties.count, MOST_PROPERTIES); i++)
        add_property(&builder, host->properties.items[i].key, host->properties.items[i].value);
    VEC_EACH (device, host_devices(host)->all) {
        const property_list *properties = &device->process->properties;
        if (!selection_has_device(selection, device) || device->process->is_auxiliary)
            continue;
        add_property(&builder, "device.model", device->model);
        for (size_t i = 0; i < MIN(properties->count, MOST_PROPERTIES); i++)
            add_property(&builder, text_format(scratch, "device.%s", properties->items[i].key),
                         properties->items[i].value);
        break;
    }
    return builder.properties;
}
