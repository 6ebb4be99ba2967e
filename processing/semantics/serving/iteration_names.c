#include "processing/semantics/serving/iteration_names.h"

#include <ctype.h>
#include <strings.h>

#include "processing/semantics/name_match.h"

/* No batch is this large, and sums of such counts stay exact. */
#define MOST_IN_BATCH 1e12

static bool take_text(const char **at, const char *text)
{
    bool is_there = text_starts(*at, text);
    *at += is_there ? strlen(text) : 0;
    return is_there;
}

static bool take_count(const char **at, double *count)
{
    size_t number;
    if (!text_take_number(at, &number) || (double)number > MOST_IN_BATCH)
        return false;
    *count = (double)number;
    return true;
}

/* Takes "R(T)", or the detailed "R(sqTskKsqsqAsqskB)". */
static bool take_vllm_part(const char **at, double *requests, double *tokens, double *context_tokens)
{
    if (!take_count(at, requests) || !text_take_char(at, '('))
        return false;
    take_text(at, "sq");
    if (!take_count(at, tokens) || (take_text(at, "sk") && !take_count(at, context_tokens)))
        return false;
    *at += strcspn(*at, ")");
    return text_take_char(at, ')');
}

static struct iteration_name parse_vllm(const char *at)
{
    struct serving_batch batch = serving_batch_of_phase(SERVING_UNKNOWN);
    double *counts = batch.counts, total, in_prefill = NAN, in_decode = NAN;
    if ((take_count(&at, &total) && !text_take_char(&at, '_')) || !take_text(&at, "context_") ||
        !take_vllm_part(&at, &counts[BATCH_PREFILL_REQUESTS], &counts[BATCH_PREFILL_TOKENS], &in_prefill) ||
        !take_text(&at, "_generation_") ||
        !take_vllm_part(&at, &counts[BATCH_DECODE_REQUESTS], &counts[BATCH_DECODE_TOKENS], &in_decode))
        return (struct iteration_name){0};
    counts[BATCH_CONTEXT_TOKENS] = in_prefill + in_decode;
    return (struct iteration_name){ITERATION_SPAN_WHOLE, "vLLM", batch};
}

/* Returns the number after `key`, such as " bs=", or NaN. */
static double find_count(const char *pairs, const char *key)
{
    const char *at = strstr(pairs, key);
    double count;
    return at && take_text(&at, key) && take_count(&at, &count) ? count : NAN;
}

