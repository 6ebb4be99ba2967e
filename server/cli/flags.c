#include "server/cli/flags.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "handlers/routes.h"
#include "processing/base/system.h"
#include "processing/read/power/stamp.h"
#include "processing/store/dumps/source_roots.h"
#include "server/cli/capture_flags.h"

enum {
    DEFAULT_PORT = 8791,
    LEAST_MEMORY_BYTES = 1 << 20,
    DEFAULT_CONNECTIONS = 512,
    MOST_CONNECTIONS = 16384,
    DEFAULT_TIMEOUT_S = 120,
    LONGEST_TIMEOUT_S = 86400,
};
enum {
    OPERAND = 1,
    /* Only for serving. */
    FLAG_HOST = 256,
    FLAG_BIND_ALL,
    FLAG_PATH_PREFIX,
    FLAG_TOKEN,
    FLAG_TOKEN_FILE,
    FLAG_NO_AUTH,
    FLAG_ALLOW_HOST,
    FLAG_TLS_CERT,
    FLAG_TLS_KEY,
    FLAG_ACCESS_LOG,
    FLAG_MAX_CONNECTIONS,
    FLAG_REQUEST_TIMEOUT,
    /* For every command. */
    FLAG_MEMORY_LIMIT,
    FLAG_CEILINGS,
    FLAG_CHIP,
    FLAG_PEAK,
    FLAG_FAIL_ABOVE,
    FLAG_FORMAT,
    FLAG_WARMUP,
    FLAG_HTML,
    FLAG_SOURCE_ROOT,
    FLAG_POWER,
    FLAG_POWER_ZONE,
    FLAG_POWER_START,
    FLAG_POWER_DEVICES,
    FLAG_STEP_MARKER,
    FLAG_INPUT_MARKER,
    FLAG_INDEX_DIR,
    FLAG_NO_INDEX,
    FLAG_SHARD,
    FLAG_RAY,
    FLAG_VERSION
};

static const struct option flags[] = {
    {"logdir", required_argument, NULL, 'l'},
    {"port", required_argument, NULL, 'p'},
    {"host", required_argument, NULL, FLAG_HOST},
    {"bind_all", no_argument, NULL, FLAG_BIND_ALL},
    {"path_prefix", required_argument, NULL, FLAG_PATH_PREFIX},
    {"token", required_argument, NULL, FLAG_TOKEN},
    {"token-file", required_argument, NULL, FLAG_TOKEN_FILE},
    {"no-auth", no_argument, NULL, FLAG_NO_AUTH},
    {"allow-host", required_argument, NULL, FLAG_ALLOW_HOST},
    {"tls-cert", required_argument, NULL, FLAG_TLS_CERT},
    {"tls-key", required_argument, NULL, FLAG_TLS_KEY},
    {"access-log", required_argument, NULL, FLAG_ACCESS_LOG},
    {"max-connections", required_argument, NULL, FLAG_MAX_CONNECTIONS},
    {"request-timeout", required_argument, NULL, FLAG_REQUEST_TIMEOUT},
    {"memory-limit", required_argument, NULL, FLAG_MEMORY_LIMIT},
    {"ceilings", required_argument, NULL, FLAG_CEILINGS},
    {"chip", required_argument, NULL, FLAG_CHIP},
    {"peak", required_argument, NULL, FLAG_PEAK},
    {"fail-above", required_argument, NULL, FLAG_FAIL_ABOVE},
    {"format", required_argument, NULL, FLAG_FORMAT},
    {"warmup", required_argument, NULL, FLAG_WARMUP},
    {"html", required_argument, NULL, FLAG_HTML},
    {"source-root", required_argument, NULL, FLAG_SOURCE_ROOT},
    {"power", required_argument, NULL, FLAG_POWER},
    {"power-zone", required_argument, NULL, FLAG_POWER_ZONE},
    {"power-start", required_argument, NULL, FLAG_POWER_START},
    {"power-devices", required_argument, NULL, FLAG_POWER_DEVICES},
    {"step-marker", required_argument, NULL, FLAG_STEP_MARKER},
    {"input-marker", required_argument, NULL, FLAG_INPUT_MARKER},
    {"index-dir", required_argument, NULL, FLAG_INDEX_DIR},
    {"no-index", no_argument, NULL, FLAG_NO_INDEX},
    {"shard", required_argument, NULL, FLAG_SHARD},
    {"ray", required_argument, NULL, FLAG_RAY},
    {"duration", required_argument, NULL, FLAG_DURATION},
    {"host-tracer-level", required_argument, NULL, FLAG_HOST_TRACER_LEVEL},
    {"device-tracer-level", required_argument, NULL, FLAG_DEVICE_TRACER_LEVEL},
    {"python-tracer-level", required_argument, NULL, FLAG_PYTHON_TRACER_LEVEL},
    {"no-hlo", no_argument, NULL, FLAG_NO_HLO},
    {"tracer-option", required_argument, NULL, FLAG_TRACER_OPTION},
    {"timeout", required_argument, NULL, FLAG_CAPTURE_TIMEOUT},
    {"every", required_argument, NULL, FLAG_EVERY},
    {"keep", required_argument, NULL, FLAG_KEEP},
    {"continuous", required_argument, NULL, FLAG_CONTINUOUS},
    {"capture-target", required_argument, NULL, FLAG_CAPTURE_TARGET},
    {"capture-dir", required_argument, NULL, FLAG_CAPTURE_DIR},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, FLAG_VERSION},
    {0},
};

