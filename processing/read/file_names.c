#include "processing/read/file_names.h"

#include <strings.h>

#include "processing/io/path.h"
#include "processing/read/formats.h"

enum { TIMESTAMP_DIGITS = 10 };

static const char *const roles[] = {"rank", "worker", "node", "host", NULL};
static const char *const compression_suffixes[] = {".gz", ".zst", NULL};
static const char *const program_suffixes[] = {".hlo.pb", ".hlo_proto.pb", NULL};
static const char *const long_trace_suffixes[] = {".pt.trace.json", ".trace.json", NULL};

static struct str strip_suffix(struct str name, const char *const *suffixes)
{
    for (; *suffixes; suffixes++) {
        size_t size = strlen(*suffixes);
        if (name.size >= size && strncasecmp(name.data + name.size - size, *suffixes, size) == 0)
            return (struct str){name.data, name.size - size};
    }
    return name;
}

static bool has_suffix(const char *name, const char *const *suffixes)
{
    struct str plain = name_without_compression(name);
    return strip_suffix(plain, suffixes).size < plain.size;
}

struct str name_without_compression(const char *name)
{
    return strip_suffix(str_of(name), compression_suffixes);
}

static struct str without_profile_suffix(struct str name)
{
    struct str stem = strip_suffix(name, long_trace_suffixes);
    for (size_t i = 0; i < format_count && stem.size == name.size; i++)
        stem = strip_suffix(name, formats[i].suffixes);
    return stem;
}

text_list name_patterns(struct pool *pool)
{
    text_list patterns = {0};
    for (size_t i = 0; i < format_count; i++)
        for (const char *const *suffix = formats[i].suffixes; *suffix; suffix++) {
            VEC_PUSH(pool, patterns, text_format(pool, "*%s", *suffix));
            for (const char *const *packed = compression_suffixes; *packed; packed++)
                VEC_PUSH(pool, patterns, text_format(pool, "*%s%s", *suffix, *packed));
        }
    for (const char *const *suffix = program_suffixes; *suffix; suffix++)
        VEC_PUSH(pool, patterns, text_format(pool, "*%s", *suffix));
    return patterns;
}

struct str name_stem(const char *name)
{
    struct str stem = without_profile_suffix(name_without_compression(name));
    return stem.size ? stem : str_of(name);
}

bool name_is_candidate(const char *name)
{
    struct str plain = name_without_compression(name);
    return without_profile_suffix(plain).size < plain.size;
}

bool name_is_xplane(const char *name)
{
    return has_suffix(name, (const char *const[]){".xplane.pb", NULL});
}

bool name_is_json(const char *name)
{
    return text_ends_any_case(name, ".json");
}

bool name_mentions_trace(const char *name)
{
    return strcasestr(name, "trace") != NULL;
}

bool name_is_chrome_trace(const char *name)
{
    return strcasestr(name, ".trace.json") != NULL;
}

bool name_is_onnx_runtime_profile(const char *name)
{
    return text_starts(name, "onnxruntime_profile_");
}

bool name_is_pytorch_trace(const char *name)
{
    return strcasestr(name, ".pt.trace.") != NULL;
}

bool stem_is_perfetto_copy(const char *stem)
{
    return strcasecmp(stem, "perfetto_trace") == 0;
}

const char *stem_merged_id(const char *stem)
{
    const char *word = strcasestr(stem, "merged-");
    return word && word[strlen("merged-")] ? word + strlen("merged-") : NULL;
}

bool stem_is_rank_of(const char *stem, const char *id)
{
    const char *found = strstr(stem, id);
    return found && (found == stem || found[-1] == '-') && strncasecmp(found + strlen(id), "-TP-", 4) == 0;
}

bool name_is_program(const char *name)
{
    return has_suffix(name, program_suffixes);
}

/* A dump names its files like "module_0016.jit_step.sm_9.0_gpu_after_optimizations.hlo.pb", and XProf
 * like "jit_step(16).hlo_proto.pb". */
struct program_source name_program(struct pool *pool, const char *name)
{
    char *stem = text_clean(pool, strip_suffix(name_without_compression(name), program_suffixes));
    struct program_source source = {.name = stem, .id = "", .stage = FINAL_STAGE};
    char *module = strstr(stem, "module_"), *open = strrchr(stem, '(');
    char *number = module ? module + strlen("module_") : NULL,
         *end = number ? number + strspn(number, "0123456789") : NULL;
    if (end != number && *end == '.') {
        while (number[0] == '0' && number + 1 < end)
            number++;
        *end++ = '\0';
        source.id = number;
        source.name = end;
        char *stage = strchr(end, '.');
        if (stage)
            *stage++ = '\0';
        if (stage && *stage && !text_ends_any_case(stage, FINAL_STAGE))
            source.stage = stage;
    } else if (open && is_digit(open[1]) && text_is(open + 1 + strspn(open + 1, "0123456789"), ")")) {
        open[strlen(open) - 1] = '\0';
        *open = '\0';
        source.id = open + 1;
    }
    return source;
}

