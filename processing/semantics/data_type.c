#include "processing/semantics/data_type.h"

#include <math.h>
#include <strings.h>

enum number_class { NOT_REAL, FLOAT, SIGNED, UNSIGNED };

/* Spellings are separated by commas, and one that ends in '*' is a prefix. A number is 0 where the vendor has none. */
// clang-format off
static const struct data_type_info {
    const char *name;
    int bits;
    enum number_class number_class;
    enum ceiling_kind ceiling;
    int xla_number, tensorflow_number;
    const char *kineto_spellings, *other_spellings; /* the others are NumPy's, PyTorch's and those of benchmarks */
} types[DATA_TYPE_COUNT] = {
    [DATA_TYPE_UNKNOWN]       = {"",                0, NOT_REAL, CEILING_NONE,  0,  0, "", ""},
    [DATA_TYPE_BF16]          = {"bf16",           16, FLOAT,    CEILING_BF16, 16, 14, "BFloat16", ""},
    [DATA_TYPE_F16]           = {"f16",            16, FLOAT,    CEILING_FP16, 10, 19, "Half", "fp16,float16"},
    [DATA_TYPE_F32]           = {"f32",            32, FLOAT,    CEILING_FP32, 11,  1, "float", "fp32,float32"},
    [DATA_TYPE_F64]           = {"f64",            64, FLOAT,    CEILING_FP64, 12,  2, "double", "fp64,float64"},
    [DATA_TYPE_TF32]          = {"tf32",           32, FLOAT,    CEILING_TF32,  0,  0, "", "tensorfloat32"},
    [DATA_TYPE_PRED]          = {"pred",            8, UNSIGNED, CEILING_NONE,  1, 10, "bool", ""},
    [DATA_TYPE_S32]           = {"s32",            32, SIGNED,   CEILING_NONE,  4,  3, "int", "int32"},
    [DATA_TYPE_S64]           = {"s64",            64, SIGNED,   CEILING_NONE,  5,  9,
                                 "long int,long,long long,__int64", "int64"},
    [DATA_TYPE_S16]           = {"s16",            16, SIGNED,   CEILING_NONE,  3,  5, "short int,short", "int16"},
    [DATA_TYPE_S8]            = {"s8",              8, SIGNED,   CEILING_INT8,  2,  6, "signed char,char", "int8"},
    [DATA_TYPE_S4]            = {"s4",              4, SIGNED,   CEILING_INT4, 21,  0, "", "int4"},
    [DATA_TYPE_S2]            = {"s2",              2, SIGNED,   CEILING_NONE, 26,  0, "", ""},
    [DATA_TYPE_S1]            = {"s1",              1, SIGNED,   CEILING_NONE, 30,  0, "", ""},
    [DATA_TYPE_U32]           = {"u32",            32, UNSIGNED, CEILING_NONE,  8, 22, "unsigned int", "uint32"},
    [DATA_TYPE_U64]           = {"u64",            64, UNSIGNED, CEILING_NONE,  9, 23, "long unsigned int", "uint64"},
    [DATA_TYPE_U16]           = {"u16",            16, UNSIGNED, CEILING_NONE,  7, 17, "short unsigned int", "uint16"},
    [DATA_TYPE_U8]            = {"u8",              8, UNSIGNED, CEILING_INT8,  6,  4, "unsigned char,Byte", "uint8"},
    [DATA_TYPE_U4]            = {"u4",              4, UNSIGNED, CEILING_INT4, 22,  0, "", "uint4"},
    [DATA_TYPE_U2]            = {"u2",              2, UNSIGNED, CEILING_NONE, 27,  0, "", ""},
    [DATA_TYPE_U1]            = {"u1",              1, UNSIGNED, CEILING_NONE, 31,  0, "", ""},
    [DATA_TYPE_C64]           = {"c64",            64, NOT_REAL, CEILING_NONE, 15,  8, "complex<float>", ""},
    [DATA_TYPE_C128]          = {"c128",          128, NOT_REAL, CEILING_NONE, 18, 18, "complex<double>", ""},
    [DATA_TYPE_F8]            = {"f8",              8, FLOAT,    CEILING_FP8,   0,  0, "Float8*", "f8*,fp8*,mxfp8*"},
    [DATA_TYPE_F8E5M2]        = {"f8e5m2",          8, FLOAT,    CEILING_FP8,  19,  0, "", ""},
    [DATA_TYPE_F8E5M2FNUZ]    = {"f8e5m2fnuz",      8, FLOAT,    CEILING_FP8,  24,  0, "", ""},
    [DATA_TYPE_F8E4M3]        = {"f8e4m3",          8, FLOAT,    CEILING_FP8,  28,  0, "", ""},
    [DATA_TYPE_F8E4M3FN]      = {"f8e4m3fn",        8, FLOAT,    CEILING_FP8,  20,  0, "", ""},
    [DATA_TYPE_F8E4M3FNUZ]    = {"f8e4m3fnuz",      8, FLOAT,    CEILING_FP8,  25,  0, "", ""},
    [DATA_TYPE_F8E4M3B11FNUZ] = {"f8e4m3b11fnuz",   8, FLOAT,    CEILING_FP8,  23,  0, "", ""},
    [DATA_TYPE_F8E3M4]        = {"f8e3m4",          8, FLOAT,    CEILING_FP8,  29,  0, "", ""},
    [DATA_TYPE_F8E8M0FNU]     = {"f8e8m0fnu",       8, FLOAT,    CEILING_FP8,  33,  0, "", ""},
    [DATA_TYPE_F6E3M2FN]      = {"f6e3m2fn",        6, FLOAT,    CEILING_NONE, 35,  0, "", ""},
    [DATA_TYPE_F6E2M3FN]      = {"f6e2m3fn",        6, FLOAT,    CEILING_NONE, 36,  0, "", ""},
    [DATA_TYPE_F4]            = {"f4",              4, FLOAT,    CEILING_FP4,   0,  0,
                                 "Float4*", "f4*,fp4*,mxfp4*,nvfp4*"},
    [DATA_TYPE_F4E2M1FN]      = {"f4e2m1fn",        4, FLOAT,    CEILING_FP4,  32,  0, "", ""},
    [DATA_TYPE_STRING]        = {"string",          0, NOT_REAL, CEILING_NONE,  0,  7, "", ""},
    [DATA_TYPE_TUPLE]         = {"tuple",           0, NOT_REAL, CEILING_NONE, 13,  0, "", ""},
    [DATA_TYPE_TOKEN]         = {"token",           0, NOT_REAL, CEILING_NONE, 17,  0, "", ""},
    [DATA_TYPE_OPAQUE]        = {"opaque",          0, NOT_REAL, CEILING_NONE, 14,  0, "", ""},
    [DATA_TYPE_BUFFER]        = {"buffer",          0, NOT_REAL, CEILING_NONE, 34,  0, "", ""},
};
// clang-format on