static int parse_integer(const char *text, const char *flag, int least, int most)
{
    char *end;
    long number = strtol(text, &end, 10);
    if (!is_digit(*text) || *end || number < least || number > most)
        fail(ERR_BAD_REQUEST, "%s takes a number from %d to %d, not \"%s\"", flag, least, most, text);
    return (int)number;
}

static double parse_timeout(const char *text)
{
    char *end;
    double seconds = strtod(text, &end);
    if (!is_digit(*text) || *end || seconds > LONGEST_TIMEOUT_S)
        fail(ERR_BAD_REQUEST, "--request-timeout takes seconds from 0 to %d, not \"%s\"", LONGEST_TIMEOUT_S, text);
    return seconds;
}

static const char *parse_host_pattern(const char *text)
{
    if (!text_is(text, "*") && (!text[strspn(text, ".")] || strpbrk(text, "*/:, ")))
        fail(ERR_BAD_REQUEST,
             "--allow-host takes one name without a port, such as box.example.com, .example.com or *, not \"%s\"",
             text);
    return text;
}

/* Every user of the machine can read a process's command line, so the token is copied and then overwritten there. */
static const char *take_token(struct pool *pool, char *word)
{
    const char *token = text_copy(pool, str_of(word));
    memset(word, '*', strlen(word));
    return token;
}

static void parse_power_devices(struct pool *pool, struct power_inputs *inputs, const char *text)
{
    enum { MAX_DIGITS = 6 };
    inputs->devices.count = 0;
    for (const char *at = text;; at++) {
        size_t digits = strspn(at, "0123456789");
        if (!digits || digits > MAX_DIGITS || (at[digits] && at[digits] != ','))
            fail(ERR_BAD_REQUEST, "--power-devices takes the numbers of GPUs, such as 4,5, not \"%.80s\"", text);
        VEC_PUSH(pool, inputs->devices, (int)strtol(at, NULL, 10));
        at += digits;
        if (!*at)
            return;
    }
}

static int64_t parse_power_start(const char *text)
{
    const int64_t limit_ns = 1000 * DAY_NS;
    wide_t start_ns;
    if (!decimal_parse(str_of(text), 9, &start_ns) || start_ns > limit_ns || start_ns < -limit_ns)
        fail(ERR_BAD_REQUEST, "--power-start takes seconds from the start of the timeline, such as -2.5, not \"%.80s\"",
             text);
    return (int64_t)start_ns;
}

static size_t parse_size(const char *text)
{
    static const char units[] = "KMGT";
    size_t digits = strspn(text, "0123456789.");
    const char *unit = text[digits] ? strchr(units, toupper((unsigned char)text[digits])) : NULL;
    const char *rest = text + digits + (unit != NULL);
    char *end;
    double bytes = strtod(text, &end) * (double)(unit ? 1ULL << (10 * (unit - units + 1)) : 1);
    bool ends_well = !*rest || strcasecmp(rest, "B") == 0 || (unit && strcasecmp(rest, "iB") == 0);
    if (end != text + digits || !ends_well || bytes < LEAST_MEMORY_BYTES)
        fail(ERR_BAD_REQUEST, "--memory-limit takes a size of 1M or more, such as 512M or 8G, not \"%s\"", text);
    return bytes < (double)(SIZE_MAX / 2) ? (size_t)bytes : SIZE_MAX / 2;
}

