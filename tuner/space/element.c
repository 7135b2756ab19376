#include "tuner/space/element.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers are cut to their first bytes");

const char *const TYPE_NAMES[TYPE_COUNT] = {"i8",     "i16",    "i32",  "i64", "u8",  "u16",
                                            "u32",    "u64",    "f16",  "f32", "f64", "bf16",
                                            "f8e4m3", "f8e5m2", "bool", "c64", "c128"};

static const struct {
    const char *in_source[BACKEND_COUNT];
    const char *also; /* other C names, each between bars */
    double tolerance;
} TYPES[TYPE_COUNT] = {
    [TYPE_I8] = {{"signed char", "char"}, "|int8_t|", 0},
    [TYPE_I16] = {{"short", "short"}, "|int16_t|short int|", 0},
    [TYPE_I32] = {{"int", "int"}, "|int32_t|", 0},
    [TYPE_I64] = {{"long long", "long"}, "|int64_t|long int|long long int|ptrdiff_t|", 0},
    [TYPE_U8] = {{"unsigned char", "uchar"}, "|uint8_t|", 0},
    [TYPE_U16] = {{"unsigned short", "ushort"}, "|uint16_t|", 0},
    [TYPE_U32] = {{"unsigned int", "uint"}, "|uint32_t|unsigned|", 0},
    [TYPE_U64] = {{"unsigned long long", "ulong"}, "|uint64_t|unsigned long|size_t|", 0},
    [TYPE_F16] = {{"__half", "half"}, "|__nv_half|", 1e-2},
    [TYPE_F32] = {{"float", "float"}, "", 1e-4},
    [TYPE_F64] = {{"double", "double"}, "", 1e-10},
    /* About four steps of bf16, and one of the 8-bit types. OpenCL has only their bits. */
    [TYPE_BF16] = {{"__nv_bfloat16", "ushort"}, "|nv_bfloat16|bfloat16|", 3e-2},
    [TYPE_F8E4M3] = {{"__nv_fp8_e4m3", "uchar"}, "", 0.125},
    [TYPE_F8E5M2] = {{"__nv_fp8_e5m2", "uchar"}, "", 0.25},
    [TYPE_BOOL] = {{"bool", "uchar"}, "", 0},
    [TYPE_C64] = {{"float2", "float2"},
                  "|cuComplex|cuFloatComplex|cuda::std::complex<float>|thrust::complex<float>|",
                  1e-4},
    [TYPE_C128] = {{"double2", "double2"},
                   "|cuDoubleComplex|cuda::std::complex<double>|thrust::complex<double>|",
                   1e-10}};

double type_usual_tolerance(element_type type) {
    return TYPES[type].tolerance;
}

bool type_from_name(const char *name, element_type *out) {
    char barred[64];
    snprintf(barred, sizeof barred, "|%.60s|", name);
    for (element_type type = 0; type < TYPE_COUNT; type++)
        if (strcmp(name, TYPE_NAMES[type]) == 0 || strstr(TYPES[type].also, barred) ||
            name_index(name, TYPES[type].in_source, BACKEND_COUNT) >= 0) {
            *out = type;
            return true;
        }
    return false;
}

const char *type_source_name(element_type type, backend_id backend) {
    return TYPES[type].in_source[backend];
}

/* A float of one or two bytes. The magnitudes above `largest` are NaN, but for `infinity`. */
typedef struct small_float {
    int fraction_bits, bias;
    unsigned sign, largest, infinity, nan;
} small_float;

/* f8e4m3 has no infinity, so what overflows stays at its largest value. */
static const small_float SMALL_FLOATS[TYPE_COUNT] = {
    [TYPE_F16] = {10, 15, 0x8000, 0x7BFF, 0x7C00, 0x7E00},
    [TYPE_BF16] = {7, 127, 0x8000, 0x7F7F, 0x7F80, 0x7FC0},
    [TYPE_F8E4M3] = {3, 7, 0x80, 0x7E, 0x7E, 0x7F},
    [TYPE_F8E5M2] = {2, 15, 0x80, 0x7B, 0x7C, 0x7F}};

static unsigned small_float_from(const small_float *format, double number) {
    unsigned sign = signbit(number) ? format->sign : 0;
    double size = fabs(number);
    if (!isfinite(size))
        return sign | (isnan(size) ? format->nan : format->infinity);
    int least = 1 - format->bias, exponent = size < ldexp(1, least) ? least : ilogb(size);
    /* The leading one of a normal number lands in the exponent field, and so does a carry. */
    unsigned bits = ((unsigned)(exponent - least) << format->fraction_bits) +
                    (unsigned)nearbyint(ldexp(size, format->fraction_bits - exponent));
    return sign | (bits > format->largest ? format->infinity : bits);
}

static double small_float_to(const small_float *format, unsigned bits) {
    unsigned magnitude = bits & (format->sign - 1), one = 1u << format->fraction_bits;
    int exponent = (int)(magnitude / one), shift = format->bias + format->fraction_bits;
    double size;
    if (magnitude > format->largest)
        size = magnitude == format->infinity ? INFINITY : NAN;
    else if (exponent == 0)
        size = ldexp(magnitude, 1 - shift);
    else
        size = ldexp(one + magnitude % one, exponent - shift);
    return bits & format->sign ? -size : size;
}

static int64_t largest_integer(element_type type) {
    if (type == TYPE_BOOL)
        return 1;
    if (type_bytes(type) == 8)
        return INT64_MAX;
    return (INT64_C(1) << (8 * type_bytes(type) - (type <= TYPE_I64))) - 1;
}

bool element_check(element_type type, value number, kerf_error *err) {
    if (type_is_float(type))
        return true;
    if (number.kind == VALUE_REAL)
        number = value_from_number(number.real);
    int64_t most = largest_integer(type), least = type <= TYPE_I64 ? -most - 1 : 0;
    if (number.kind == VALUE_INT && number.integer <= most && number.integer >= least)
        return true;
    short_text digits;
    return fail_input(err, "%s cannot hold %s", TYPE_NAMES[type], value_text(number, &digits));
}

void element_store(element_type type, void *at, value number) {
    double real = number.kind == VALUE_INT ? (double)number.integer : number.real;
    int64_t bits = 0;
    if (type_component(type) == TYPE_F32) {
        memcpy(at, (float[2]){(float)real}, type_bytes(type));
        return;
    }
    if (type_component(type) == TYPE_F64) {
        memcpy(at, (double[2]){real}, type_bytes(type));
        return;
    }
    if (type_is_float(type))
        bits = small_float_from(&SMALL_FLOATS[type], real);
    else if (type == TYPE_BOOL)
        bits = real != 0;
    else if (number.kind == VALUE_INT)
        bits = number.integer;
    else if (fabs(real) < 0x1p63)
        bits = (int64_t)real;
    memcpy(at, &bits, type_bytes(type));
}

double element_load(element_type type, const void *at) {
    union {
        uint64_t bits;
        float single;
        double real;
    } element = {0};
    type = type_component(type);
    memcpy(&element, at, type_bytes(type));
    if (type == TYPE_F32)
        return element.single;
    if (type == TYPE_F64)
        return element.real;
    if (type_is_float(type))
        return small_float_to(&SMALL_FLOATS[type], (unsigned)element.bits);
    uint64_t sign = UINT64_C(1) << (8 * type_bytes(type) - 1);
    return type <= TYPE_I64 ? (double)(int64_t)((element.bits ^ sign) - sign)
                            : (double)element.bits;
}