/* A type, and the substrings that give the type away in a longer text. */
struct data_type_clues {
    enum data_type type;
    const char *parts[8];
};

const char *data_type_name(enum data_type type)
{
    return types[type].name;
}

int data_type_bits(enum data_type type)
{
    return types[type].bits;
}

double data_type_bytes(enum data_type type)
{
    return types[type].bits ? types[type].bits / 8.0 : NAN;
}

bool data_type_is_float(enum data_type type)
{
    return types[type].number_class == FLOAT;
}

bool data_type_is_signed_integer(enum data_type type)
{
    return types[type].number_class == SIGNED;
}

bool data_type_is_unsigned_integer(enum data_type type)
{
    return types[type].number_class == UNSIGNED;
}

enum ceiling_kind data_type_ceiling(enum data_type type)
{
    return types[type].ceiling;
}

static bool is_among(struct str name, const char *spellings, int (*compare)(const char *, const char *, size_t))
{
    for (const char *at = spellings; *at;) {
        size_t size = strcspn(at, ",");
        bool is_prefix = at[size - 1] == '*';
        if ((is_prefix ? name.size >= size - 1 : name.size == size) && compare(at, name.data, size - is_prefix) == 0)
            return true;
        at += size + (at[size] == ',');
    }
    return false;
}

enum data_type data_type_from_hlo(struct str name)
{
    for (enum data_type type = 0; type < DATA_TYPE_COUNT; type++)
        if (str_is(name, types[type].name))
            return type;
    return DATA_TYPE_UNKNOWN;
}