static void parse_shard(struct options *options, const char *text)
{
    char *slash, *end = NULL;
    options->shard = strtoul(text, &slash, 10);
    options->shard_count = *slash == '/' && is_digit(slash[1]) ? strtoul(slash + 1, &end, 10) : 0;
    if (!is_digit(*text) || !end || *end || options->shard >= options->shard_count || options->shard_count > UINT32_MAX)
        fail(ERR_BAD_REQUEST, "--shard takes I/N, where I is from 0 to N-1, not \"%s\"", text);
}

static void check_index_flags(const struct options *options)
{
    bool is_indexing = options->command == COMMAND_INDEX;
    if (!is_indexing && (options->shard_count || options->ray_address))
        fail(ERR_BAD_REQUEST, "%s is only for `ridgeline index`", options->ray_address ? "--ray" : "--shard");
    if (options->has_no_index && (is_indexing || options->index_folder))
        fail(ERR_BAD_REQUEST, "--no-index goes with neither `ridgeline index` nor --index-dir");
    if (options->index_folder && (!*options->index_folder || strstr(options->index_folder, "://")))
        fail(ERR_BAD_REQUEST, "--index-dir takes a folder, not \"%s\"", options->index_folder);
    if (options->ray_address && (options->shard_count || !options->index_folder))
        fail(ERR_BAD_REQUEST, "--ray takes no --shard, and needs an --index-dir that all nodes share");
}

static const char *parse_prefix(struct pool *pool, const char *text)
{
    text += strspn(text, "/");
    size_t size = strlen(text);
    while (size && text[size - 1] == '/')
        size--;
    return size ? text_format(pool, "/%.*s", (int)size, text) : "";
}

/* The words of the command line, before the command gives them a meaning. */
struct words {
    VEC(const char *) operands;
    const char *serving_flag;   /* a flag that only `serve` takes, or NULL */
    const char *comparing_flag; /* a flag that only `compare` takes, or NULL */
    const char *reading_flag;   /* a flag about reading profiles, which `capture` does not take */
    bool has_host, binds_all;
};

static const char *name_of_flag(int flag)
{
    const struct option *known = flags;
    while (known->name && known->val != flag)
        known++;
    return known->name;
}

