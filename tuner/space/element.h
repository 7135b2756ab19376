/* The types of buffer elements and of numeric arguments. */
#pragma once

#include "base/model.h"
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
    TYPE_BF16,
    TYPE_F8E4M3,
    TYPE_F8E5M2,
    TYPE_BOOL,
    TYPE_C64,
    TYPE_C128,
    TYPE_COUNT
} element_type;
extern const char *const TYPE_NAMES[TYPE_COUNT];

enum { MAX_ELEMENT_BYTES = 16 };

/* Complex types are too. */
static inline bool type_is_float(element_type type) {
    return type >= TYPE_F16 && type != TYPE_BOOL;
}

/* What a complex element is two of. Any other type is its own. */
static inline element_type type_component(element_type type) {
    if (type == TYPE_C64)
        return TYPE_F32;
    return type == TYPE_C128 ? TYPE_F64 : type;
}

static inline size_t type_bytes(element_type type) {
    static const unsigned char bytes[TYPE_COUNT] = {1, 2, 4, 8, 1, 2, 4, 8, 2,
                                                    4, 8, 2, 1, 1, 1, 8, 16};
    return bytes[type];
}

/* The relative error that a right kernel may show, where the space gives none. */
double type_usual_tolerance(element_type type);
/* From kerf's name or a C name, such as "unsigned char" or "__half". */
bool type_from_name(const char *name, element_type *out);
/* Its name in that back end's language. */
const char *type_source_name(element_type type, backend_id backend);

/* Fails if an integer type cannot hold `number` exactly. */
bool element_check(element_type type, value number, kerf_error *err);
/* Stores a number as a C cast would, so a complex element gets it as its real part. `at` need not
 * be aligned. */
void element_store(element_type type, void *at, value number);
/* Of a complex element, the real part. */
double element_load(element_type type, const void *at);
