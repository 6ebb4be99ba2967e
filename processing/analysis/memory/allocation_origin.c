#include "processing/analysis/memory/allocation_origin.h"

#include <math.h>

#include "processing/derive/arguments.h"
#include "processing/derive/attribution/attribution.h"
#include "processing/model/cursor.h"

enum { MAX_CALLS = 256 };

/* The spans around an instant, outermost first. */
struct calls {
    struct event_ref items[MAX_CALLS];
    size_t count;
};

static const struct label *call_label(const struct calls *calls, size_t at)
{
    return event_get(calls->items[at]).label;
}

static void add_calls(struct calls *calls, const struct track *track, int64_t time_ps)
{
    const struct lanes *lanes = track_lanes(track);
    for (size_t i = 0; i < MIN(lanes->count, MAX_CALLS) && calls->count < MAX_CALLS; i++) {
        size_t before = lane_count_before(track, &lanes->items[i], time_ps + 1);
        /* With times in whole microseconds, an instant may take the lane of the span at whose end it lies. */
        for (size_t tries = 0; before > 0 && tries < 8; before--, tries++) {
            struct event event = event_at(track, lane_member(&lanes->items[i], before - 1));
            if (event.label->kind == KIND_ALLOCATION && event.start_ps == time_ps)
                continue;
            if (event.end_ps >= time_ps && event.label->kind != KIND_ALLOCATION)
                calls->items[calls->count++] = event.ref;
            break;
        }
    }
}

static bool is_jax_call(const struct label *label)
{
    return text_starts(label->name, "PjitFunction(");
}

static bool jax_call_covers(const struct calls *calls, struct event_ref span)
{
    for (size_t i = 0; i < calls->count; i++)
        if (is_jax_call(call_label(calls, i)) && event_get(calls->items[i]).end_ps >= event_get(span).end_ps)
            return true;
    return false;
}

/* JAX starts a program on each device from a thread of its own, while the caller waits. If just one thread is in such
 * a call all the while, its calls come first. */
static void find_calls(const struct host *host, struct event_ref event, struct calls *calls)
{
    int64_t time_ps = event_get(event).start_ps;
    calls->count = 0;
    add_calls(calls, event.track, time_ps);
    if (calls->count == 0)
        return;
    const char *outermost = call_label(calls, 0)->name;
    if (!strstr(outermost, "Execute") || text_starts(outermost, "Scheduled"))
        return;
    struct event_ref span = calls->items[0];
    struct calls others, waiting = {0};
    VEC_EACH (thread, host_devices(host)->lead_threads) {
        others.count = 0;
        add_calls(&others, *thread, event_get(span).start_ps);
        if (!jax_call_covers(&others, span))
            continue;
        if (waiting.count || *thread == event.track)
            return;
        waiting = others;
    }
    add_calls(&waiting, event.track, time_ps);
    *calls = waiting;
}

/* These only get memory for the operator that calls them. */
static bool only_allocates(const char *name)
{
    static const char *const names[] = {"aten::empty", "aten::new_empty", "aten::resize_", NULL};
    return text_starts_one_of(name, names);
}

static void take_site(struct allocation_origin *origin, const struct op_site *site)
{
    origin->name = origin->op = site->name;
    origin->program_id = site->program_id;
    origin->module = site->module;
    origin->scope = site->scope;
    origin->source = site->source;
}

/* JAX calls the program of "PjitFunction(f)" "jit_f". It is linked if no other has that name. */
static void take_program(struct origin_finder *finder, struct allocation_origin *origin, const char *call)
{
    char *name = text_format(finder->pool, "jit_%s", strchr(call, '(') + 1);
    name[strlen(name) - (strchr(name, ')') != NULL)] = '\0';
    for (char *at = name; (at = strpbrk(at, "<> ()"));)
        *at = '_';
    origin->name = name;
    size_t matches = 0;
    VEC_EACH (program, finder->allocator->host->programs)
        if (text_is(program->name, name)) {
            origin->module = matches++ ? "" : program->name;
            origin->program_id = *origin->module ? program->id : "";
        }
}