static void read_flag(struct pool *pool, struct options *options, struct words *words, int flag, const char *word)
{
    if (flag >= FLAG_DURATION) {
        const char *name = text_format(pool, "--%s", name_of_flag(flag));
        capture_read_flag(pool, &options->capture, (enum capture_flag)flag, name, optarg);
        return;
    }
    if (flag == 'p' || (flag >= FLAG_HOST && flag < FLAG_MEMORY_LIMIT))
        words->serving_flag = name_of_flag(flag);
    if (flag == 'p' || flag >= FLAG_HOST)
        words->reading_flag = name_of_flag(flag);
    switch (flag) {
    case OPERAND:
        VEC_PUSH(pool, words->operands, optarg);
        break;
    case 'l':
        VEC_PUSH(pool, options->paths, optarg);
        break;
    case 'p':
        options->port = parse_integer(optarg, "--port", 0, UINT16_MAX);
        break;
    case FLAG_HOST:
        options->host = optarg;
        words->has_host = true;
        break;
    case FLAG_BIND_ALL:
        options->host = NULL;
        words->binds_all = true;
        break;
    case FLAG_PATH_PREFIX:
        options->path_prefix = parse_prefix(pool, optarg);
        break;
    case FLAG_TOKEN:
        options->token = take_token(pool, optarg);
        break;
    case FLAG_TOKEN_FILE:
        options->token_path = optarg;
        break;
    case FLAG_NO_AUTH:
        options->is_open_to_all = true;
        break;
    case FLAG_ALLOW_HOST:
        VEC_PUSH(pool, options->allowed_hosts, parse_host_pattern(optarg));
        break;
    case FLAG_TLS_CERT:
        options->certificate_path = optarg;
        break;
    case FLAG_TLS_KEY:
        options->key_path = optarg;
        break;
    case FLAG_ACCESS_LOG:
        options->access_log_path = optarg;
        break;
    case FLAG_MAX_CONNECTIONS:
        options->most_connections = (unsigned)parse_integer(optarg, "--max-connections", 1, MOST_CONNECTIONS);
        break;
    case FLAG_REQUEST_TIMEOUT:
        options->request_timeout_s = parse_timeout(optarg);
        break;
    case FLAG_MEMORY_LIMIT:
        options->memory_limit_bytes = parse_size(optarg);
        options->has_memory_limit = true;
        break;
    case FLAG_STEP_MARKER:
        options->marker_flags.step = marker_check(optarg, ERR_BAD_REQUEST, "--step-marker");
        break;
    case FLAG_INPUT_MARKER:
        options->marker_flags.input = marker_check(optarg, ERR_BAD_REQUEST, "--input-marker");
        break;
    case FLAG_INDEX_DIR:
        options->index_folder = optarg;
        break;
    case FLAG_NO_INDEX:
        options->has_no_index = true;
        break;
    case FLAG_SHARD:
        parse_shard(options, optarg);
        break;
    case FLAG_RAY:
        options->ray_address = optarg;
        break;
    case FLAG_CEILINGS:
        VEC_PUSH(pool, options->report_paths, optarg);
        break;
    case FLAG_CHIP:
        parse_chip(pool, &options->ceiling_flags, optarg, "--chip");
        break;
    case FLAG_SOURCE_ROOT:
        source_root_check_given(optarg);
        VEC_PUSH(pool, options->source_roots, optarg);
        break;
    case FLAG_POWER:
        VEC_PUSH(pool, options->power_paths, optarg);
        break;
    case FLAG_POWER_ZONE:
        options->power_flags.has_zone = true;
        if (!stamp_parse_zone(optarg, &options->power_flags.zone_ns))
            fail(ERR_BAD_REQUEST,
                 "--power-zone takes UTC or an offset such as -07:00, as `date +%%z` prints, not \"%.80s\"", optarg);
        break;
    case FLAG_POWER_START:
        options->power_flags.has_start = true;
        options->power_flags.start_ns = parse_power_start(optarg);
        break;
    case FLAG_POWER_DEVICES:
        parse_power_devices(pool, &options->power_flags, optarg);
        break;
    case FLAG_PEAK:
        parse_peaks(pool, &options->ceiling_flags, optarg, "--peak");
        break;
    case FLAG_FAIL_ABOVE:
        options->fail_above = optarg;
        words->comparing_flag = "fail-above";
        break;
    case FLAG_FORMAT:
    case FLAG_WARMUP:
        words->comparing_flag = flag == FLAG_FORMAT ? "format" : "warmup";
        VEC_PUSH(pool, options->parameters, (struct parameter){words->comparing_flag, optarg});
        break;
    case FLAG_HTML:
        options->html_path = optarg;
        break;
    case 'h':
        options->command = COMMAND_HELP;
        break;
    case FLAG_VERSION:
        options->command = COMMAND_VERSION;
        break;
    case ':':
        fail(ERR_BAD_REQUEST, "%s needs a value", word);
    default:
        if (optopt > UINT8_MAX)
            fail(ERR_BAD_REQUEST, "%.*s takes no value", (int)strcspn(word, "="), word);
        fail(ERR_BAD_REQUEST, "%.*s is not an option", (int)strcspn(word, "="), word);
    }
}

/* Folders are often named like "lr=0.1", so a path that exists is never taken for a parameter. */
static bool is_parameter(const char *word)
{
    size_t key_size = strcspn(word, "=/");
    return key_size && word[key_size] == '=' && access(word, F_OK) != 0;
}

