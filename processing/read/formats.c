#include "processing/read/formats.h"

#include "processing/read/chrome_json/chrome_json.h"
#include "processing/read/nsight/database.h"
#include "processing/read/nsight/nsight.h"
#include "processing/read/perfetto/perfetto.h"
#include "processing/read/riegeli/riegeli.h"
#include "processing/read/torch_snapshot/torch_snapshot.h"
#include "processing/read/xplane/stored.h"
#include "processing/read/xplane/xplane.h"

/* An XSpace begins with a plane, which begins with its id, its name or a line. No JSON text begins with those bytes. */
static bool opens_like_xspace(struct str text)
{
    if (text.size < 3 || text.data[0] != 0x0a)
        return false;
    size_t at = 1;
    while (at < 10 && at + 2 < text.size && (text.data[at] & 0x80))
        at++;
    char tag = text.data[at + 1];
    return tag == 0x08 || tag == 0x12 || tag == 0x1a;
}

/* The tag of an XSpace's first plane is a line feed, and that plane's length may look like a bracket. A control
 * character settles the question: one soon follows in any XSpace, and none precedes the first string of JSON. */
static bool is_json(struct str head)
{
    size_t at = head.size - str_without_bom(head).size;
    while (at < head.size && head.data[at] && strchr(" \t\r\n", head.data[at]))
        at++;
    if (at == head.size)
        return at > 3;
    if (head.data[at] != '{' && head.data[at] != '[')
        return false;
    if (head.data[0] != '\n')
        return true;
    for (; at < head.size && head.data[at] != '"'; at++)
        if ((unsigned char)head.data[at] < 0x20 && !(head.data[at] && strchr("\t\r\n", head.data[at])))
            return false;
    return true;
}

/* Whether the head begins with the tag of one of an XSpace's four fields. */
static bool may_be_xspace(struct str head)
{
    char tag = head.data[0];
    return (tag == 0x0a || tag == 0x12 || tag == 0x1a || tag == 0x22) && !is_json(head);
}

static bool is_perfetto(struct str head)
{
    return perfetto_is_surely(head) && !is_json(head);
}

const struct format formats[] = {
    {
        .name = "riegeli",
        .suffixes = {".xplane.riegeli"},
        .is_surely = riegeli_is_surely,
        .may_be = riegeli_is_surely,
        .read = riegeli_read,
        .code = xplane_code,
        .stands_apart = true,
    },
    {
        .name = "nsight",
        .suffixes = {".sqlite", ".sqlite3"},
        .is_surely = nsight_is_surely,
        .may_be = database_is_sqlite,
        .read = nsight_read,
        .code = nsight_code,
        .stands_apart = true,
    },
    {
        .name = "torch_snapshot",
        .suffixes = {".pickle", ".pkl"},
        .is_surely = torch_snapshot_is_surely,
        .may_be = torch_snapshot_may_be,
        .read = torch_snapshot_read,
        .code = torch_snapshot_code,
        .stands_apart = true,
    },
    {
        .name = "perfetto",
        .suffixes = {".pftrace", ".perfetto-trace", ".perfetto_trace", ".perfetto"},
        .is_surely = is_perfetto,
        .may_be = is_perfetto,
        .read = perfetto_read,
        .code = perfetto_code,
        .stands_apart = true,
    },
    {
        .name = "xplane",
        .suffixes = {".xplane.pb"},
        .is_surely = opens_like_xspace,
        .may_be = may_be_xspace,
        .read = xplane_read,
        .code = xplane_code,
        .reads_in_place = true,
    },
    {
        .name = "trace",
        .suffixes = {".json", ".trace"},
        .may_be = is_json,
        .read = chrome_json_read,
        .code = chrome_json_code,
        .inflates = true,
    },
};

const size_t format_count = COUNT_OF(formats);

const struct format *format_surely_of(struct str head)
{
    for (const struct format *format = formats; format < formats + format_count; format++)
        if (format->is_surely && format->is_surely(head))
            return format;
    return NULL;
}

const struct format *format_to_try(struct str head)
{
    for (const struct format *format = formats; format < formats + format_count; format++)
        if (format->may_be(head))
            return format;
    return NULL;
}
