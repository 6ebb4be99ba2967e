#include "processing/semantics/cost/cost.h"

#include "processing/semantics/collective.h"
#include "processing/semantics/data_type.h"
#include "processing/semantics/name_match.h"

struct cost cost_unknown(const char *why)
{
    return cost_of(COST_UNKNOWN, NAN, NAN, "", why);
}

struct cost cost_of(enum cost_source source, double flops, double bytes, const char *data_type, const char *basis)
{
    flops = plausible_count(flops);
    bytes = plausible_count(bytes);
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
    cost->level_bytes[LEVEL_MAIN] = cost->level_bytes[LEVEL_HOST] = plausible_count(bytes);
}

double collective_link_bytes(const char *name, double in_bytes, double out_bytes, double members)
{
    /* The buffers of a ragged all-to-all give only an upper limit on what is sent. */
    if (strstr(name, "ragged"))
        return NAN;
    return plausible_count(collective_sent_bytes(collective_type_from_name(name), in_bytes, out_bytes, members));
}

bool copy_crosses_host(const char *name)
{
    return name_has_any_case(name, NAME_LIST("HtoD", "DtoH", "H2D", "D2H", "HostToDevice", "DeviceToHost"));
}

struct cost copy_cost(struct event_texts copy)
{
    double size = copy.kind == KIND_COPY ? fact_to_count(copy.facts[FACT_COPY_BYTES]) : NAN;
    bool crosses_host = copy_crosses_host(copy.name), is_peer = name_has_any_case(copy.name, NAME_LIST("PtoP", "P2P"));
    bool is_local = !crosses_host && !is_peer && !name_has_any_case(copy.name, NAME_LIST("set", "fill"));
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
    bool rounds = data_type_from_hlo(str_of(data_type)) == DATA_TYPE_F32 && kernel_rounds_to_tf32(kernel_name);
    return rounds ? data_type_name(DATA_TYPE_TF32) : data_type;
}

double causal_pairs(double queries, double keys, bool aligns_last)
{
    double side = fmin(queries, keys);
    return side * (side + 1) / 2 + side * ((aligns_last ? keys : queries) - side);
}

const char *cost_source_name(enum cost_source source)
{
    static const char *const names[] = {NULL, "file", "hlo", "shapes"};
    return names[source];
}
