/* capture_properties.h - what the name, the format and the properties of a capture say about it. */
#pragma once

#include "processing/base/text.h"

#define HOST_NAME_PROPERTY "host_name"
/* How many GPUs a PyTorch trace lists, whether or not they ran anything. */
#define VISIBLE_GPUS_PROPERTY "visible_gpus"

/* Whether a file of this format is a compiler's dump, which has programs and no events. */
bool format_is_program_dump(const char *format);

/* Whether a property differs between any two captures, so that comparing it tells nothing. A device's properties have
 * keys that begin with "device.". */
bool property_is_incidental(const char *key);

/* Whether `text` mentions, as a whole word, the machine that recorded a capture. The machine is known from the
 * capture's name, which comes from its file, or from its HOST_NAME_PROPERTY. */
bool text_names_machine(struct pool *pool, const char *text, const char *capture_name, const char *host_name);
