/* The C preprocessor, for a source whose own headers are written into it already. It also notes
 * which macros each #if tests, since those may be the source's parameters. */
#pragma once

#include "tuner/draft/syntax/macros.h"

/* A macro whose value an #if or #elif reads. */
typedef struct tested_macro {
    const char *name;
    bool is_defined, is_compared;
    double value;
    double compared; /* the N of `NAME == N` */
} tested_macro;

/* An #if with all its branches. */
typedef struct condition {
    const struct condition *outer;
    LIST_OF(tested_macro) tested;
    size_t position; /* of the first token that comes out after it */
} condition;

/* A macro under another's #ifndef, which therefore goes when that one is given a value. */
typedef struct companion {
    const macro_definition *macro;
    const char *guard;
} companion;

typedef struct preprocessed {
    span tokens; /* `#pragma unroll N` has become the statement `__unroll__(N);` */
    map *macros;
    LIST_OF(const condition *) conditions;
    LIST_OF(companion) companions;
    string_list missing_headers; /* included, and neither the user's nor written in */
    /* A switch is an undefined name that an #ifdef tests. */
    map *switches;                 /* by the macros that they would define */
    string_list demanded_switches; /* without which there is an #error */
} preprocessed;

preprocessed preprocess(workspace *w, const char *code);
