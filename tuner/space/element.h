/* The types of buffer elements and of numeric arguments. */
#pragma once

#include "tuner/space/value.h"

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
    return type_is_float(type) ? (size_t)2 << (type - TYPE_F16) : (size_t)1 << (type % 4);
}

/* Fails if an integer type cannot hold `number` exactly. */
bool element_check(element_type type, value number, kerf_error *err);
/* Stores a number, as a C cast would. `at` need not be aligned. */
void element_store(element_type type, void *at, value number);
double element_load(element_type type, const void *at);
