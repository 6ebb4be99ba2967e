#include "processing/derive/cost/cost.h"

#include <stdlib.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Far beyond any op, and low enough that no sum or rate overflows. */
#define MAX_FIGURE 1e30

static double plausible(double figure)
{
    return figure >= 0 && figure <= MAX_FIGURE ? figure : NAN;
}

struct cost cost_unknown(const char *why)
{
    return cost_of(COST_UNKNOWN, NAN, NAN, "", why);
}

struct cost cost_of(enum cost_source source, double flops, double bytes, const char *data_type, const char *basis)
{
    flops = plausible(flops);
    bytes = plausible(bytes);
    double none = isnan(bytes) ? NAN : 0;
    return (struct cost){.flops = flops,
                         .matrix_flops = isnan(flops) ? NAN : 0,
                         .bytes = bytes,
                         .level_bytes = {bytes, none, none, none},
                         .link_bytes = none,
                         .data_type = data_type,
                         .basis = basis,
                         .flops_source = isnan(flops) ? COST_UNKNOWN : source,
                         .bytes_source = isnan(bytes) ? COST_UNKNOWN : source};
}

void cost_cross_host(struct cost *cost, double bytes)
{
    cost->crosses_host = true;
    cost->level_bytes[LEVEL_MAIN] = cost->level_bytes[LEVEL_HOST] = plausible(bytes);
}

static bool names_any(const char *name, const char *const *parts)
{
    for (; *parts; parts++)
        if (strcasestr(name, *parts))
            return true;
    return false;
}

/* The least that any algorithm sends, which is what a ring sends. */
double collective_link_bytes(const char *name, double in_bytes, double out_bytes, double members)
{
    double others = members >= 1 ? (members - 1) / members : NAN;
    if (names_any(name, LIST("reduce-scatter", "reduce_scatter")))
        return plausible(others * in_bytes);
    if (names_any(name, LIST("all-reduce", "allreduce", "all_reduce")))
        return plausible(2 * others * in_bytes);
    if (names_any(name, LIST("all-gather", "allgather", "all_gather")))
        return plausible(others * out_bytes);
    if (names_any(name, LIST("all-to-all", "all_to_all", "alltoall")) && !strstr(name, "ragged"))
        return plausible(others * in_bytes);
    if (names_any(name, LIST("permute", "broadcast", "send", "recv")) || text_is(name, "reduce"))
        return members == 1 ? 0 : plausible(fmax(in_bytes, out_bytes));
    return NAN;
}

bool copy_crosses_host(const char *name)
{
    return names_any(name, LIST("HtoD", "DtoH", "H2D", "D2H", "HostToDevice", "DeviceToHost"));
}

struct cost copy_cost(const struct label *copy)
{
    double size = copy->kind == KIND_COPY ? fact_number(copy, FACT_COPY_BYTES) : NAN;
    bool crosses_host = copy_crosses_host(copy->name), is_peer = names_any(copy->name, LIST("PtoP", "P2P"));
    bool is_local = !crosses_host && !is_peer && !names_any(copy->name, LIST("set", "fill"));
    struct cost cost = cost_of(COST_FROM_FILE, isnan(size) ? NAN : 0, is_local ? 2 * size : size, "",
                               isnan(size) ? "The file does not give the size of this copy."
                               : is_local  ? "A copy of the size that the file states, read and written"
                                           : "A copy of the size that the file states");
    if (crosses_host)
        cost_cross_host(&cost, size);
    cost.link_bytes = is_peer ? size : cost.link_bytes;
    return cost;
}

const char *product_data_type(const char *data_type, const char *kernel_name)
{
    bool rounds = text_has_one_of(kernel_name, LIST("tf32", "tfloat32", "xf32", "tensorop_s1688", "_S_MX_"));
    return rounds && text_is(data_type, "f32") ? "tf32" : data_type;
}

bool is_one_of_words(const char *word, const char *words)
{
    size_t size = strlen(word);
    for (const char *at = words; size && (at = strstr(at + 1, word));)
        if (at[-1] == ' ' && at[size] == ' ')
            return !strchr(word, ' ');
    return false;
}

double causal_pairs(double queries, double keys, bool aligns_last)
{
    double side = fmin(queries, keys);
    return side * (side + 1) / 2 + side * ((aligns_last ? keys : queries) - side);
}

double fact_number(const struct label *label, enum fact fact)
{
    char *end;
    double number = strtod(label->facts[fact], &end);
    return end > label->facts[fact] ? plausible(number) : NAN;
}

const char *cost_source_name(enum cost_source source)
{
    static const char *const names[] = {NULL, "file", "hlo", "shapes"};
    return names[source];
}
