#include "tuner/space/value.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

value value_from_number(double number) {
    bool whole = number == floor(number) && fabs(number) <= 0x1p53;
    return whole ? value_int((int64_t)number) : value_real(number);
}

value value_from_text(const char *typed) {
    if (!*typed || typed[strspn(typed, "0123456789+-.eE")])
        return value_string(typed);
    char *end;
    errno = 0;
    long long integer = strtoll(typed, &end, 10);
    if (!*end && !errno)
        return value_int(integer);
    double number = strtod(typed, &end);
    return !*end && isfinite(number) ? value_from_number(number) : value_string(typed);
}

double value_number(value v) {
    return v.kind == VALUE_INT ? (double)v.integer : v.kind == VALUE_REAL ? v.real : NAN;
}

bool value_truth(value v) {
    if (v.kind == VALUE_INT)
        return v.integer != 0;
    return v.kind == VALUE_REAL ? v.real != 0 : v.kind == VALUE_STRING ? *v.string : v.count > 0;
}

bool value_equal(value a, value b) {
    if (a.kind != b.kind)
        return value_number(a) == value_number(b);
    if (a.kind == VALUE_STRING)
        return strcmp(a.string, b.string) == 0;
    if (a.kind != VALUE_LIST)
        return a.kind == VALUE_INT ? a.integer == b.integer : a.real == b.real;
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (!value_equal(a.items[i], b.items[i]))
            return false;
    return a.count == b.count;
}

const char *value_text(value v, short_text *storage) {
    if (v.kind == VALUE_STRING)
        return v.string;
    if (v.kind == VALUE_INT)
        snprintf(storage->string, sizeof storage->string, "%lld", (long long)v.integer);
    else
        *storage = number_text(value_number(v));
    return storage->string;
}

void value_write_json(text *out, value v) {
    short_text digits;
    if (v.kind == VALUE_STRING)
        text_json_string(out, v.string);
    else
        text_add(out, value_text(v, &digits));
}