static struct allocation_origin describe_calls(struct origin_finder *finder, const struct calls *calls)
{
    struct allocation_origin origin = {"", "", "", "", "", "", "", "", "", NAN};
    const struct call *python = NULL, *annotation = NULL;
    const struct label *instruction = NULL;
    const char *program = NULL, *frame = "", *caller = "";
    for (size_t i = 0; i < calls->count; i++) {
        const struct label *label = call_label(calls, i);
        if (label->kind == KIND_PYTHON) {
            python = call_within(finder->pool, python, label);
            frame = label->name + (label->name[0] == '$');
        } else if (label->kind == KIND_ANNOTATION) {
            annotation = call_within(finder->pool, annotation, label);
        } else if (label->kind != KIND_STEP && !strstr(label->name, "Allocator::")) {
            origin.call = label->name;
        }
        caller = program ? caller : frame;
        program = is_jax_call(label) ? label->name : program;
        instruction = *label->facts[FACT_HLO_OP] ? label : instruction;
    }
    struct op_site place = {0};
    site_place(finder->pool, &place, python, annotation);
    origin.scope = place.scope;
    origin.source = place.source;
    origin.name = origin.call = *origin.call ? origin.call : *frame || !annotation ? frame : annotation->label->name;
    if (instruction) {
        struct op_site site = site_from_label(finder->pool, finder->allocator->host, instruction);
        take_site(&origin, &site);
    } else if (program) {
        /* JAX's frames have no folders by which to tell its own from the user's, so this is the program's caller. */
        origin.source =
            *origin.source ? origin.source : text_copy(finder->pool, (struct str){caller, strcspn(caller, " ")});
        take_program(finder, &origin, program);
    }
    return origin;
}

static struct allocation_origin origin_in_calls(struct origin_finder *finder, struct event_ref event)
{
    struct calls calls;
    find_calls(finder->allocator->host, event, &calls);
    uint64_t key = 0;
    struct event_ref operator_event = {0};
    for (size_t i = 0; i < calls.count; i++) {
        const struct label *label = call_label(&calls, i);
        key = hash_pair(key, label->id);
        if (label->kind == KIND_OPERATOR && (!operator_event.track || !only_allocates(label->name)))
            operator_event = calls.items[i];
    }
    struct map_slot *slot = map_claim(finder->pool, &finder->places, key);
    if (!slot->pointer) {
        slot->pointer = NEW(finder->pool, struct allocation_origin);
        *(struct allocation_origin *)slot->pointer = describe_calls(finder, &calls);
    }
    struct allocation_origin origin = *(struct allocation_origin *)slot->pointer;
    const struct run *run =
        operator_event.track ? attribution_run(host_attribution(finder->allocator->host), operator_event) : NULL;
    if (run)
        take_site(&origin, run->site);
    return origin;
}

/* TensorFlow names the node "scope/name". Its op is "scope/name:Type", or a program's instruction. */
static void take_framework_op(struct origin_finder *finder, struct allocation_origin *origin, const char *name)
{
    if (finder->ops_by_name.count == 0)
        VEC_EACH (site, host_attribution(finder->allocator->host)->sites) {
            struct map_slot *slot = map_claim(finder->pool, &finder->ops_by_name, hash_text((*site)->name, 0));
            slot->pointer = (void *)*site;
        }
    const struct op_site *site = map_get_pointer(&finder->ops_by_name, hash_text(name, 0));
    const char *slash = strrchr(name, '/');
    origin->name = name;
    origin->op = site ? site->name : origin->op;
    origin->scope = slash ? text_copy(finder->pool, str_between(name, slash)) : origin->scope;
}

/* By TensorFlow's numbers for them. */
static const char *type_name(const char *number)
{
    static const char *const names[] = {
        [1] = "f32",    [2] = "f64",  [3] = "s32",  [4] = "u8",    [5] = "s16",   [6] = "s8",
        [7] = "string", [8] = "c64",  [9] = "s64",  [10] = "pred", [14] = "bf16", [17] = "u16",
        [18] = "c128",  [19] = "f16", [22] = "u32", [23] = "u64"};
    double value = argument_size(number);
    return value <= 23 && names[(size_t)value] ? names[(size_t)value] : "";
}

static bool says_something(const char *text)
{
    return *text && !text_is(text, "(null)") && !text_is(text, "dummy");
}

struct allocation_origin allocation_origin(struct origin_finder *finder, size_t index)
{
    enum { OP, SHAPE, TYPE, REGION, REQUESTED, KEY_COUNT };
    static const char *const keys[KEY_COUNT] = {"tf_op", "shape", "data_type", "region_type", "requested_bytes"};
    struct event_ref event = track_sample_event(finder->allocator->track, index);
    if (!event.track)
        return describe_calls(finder, &(struct calls){0});
    struct allocation_origin origin = origin_in_calls(finder, event);
    if (!finder->allocator->is_xla)
        return origin;
    const char *texts[KEY_COUNT];
    event_arguments(finder->pool, finder->allocator->host, event, keys, KEY_COUNT, texts);
    if (says_something(texts[OP]))
        take_framework_op(finder, &origin, texts[OP]);
    if (says_something(texts[SHAPE]))
        origin.shape = text_format(finder->pool, "%s%s", type_name(texts[TYPE]), texts[SHAPE]);
    origin.region = says_something(texts[REGION]) ? texts[REGION] : "";
    origin.requested_bytes = argument_size(texts[REQUESTED]);
    return origin;
}