enum data_type data_type_from_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if (*at == '.' || *at == ':')
            name = at + 1;
    /* HLO's names go first, so that "f8e5m2" is not taken for a match of the prefix "f8". */
    for (enum data_type type = 0; type < DATA_TYPE_COUNT; type++)
        if (strcasecmp(name, types[type].name) == 0)
            return type;
    for (enum data_type type = 0; type < DATA_TYPE_COUNT; type++)
        if (is_among(str_of(name), types[type].kineto_spellings, strncasecmp) ||
            is_among(str_of(name), types[type].other_spellings, strncasecmp))
            return type;
    return DATA_TYPE_UNKNOWN;
}

enum data_type data_type_from_kineto(struct str name)
{
    const size_t prefix_size = strlen("c10::");
    if (name.size > prefix_size && memcmp(name.data, "c10::", prefix_size) == 0)
        name = (struct str){name.data + prefix_size, name.size - prefix_size};
    for (enum data_type type = 0; name.size && type < DATA_TYPE_COUNT; type++)
        if (is_among(name, types[type].kineto_spellings, strncmp))
            return type;
    return DATA_TYPE_UNKNOWN;
}

static enum data_type first_with_clue(const char *text, const struct data_type_clues *clues, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_has_one_of(text, clues[i].parts))
            return clues[i].type;
    return DATA_TYPE_UNKNOWN;
}

enum data_type data_type_from_kineto_list(const char *list)
{
    static const struct data_type_clues clues[] = {
        {DATA_TYPE_F4, {"Float4"}}, {DATA_TYPE_F8, {"Float8"}},     {DATA_TYPE_BF16, {"BFloat16"}},
        {DATA_TYPE_F16, {"Half"}},  {DATA_TYPE_F32, {"\"float\""}}, {DATA_TYPE_F64, {"\"double\""}},
        {DATA_TYPE_S64, {"long"}},  {DATA_TYPE_S32, {"\"int\""}},   {DATA_TYPE_PRED, {"\"bool\""}},
    };
    return first_with_clue(list, clues, COUNT_OF(clues));
}

enum data_type data_type_from_xla_number(int64_t number)
{
    for (enum data_type type = 0; type < DATA_TYPE_COUNT; type++)
        if (types[type].xla_number == number)
            return type;
    return DATA_TYPE_UNKNOWN;
}

enum data_type data_type_from_tensorflow_number(int64_t number)
{
    for (enum data_type type = 0; type < DATA_TYPE_COUNT; type++)
        if (types[type].tensorflow_number == number)
            return type;
    return DATA_TYPE_UNKNOWN;
}

enum data_type data_type_from_kernel_name(const char *kernel_name)
{
    /* The narrowest type comes first, because a kernel that computes in a narrow type often names a wider one for its
     * accumulators. */
    static const struct data_type_clues clues[] = {
        {DATA_TYPE_F4, {"e2m1", "E2M1", "fp4", "Float4"}},
        {DATA_TYPE_F8, {"e4m3", "e5m2", "fp8", "Float8"}},
        {DATA_TYPE_BF16, {"bf16", "BFloat16", "bfloat16", "_BBS_"}},
        {DATA_TYPE_F16, {"f16", "fp16", "Half", "half", "h884", "h1688", "_HHS_"}},
        {DATA_TYPE_TF32, {"tf32"}},
        {DATA_TYPE_F32, {"f32", "fp32", "float", "sgemm", "scudnn"}},
        {DATA_TYPE_F64, {"f64", "double", "dgemm"}},
    };
    return first_with_clue(kernel_name, clues, COUNT_OF(clues));
}

enum data_type data_type_from_kernel_template(const char *kernel_name)
{
    static const char *const common[] = {"BFloat16", "Half", "float", "double", "long int"};
    const char *first = NULL, *spelling = "";
    for (size_t i = 0; i < COUNT_OF(common); i++) {
        const char *at = strstr(kernel_name, common[i]);
        if (at && (!first || at < first)) {
            first = at;
            spelling = common[i];
        }
    }
    return data_type_from_kineto(str_of(spelling));
}

bool kernel_rounds_to_tf32(const char *kernel_name)
{
    static const char *const parts[] = {"tf32", "tfloat32", "xf32", "tensorop_s1688", "_S_MX_", NULL};
    return text_has_one_of(kernel_name, parts);
}