const char *name_foreign_format(const char *name)
{
    static const struct {
        const char *suffixes[4], *what;
    } foreign[] = {
        {{".xplane.riegeli"}, "It is an XSpace in Riegeli records, which is not read. Capture to .xplane.pb."},
        {{".pftrace", ".perfetto-trace", ".perfetto_trace"},
         "It is a Perfetto protobuf trace, which is not read. Convert it with `traceconv json`."},
        {{".nsys-rep", ".qdrep"}, "It is an Nsight Systems report, which is not read. Open it in Nsight Systems."},
        {{".ncu-rep"}, "It is an Nsight Compute report, which is not read. Open it in Nsight Compute."},
    };
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (has_suffix(name, foreign[i].suffixes))
            return foreign[i].what;
    return NULL;
}

const char *name_by_product(const char *name)
{
    static const char *const summaries[] = {
        ".overview_page.pb", ".input_pipeline.pb",   ".kernel_stats.pb", ".tensorflow_stats.pb",
        ".op_stats.pb",      ".memory_profile.json", ".sstable",         NULL};
    if (has_suffix(name, summaries))
        return "XProf made it from a capture. The capture itself is the .xplane.pb file.";
    if (has_suffix(name, (const char *const[]){FINAL_STAGE ".txt", NULL}))
        return "It is HLO as text, which is not read. Add --xla_dump_hlo_as_proto to XLA_FLAGS.";
    return NULL;
}

/* Takes the next word between dots and underscores. The word is empty at the end of the text. */
static struct str next_word(const char **at)
{
    const char *start = *at + strspn(*at, "._");
    *at = start + strcspn(start, "._");
    return str_between(start, *at);
}

static size_t digit_count(struct str word)
{
    return strspn(word.data, "0123456789") == word.size ? word.size : 0;
}

static bool word_is_one_of(struct str word, const char *const *words)
{
    for (; *words; words++)
        if (strlen(*words) == word.size && strncasecmp(word.data, *words, word.size) == 0)
            return true;
    return false;
}

uint64_t name_worker(const char *stem)
{
    static const char *const months[] = {"jan", "feb", "mar", "apr", "may", "jun", "jul",
                                         "aug", "sep", "oct", "nov", "dec", NULL};
    uint64_t hash = 0;
    bool in_date = false;
    for (struct str before = {"", 0}, word; (word = next_word(&stem)).size; before = word) {
        const char *ahead = stem;
        size_t digits = digit_count(word);
        bool precedes_timestamp = digit_count(next_word(&ahead)) >= TIMESTAMP_DIGITS;
        bool is_pid = digits >= (precedes_timestamp ? 3 : 4) && !word_is_one_of(before, roles);
        in_date = word_is_one_of(word, months) || (in_date && digits);
        if (digits < TIMESTAMP_DIGITS && !is_pid && !in_date)
            hash = hash_bytes(word.data, word.size, hash);
    }
    return hash;
}

uint64_t name_numbered_roles(const char *stem)
{
    uint64_t hash = 0;
    for (const char *const *role = roles; *role; role++)
        for (const char *at = stem; (at = strcasestr(at, *role));) {
            at += strlen(*role);
            at += strspn(at, "._-");
            size_t digits = strspn(at, "0123456789");
            if (digits)
                hash = hash_bytes(at, digits, hash);
        }
    return hash;
}

struct str name_timestamp(const char *stem)
{
    struct str timestamp = {"", 0};
    for (struct str word; (word = next_word(&stem)).size;)
        if (digit_count(word) >= TIMESTAMP_DIGITS)
            timestamp = word;
    return timestamp;
}

bool folder_is_ignored(const char *name)
{
    return text_is(name, ".git") || text_is(name, "node_modules");
}

#define PROFILE_FOLDERS "/plugins/profile/"

bool folder_is_below_run(const char *path)
{
    const char *profile = strstr(path, PROFILE_FOLDERS);
    return (profile && !strchr(profile + strlen(PROFILE_FOLDERS), '/')) ||
           text_ends_any_case(path, "/plugins/profile") || text_ends_any_case(path, "/plugins");
}

const char *folder_run_name(struct pool *pool, const char *root_name, const char *relative, bool includes_root)
{
    /* When the user gave the "plugins" folder itself, its name is needed to recognise the part to leave out. */
    const char *path = includes_root || text_is(root_name, "plugins") ? path_join(pool, root_name, relative) : relative;
    char *name = text_format(pool, "/%s/", path), *found = strstr(name, PROFILE_FOLDERS);
    if (found) {
        const char *rest = found + strlen(PROFILE_FOLDERS);
        memmove(found + 1, rest, strlen(rest) + 1);
    }
    name += strspn(name, "/");
    size_t size = strlen(name);
    while (size && name[size - 1] == '/')
        size--;
    return text_clean(pool, size ? (struct str){name, size} : str_of(root_name));
}