static struct iteration_name parse_sglang(const char *mode)
{
    struct iteration_name parsed = {ITERATION_SPAN_FORWARD, "SGLang", serving_batch_of_phase(SERVING_UNKNOWN)};
    struct serving_batch *batch = &parsed.batch;
    struct str word = {mode, strspn(mode, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789")};
    double *counts = batch->counts, requests = find_count(mode, " bs=");
    if (!word.size || !strchr(mode, ']') || (isnan(requests) && !str_is(word, "IDLE")))
        return (struct iteration_name){0};
    if (text_starts(mode, "DRAFT")) {
        parsed.span = text_starts(mode, "DRAFT_EXTEND") ? ITERATION_SPAN_AFTER : ITERATION_SPAN_BEFORE;
        return parsed;
    }
    counts[BATCH_REQUESTS] = requests;
    counts[BATCH_TOKENS] = find_count(mode, " toks=");
    counts[BATCH_PREFILL_REQUESTS] = find_count(mode, " c=");
    counts[BATCH_DECODE_REQUESTS] = find_count(mode, " g=");
    counts[BATCH_PREFILL_TOKENS] = find_count(mode, " c_sq=");
    counts[BATCH_DECODE_TOKENS] = find_count(mode, " g_sq=");
    double in_prefill = find_count(mode, " c_sk="), in_decode = find_count(mode, " g_sk=");
    counts[BATCH_CONTEXT_TOKENS] = isnan(in_prefill + in_decode) ? fmax(in_prefill, in_decode) : in_prefill + in_decode;
    if (str_is(word, "EXTEND") || str_is(word, "PREFILL") || str_is(word, "SPLIT_PREFILL")) {
        batch->phase = SERVING_PREFILL;
    } else if (str_is(word, "DECODE")) {
        batch->phase = SERVING_DECODE;
        counts[BATCH_TOKENS] = isnan(counts[BATCH_TOKENS]) ? requests : counts[BATCH_TOKENS];
    } else if (str_is(word, "VERIFY") || str_is(word, "TARGET_VERIFY")) {
        batch->phase = SERVING_DECODE;
    } else if (str_is(word, "MIXED")) {
        batch->phase = SERVING_MIXED;
    } else if (str_is(word, "IDLE")) {
        *batch = (struct serving_batch){.phase = SERVING_IDLE};
    }
    return parsed;
}

/* The name gives no count of decode tokens, so each decoding request counts as one. */
static struct iteration_name parse_tensorrt(const char *at)
{
    struct serving_batch batch = serving_batch_of_phase(SERVING_UNKNOWN);
    double *counts = batch.counts, count;
    at += strspn(at, " 0123456789");
    if (!take_text(&at, ": ") || !take_count(&at, &counts[BATCH_PREFILL_REQUESTS]) || !take_text(&at, " ctx reqs, ") ||
        !take_count(&at, &count))
        return (struct iteration_name){0};
    if (take_text(&at, " ctx tokens, ")) {
        counts[BATCH_PREFILL_TOKENS] = count;
        if (!take_count(&at, &count))
            return (struct iteration_name){0};
    }
    if (!take_text(&at, " gen reqs"))
        return (struct iteration_name){0};
    counts[BATCH_DECODE_REQUESTS] = counts[BATCH_DECODE_TOKENS] = count;
    return (struct iteration_name){ITERATION_SPAN_FORWARD, "TensorRT-LLM", batch};
}

static struct iteration_name parse_tpu_inference(const char *at)
{
    struct serving_batch batch = serving_batch_of_phase(SERVING_UNKNOWN);
    if (!take_count(&at, &batch.counts[BATCH_REQUESTS]) || !take_text(&at, " reqs, ") ||
        !take_count(&at, &batch.counts[BATCH_TOKENS]) || !take_text(&at, " toks"))
        return (struct iteration_name){0};
    return (struct iteration_name){ITERATION_SPAN_FORWARD, PAGED_ATTENTION_ENGINE, batch};
}

/* Matches "Prefill", "decode_step 3" and "decode[bs=4]", but not "prefill_attention", which runs in every layer. */
static bool is_named_after(const char *name, const char *word)
{
    if (strncasecmp(name, word, strlen(word)) != 0)
        return false;
    const char *rest = name + strlen(word);
    rest += strspn(rest, " _-");
    rest += strncasecmp(rest, "step", 4) == 0 ? 4 : strncasecmp(rest, "phase", 5) == 0 ? 5 : 0;
    rest += strspn(rest, " _-#0123456789");
    return !*rest || *rest == '[' || *rest == '(';
}

struct iteration_name iteration_name_parse(const char *name)
{
    struct iteration_name parsed = {0};
    const char *at = name;
    if (take_text(&at, "execute_model: "))
        parsed = parse_tpu_inference(at);
    else if (take_text(&at, "execute_"))
        parsed = parse_vllm(at);
    else if (take_text(&at, "step["))
        parsed = parse_sglang(at);
    else if (take_text(&at, "[Executor] _forward_step"))
        parsed = parse_tensorrt(at);
    else if (is_named_after(name, "prefill"))
        parsed = (struct iteration_name){ITERATION_SPAN_NAMED, NULL, serving_batch_of_phase(SERVING_PREFILL)};
    else if (is_named_after(name, "decode"))
        parsed = (struct iteration_name){ITERATION_SPAN_NAMED, NULL, serving_batch_of_phase(SERVING_DECODE)};
    if (parsed.span)
        serving_batch_complete(&parsed.batch);
    return parsed;
}

bool name_marks_iteration(const char *name)
{
    return (*name == 'e' || *name == 's' || *name == '[') && iteration_name_parse(name).engine;
}

/* Fills whichever one of a sum and its two parts is unknown. */
static void complete_sum(double *sum, double *prefill, double *decode)
{
    if (isnan(*sum))
        *sum = *prefill + *decode;
    else if (isnan(*prefill) && *sum >= *decode)
        *prefill = *sum - *decode;
    else if (isnan(*decode) && *sum >= *prefill)
        *decode = *sum - *prefill;
}

void serving_batch_complete(struct serving_batch *batch)
{
    static const enum serving_phase phases[2][2] = {{SERVING_IDLE, SERVING_DECODE}, {SERVING_PREFILL, SERVING_MIXED}};
    double *counts = batch->counts;
    double prefill = fmax(counts[BATCH_PREFILL_REQUESTS], counts[BATCH_PREFILL_TOKENS]);
    double decode = fmax(counts[BATCH_DECODE_REQUESTS], counts[BATCH_DECODE_TOKENS]);
    if (batch->phase == SERVING_UNKNOWN && !isnan(prefill + decode))
        batch->phase = phases[prefill > 0][decode > 0];
    if (batch->phase == SERVING_DECODE || batch->phase == SERVING_IDLE)
        counts[BATCH_PREFILL_REQUESTS] = counts[BATCH_PREFILL_TOKENS] = 0;
    if (batch->phase == SERVING_PREFILL || batch->phase == SERVING_IDLE)
        counts[BATCH_DECODE_REQUESTS] = counts[BATCH_DECODE_TOKENS] = 0;
    complete_sum(&counts[BATCH_REQUESTS], &counts[BATCH_PREFILL_REQUESTS], &counts[BATCH_DECODE_REQUESTS]);
    complete_sum(&counts[BATCH_TOKENS], &counts[BATCH_PREFILL_TOKENS], &counts[BATCH_DECODE_TOKENS]);
}

struct program_phase program_phase_of(const char *program_name)
{
    static const char engine[] = "JetStream";
    if (text_starts(program_name, "jit__prefill_jit"))
        return (struct program_phase){SERVING_PREFILL, engine};
    if (text_starts(program_name, "jit__generate_jit"))
        return (struct program_phase){SERVING_DECODE, engine};
    if (name_has_token(program_name, "insert"))
        return (struct program_phase){SERVING_UNKNOWN, NULL};
    if (name_has_token(program_name, "prefill"))
        return (struct program_phase){SERVING_PREFILL, NULL};
    bool decodes = name_has_token(program_name, "decode") || name_has_token(program_name, "generate");
    return (struct program_phase){decodes ? SERVING_DECODE : SERVING_UNKNOWN, NULL};
}

static bool program_suggests_serving(const char *name)
{
    return strstr(name, "prefill") || text_starts(name, "jit__generate_jit");
}

bool event_suggests_serving(const char *name, enum kind kind, const char *module)
{
    if (kind == KIND_MODULE)
        return program_suggests_serving(name);
    if (kind == KIND_OP || kind == KIND_KERNEL)
        return program_suggests_serving(module);
    bool is_range = kind == KIND_SPAN || kind == KIND_ANNOTATION || kind == KIND_STEP || kind == KIND_OPERATOR;
    if (!is_range || !*name || !strchr("es[pP", *name))
        return false;
    return iteration_name_parse(name).span != ITERATION_SPAN_NONE;
}

bool op_is_paged_attention(const char *name)
{
    name += *name == '%';
    if (text_starts(name, "RPA"))
        return !isalpha((unsigned char)name[3 + (name[3] && strchr("dpm", name[3]))]);
    return text_starts(name, "ragged_paged_attention") || text_starts(name, "jit_ragged_paged_attention");
}

enum serving_phase paged_attention_phase(const char *name)
{
    name += *name == '%';
    return text_starts(name, "RPAd")   ? SERVING_DECODE
           : text_starts(name, "RPAp") ? SERVING_PREFILL
           : text_starts(name, "RPAm") ? SERVING_MIXED
                                       : SERVING_UNKNOWN;
}

/* SGLang writes "ID-TP-3-DP-1", and vLLM "dp1_pp0_tp3_". */
int64_t file_replica_number(const char *file_name)
{
    const char *at = strstr(file_name, "-DP-");
    at = at ? at : file_name;
    double number;
    return (take_text(&at, "-DP-") || take_text(&at, "dp")) && take_count(&at, &number) ? (int64_t)number : -1;
}
