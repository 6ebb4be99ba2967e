#include "processing/semantics/device/kernel_details.h"

#include <math.h>
#include <stdlib.h>

#include "processing/semantics/name_match.h"

/* Returns the value after `key` in a text such as "regs:16 grid:1,1,1", or "". */
static const char *find_detail(struct pool *pool, const char *const *facts, const char *key)
{
    const char *details = facts[FACT_KERNEL_DETAILS], *at = strstr(details, key);
    if (!at || (at > details && at[-1] != ' ' && at[-1] != '\n'))
        return "";
    at += strlen(key);
    return text_copy(pool, (struct str){at, strcspn(at, " \n")});
}

static const char *find_dimensions(struct pool *pool, const char *const *facts, enum fact fact, const char *key)
{
    const char *list = facts[fact];
    return list[0] == '[' ? text_copy(pool, (struct str){list + 1, strcspn(list + 1, "]")})
                          : find_detail(pool, facts, key);
}

/* Adds the number that a text begins with, if any, to a sum that is NaN until then. */
static double add_number(double sum, const char *text)
{
    return is_digit(text[0]) ? (isnan(sum) ? 0 : sum) + strtod(text, NULL) : sum;
}

/* Returns the product of a list such as "8, 4, 1", or NaN if the text holds no number. */
static double multiply_dimensions(const char *list)
{
    double product = NAN;
    while (*(list += strcspn(list, "0123456789"))) {
        char *end;
        product = (isnan(product) ? 1 : product) * (double)strtoull(list, &end, 10);
        list = end;
    }
    return product;
}

struct launch_config launch_config_from_facts(struct pool *pool, const char *const *facts)
{
    enum { MAX_REGISTERS = 1024, MAX_SHARED_BYTES = 16 << 20 };
    static const char *const shared_keys[] = {"shm:", "static_shared:", "dynamic_shared:", "group_mem:"};
    struct launch_config config = {
        .grid = find_dimensions(pool, facts, FACT_GRID, "grid:"),
        .block = find_dimensions(pool, facts, FACT_BLOCK, "block:"),
        .registers = add_number(add_number(NAN, facts[FACT_REGISTERS]), find_detail(pool, facts, "regs:")),
        .shared_bytes = add_number(NAN, facts[FACT_SHARED_BYTES])};
    config.grid_blocks = multiply_dimensions(config.grid);
    config.block_threads = multiply_dimensions(config.block);
    for (size_t i = 0; i < COUNT_OF(shared_keys); i++)
        config.shared_bytes = add_number(config.shared_bytes, find_detail(pool, facts, shared_keys[i]));
    /* Some collectors leave these two uninitialised. */
    if (config.registers > MAX_REGISTERS || config.shared_bytes > MAX_SHARED_BYTES)
        config.registers = config.shared_bytes = NAN;
    /* Collectors write 0 when they could not work the occupancy out. A kernel that ran never has an occupancy of 0. */
    double percent =
        add_number(NAN, *facts[FACT_OCCUPANCY] ? facts[FACT_OCCUPANCY] : find_detail(pool, facts, "occ_pct:"));
    config.occupancy = percent > 0 && percent <= 100 ? percent / 100 : NAN;
    return config;
}

const char *kernel_name_without_return_type(const char *name)
{
    return name + (text_starts(name, "void ") ? strlen("void ") : 0);
}

struct str kernel_function_name(const char *name)
{
    name = kernel_name_without_return_type(name);
    size_t size = function_name_size(name);
    return size ? (struct str){name, size} : str_of(name);
}
