#include "capture/plan.h"

#include <arpa/inet.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

static const char digits[] = "0123456789";
static const char name_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";

struct capture_plan plan_default(void)
{
    return (struct capture_plan){
        .duration_ms = 2000, .timeout_ms = 120000, .levels = {[TRACER_HOST] = 2, [TRACER_DEVICE] = 1}};
}

static bool is_port(const char *text)
{
    size_t size = strspn(text, digits);
    return size && size <= 5 && !text[size] && *text != '0' && strtol(text, NULL, 10) <= UINT16_MAX;
}

static bool is_name(const char *host)
{
    return *host && *host != '.' && *host != '-' && !host[strspn(host, name_characters)];
}

static struct target parse_target(struct pool *pool, const char *text)
{
    const char *address = text_starts(text, "grpc://") ? text + strlen("grpc://") : text;
    const char *colon = strrchr(address, ':');
    if (colon && is_port(colon + 1) && strlen(address) <= LONGEST_TARGET) {
        bool is_bracketed = *address == '[' && colon[-1] == ']';
        char *host = text_copy(pool, str_between(address + is_bracketed, colon - is_bracketed));
        struct in6_addr unused;
        if (is_bracketed ? inet_pton(AF_INET6, host, &unused) == 1 : is_name(host)) {
            for (char *at = host; (at = strchr(at, ':'));)
                *at = '_';
            return (struct target){address, text_format(pool, "%s_%s", host, colon + 1)};
        }
    }
    fail(ERR_BAD_REQUEST, "a target is HOST:PORT, such as worker-0:9999 or [::1]:9999, not \"%.250s\"", text);
}

void plan_add_targets(struct pool *pool, struct capture_plan *plan, const char *text)
{
    do {
        size_t size = strcspn(text, ",");
        struct target target = parse_target(pool, text_copy(pool, (struct str){text, size}));
        VEC_EACH (other, plan->targets)
            if (strcasecmp(other->name, target.name) == 0)
                fail(ERR_BAD_REQUEST, "the target %s is given twice", target.address);
        VEC_PUSH(pool, plan->targets, target);
        text += size;
    } while (*text++);
}

void plan_add_option(struct pool *pool, struct capture_plan *plan, const char *text, const char *flag)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text || !str_is_clean(str_of(text)))
        fail(ERR_BAD_REQUEST, "%s takes KEY=VALUE, such as tpu_trace_mode=TRACE_ONLY_XLA, not \"%.80s\"", flag, text);
    VEC_PUSH(pool, plan->options, (struct tracer_option){text_copy(pool, str_between(text, equals)), equals + 1});
}

void plan_set_level(struct capture_plan *plan, enum tracer tracer, const char *text, const char *flag)
{
    int most = tracer == TRACER_PYTHON ? 1 : 3;
    if (!is_digit(*text) || text[1] || *text - '0' > most)
        fail(ERR_BAD_REQUEST, "%s takes a level from 0 to %d, not \"%.80s\"", flag, most, text);
    plan->levels[tracer] = *text - '0';
}

int64_t plan_parse_time(const char *text, const char *flag, int most_s)
{
    static const struct {
        const char *suffix;
        double ms;
    } units[] = {{"", 1e3}, {"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}};
    char *end;
    double number = strtod(text, &end);
    for (size_t i = 0; end == text + strspn(text, "0123456789.") && i < COUNT_OF(units); i++)
        if (text_is(end, units[i].suffix) && number * units[i].ms >= 1 && number * units[i].ms <= most_s * 1e3)
            return llround(number * units[i].ms);
    fail(ERR_BAD_REQUEST, "%s takes seconds from 0.001 to %d, or a time such as 500ms, 10m or 1h, not \"%.80s\"", flag,
         most_s, text);
}
