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
