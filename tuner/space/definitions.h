/* The places where a source gives a name its value. This reads declarations by their look, as a
 * person skimming would; it is no parser. */
#pragma once

#include "tuner/space/code_text.h"

typedef enum definition_kind {
    DEFINITION_MACRO,    /* #define N 4 */
    DEFINITION_CONSTANT, /* const, constexpr, or OpenCL's constant */
    DEFINITION_ENUM,
    DEFINITION_TYPE, /* typedef or using */
    /* These have no value that could be replaced. */
    DEFINITION_FUNCTION_MACRO,
    DEFINITION_COUNTED_ENUM, /* with no = of its own */
    DEFINITION_VARIABLE      /* also an array, or a function's parameter */
} definition_kind;

/* Whether the compiler sees it, for all that can be told from the #ifs around it. */
typedef enum presence { PRESENCE_NEVER, PRESENCE_PERHAPS, PRESENCE_ALWAYS } presence;

/* The line counts from 1. The column counts bytes from 0, after any byte order mark. */
typedef struct code_place {
    size_t offset; /* in the flattened text */
    size_t line, column;
} code_place;

typedef struct definition {
    const char *name, *value; /* the value as written; "" for none */
    definition_kind kind;
    presence presence;
    bool is_fallback; /* an #if around it tests the name itself, as in #ifndef N */
    bool is_nested;   /* in a function or a struct */
    bool is_repeat;   /* an earlier one has the same place, in a header that is included twice */
    bool is_replaced; /* set by overrides.h */
    const char *file; /* from the space's folder */
    code_place at, value_start, value_end; /* `at` is the name's */
} definition;

static inline bool definition_has_value(const definition *d) {
    return d->kind < DEFINITION_FUNCTION_MACRO;
}

/* `code` is a kernel_source's text. Both lists are names between spaces: the ones to look for
 * (NULL: all), and the macros that are defined before the source. Results are in the order of the
 * text, and live in `memory`. */
bool definitions_find(arena *memory, const char *code, const char *wanted, const char *predefined,
                      definition **out, size_t *count, kerf_error *err);
/* Where its value is in the file's bytes, as they are on disk. False if it is not there. */
bool definition_find_bytes(const definition *d, const char *file_bytes, size_t *start, size_t *end);
