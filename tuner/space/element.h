/* The types of buffer elements and of numeric arguments. */
#pragma once

#include "tuner/space/value.h"

/* Fingerprints hold these numbers. */
typedef enum element_type {
    TYPE_I8,
    TYPE_I16,
    TYPE_I32,
    TYPE_I64,
    TYPE_U8,
    TYPE_U16,
    TYPE_U32,
    TYPE_U64,
    TYPE_F16,
    TYPE_F32,
    TYPE_F64,
    TYPE_COUNT
} element_type;
extern const char *const TYPE_NAMES[TYPE_COUNT];

static inline bool type_is_float(element_type type) {
    return type >= TYPE_F16;
}

static inline size_t type_bytes(element_type type) {
    switch (type) {
    case TYPE_I8:
    case TYPE_U8:
        return 1;
    case TYPE_I16:
    case TYPE_U16:
    case TYPE_F16:
        return 2;
    case TYPE_I32:
    case TYPE_U32:
    case TYPE_F32:
        return 4;
    default:
        return 8;
    }
}

/* Fails if an integer type cannot hold `number` exactly. */
bool element_check(element_type type, value number, kerf_error *err);
/* Stores a number, as a C cast would. `at` need not be aligned. */
void element_store(element_type type, void *at, value number);
double element_load(element_type type, const void *at);
