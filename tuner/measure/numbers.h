/* Arrays of any element type as doubles, for loops over millions of elements. */
#pragma once

#include "tuner/space/element.h"

static inline double number_at(element_type type, const void *array, size_t index) {
    if (type == TYPE_F32)
        return ((const float *)array)[index];
    return element_load(type, (const char *)array + index * type_bytes(type));
}

static inline void number_set(element_type type, void *array, size_t index, double number) {
    if (type == TYPE_F32)
        ((float *)array)[index] = (float)number;
    else
        element_store(type, (char *)array + index * type_bytes(type), value_real(number));
}

/* The relative error that right kernels show in this type: the default `rel`. */
static inline double type_precision(element_type type) {
    switch (type) {
    case TYPE_F16:
        return 1e-2;
    case TYPE_F32:
        return 1e-4;
    case TYPE_F64:
        return 1e-10;
    default:
        return 0;
    }
}