static void read_operands(struct pool *pool, struct options *options, const struct words *words)
{
    const char *const *operands = words->operands.items;
    size_t count = words->operands.count, at = 0;
    const char *first = count ? operands[0] : "";
    if (text_is(first, "query")) {
        if (count < 2)
            fail(ERR_BAD_REQUEST, "query needs a VIEW and a PATH");
        options->view = operands[1];
        at = 2;
    } else if (text_is(first, "report") || text_is(first, "export") || text_is(first, "compare")) {
        options->view = operands[at++];
    } else if (text_is(first, "index")) {
        options->command = COMMAND_INDEX;
        at++;
    } else if (text_is(first, "serve")) {
        at++;
    }
    if (options->view)
        options->command = text_is(first, "compare") ? COMMAND_COMPARE : COMMAND_QUERY;
    if (options->command != COMMAND_SERVE) {
        VEC_EACH (path, options->paths)
            VEC_PUSH(pool, options->required_paths, *path);
    }
    for (; at < count; at++) {
        const char *word = operands[at], *equals = strchr(word, '=');
        if (options->view && is_parameter(word)) {
            VEC_PUSH(pool, options->parameters,
                     (struct parameter){text_copy(pool, str_between(word, equals)), equals + 1});
        } else {
            VEC_PUSH(pool, options->paths, word);
            VEC_PUSH(pool, options->required_paths, word);
        }
    }
}

static void read_capture(struct pool *pool, struct options *options, const struct words *words)
{
    options->command = COMMAND_CAPTURE;
    if (words->reading_flag)
        fail(ERR_BAD_REQUEST, "--%s is not for capture", words->reading_flag);
    for (size_t at = 1; at < words->operands.count; at++)
        plan_add_targets(pool, &options->capture.plan, words->operands.items[at]);
    capture_check_command(&options->capture, options->paths);
}

/* The view that `query VIEW --help` asks about, or NULL. */
static const char *view_of_help(const struct words *words)
{
    return words->operands.count >= 2 && text_is(words->operands.items[0], "query") ? words->operands.items[1] : NULL;
}

static bool needs_paths(const struct options *options)
{
    for (size_t i = 0; options->view && i < route_count; i++)
        if (text_is(routes[i].name, options->view))
            return routes[i].need != NEEDS_NOTHING;
    return options->command != COMMAND_SERVE;
}

struct options options_parse(struct pool *pool, int argument_count, char **arguments)
{
    struct options options = {.memory_limit_bytes = system_memory_bytes() / 4 * 3,
                              .host = "127.0.0.1",
                              .port = DEFAULT_PORT,
                              .path_prefix = "",
                              .most_connections = DEFAULT_CONNECTIONS,
                              .request_timeout_s = DEFAULT_TIMEOUT_S,
                              .capture.plan = plan_default()};
    struct words words = {0};
    for (int at = 1, flag; (flag = getopt_long(argument_count, arguments, "-:l:p:h", flags, NULL)) != -1; at = optind)
        read_flag(pool, &options, &words, flag, arguments[at]);
    for (int at = optind; at < argument_count; at++)
        VEC_PUSH(pool, words.operands, arguments[at]);
    if (options.command == COMMAND_HELP)
        options.view = view_of_help(&words);
    if (options.command != COMMAND_SERVE)
        return options;
    if (words.operands.count && text_is(words.operands.items[0], "capture")) {
        read_capture(pool, &options, &words);
        return options;
    }

    read_operands(pool, &options, &words);
    capture_check_other_command(&options.capture, options.command == COMMAND_SERVE);
    if (words.has_host && words.binds_all)
        fail(ERR_BAD_REQUEST, "give --host or --bind_all, not both");
    if ((options.token != NULL) + (options.token_path != NULL) + options.is_open_to_all > 1)
        fail(ERR_BAD_REQUEST, "give only one of --token, --token-file and --no-auth");
    if (!options.certificate_path != !options.key_path)
        fail(ERR_BAD_REQUEST, "give --tls-cert and --tls-key together");
    if (options.command != COMMAND_COMPARE && words.comparing_flag)
        fail(ERR_BAD_REQUEST, "--%s is only for compare. A view's parameters are written key=value",
             words.comparing_flag);
    if (options.html_path && options.command != COMMAND_COMPARE && !(options.view && text_is(options.view, "report")))
        fail(ERR_BAD_REQUEST, "--html is only for report and compare");
    check_index_flags(&options);
    if (options.command != COMMAND_SERVE && words.serving_flag)
        fail(ERR_BAD_REQUEST, "--%s is only for serving. A view's parameters are written key=value",
             words.serving_flag);
    if (needs_paths(&options) && !options.paths.count)
        fail(ERR_BAD_REQUEST, "a PATH is missing: a profile, or a folder above one");
    if (!options.paths.count)
        VEC_PUSH(pool, options.paths, ".");
    return options;
}
