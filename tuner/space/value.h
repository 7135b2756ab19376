/* What expressions compute with. Booleans are the integers 0 and 1. */
#pragma once

#include "base/text.h"

typedef enum value_kind { VALUE_UNSET, VALUE_INT, VALUE_REAL, VALUE_STRING, VALUE_LIST } value_kind;

typedef struct value {
    value_kind kind;
    uint32_t count; /* of a list's items */
    union {
        int64_t integer;
        double real;
        const char *string;
        const struct value *items;
    };
} value;

static inline value value_int(int64_t integer) {
    return (value){.kind = VALUE_INT, .integer = integer};
}

static inline value value_real(double real) {
    return (value){.kind = VALUE_REAL, .real = real};
}

static inline value value_string(const char *string) {
    return (value){.kind = VALUE_STRING, .string = string};
}

static inline bool value_is_number(value v) {
    return v.kind == VALUE_INT || v.kind == VALUE_REAL;
}

/* An integer if `number` is whole, as JSON makes no difference. */
value value_from_number(double number);
/* A number if all of `typed` is a decimal one, else the string itself, not copied. */
value value_from_text(const char *typed);
/* NaN unless it is a number. */
double value_number(value v);
bool value_truth(value v);
bool value_equal(value a, value b);
/* A number or string as it reaches the source. `storage` holds a number's digits. */
const char *value_text(value v, short_text *storage);
void value_write_json(text *out, value v);
