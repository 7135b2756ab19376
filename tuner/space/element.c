#include "tuner/space/element.h"

#include <math.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers are cut to their first bytes");

const char *const TYPE_NAMES[TYPE_COUNT] = {"i8",  "i16", "i32", "i64", "u8", "u16",
                                            "u32", "u64", "f16", "f32", "f64"};

static uint16_t half_from(double number) {
    unsigned sign = signbit(number) ? 0x8000 : 0;
    double size = fabs(number);
    if (!(size < 65520))
        return (uint16_t)(sign | (isnan(size) ? 0x7E00 : 0x7C00));
    int exponent = size < 0x1p-14 ? -14 : ilogb(size);
    /* The leading one of a normal number lands in the exponent field, and so does a carry. */
    return (uint16_t)(sign |
                      (((exponent + 14) << 10) + (int)nearbyint(ldexp(size, 10 - exponent))));
}

static double half_to(uint16_t bits) {
    int exponent = (bits >> 10) & 31, fraction = bits & 1023;
    double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                  : exponent == 0 ? ldexp(fraction, -24)
                                  : ldexp(fraction + 1024, exponent - 25);
    return bits & 0x8000 ? -size : size;
}

bool element_check(element_type type, value number, kerf_error *err) {
    if (type_is_float(type))
        return true;
    if (number.kind == VALUE_REAL)
        number = value_from_number(number.real);
    bool is_signed = type <= TYPE_I64;
    int64_t most =
        type_bytes(type) == 8 ? INT64_MAX : (INT64_C(1) << (8 * type_bytes(type) - is_signed)) - 1;
    if (number.kind == VALUE_INT && number.integer <= most &&
        number.integer >= (is_signed ? -most - 1 : 0))
        return true;
    short_text digits;
    return fail_input(err, "%s cannot hold %s", TYPE_NAMES[type], value_text(number, &digits));
}

void element_store(element_type type, void *at, value number) {
    double real = number.kind == VALUE_INT ? (double)number.integer : number.real;
    if (type == TYPE_F32) {
        memcpy(at, &(float){(float)real}, 4);
    } else if (type == TYPE_F64) {
        memcpy(at, &real, 8);
    } else if (type == TYPE_F16) {
        memcpy(at, &(uint16_t){half_from(real)}, 2);
    } else {
        int64_t integer = number.kind == VALUE_INT ? number.integer
                          : fabs(real) < 0x1p63    ? (int64_t)real
                                                   : 0;
        memcpy(at, &integer, type_bytes(type));
    }
}

double element_load(element_type type, const void *at) {
    union {
        uint64_t bits;
        float single;
        double real;
    } element = {0};
    memcpy(&element, at, type_bytes(type));
    if (type_is_float(type))
        return type == TYPE_F32   ? element.single
               : type == TYPE_F64 ? element.real
                                  : half_to((uint16_t)element.bits);
    uint64_t sign = UINT64_C(1) << (8 * type_bytes(type) - 1);
    return type <= TYPE_I64 ? (double)(int64_t)((element.bits ^ sign) - sign)
                            : (double)element.bits;
}
