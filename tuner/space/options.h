/* Compiler options, sorted into those that kerf carries out itself and those that it passes on. */
#pragma once

#include "base/text.h"

/* Each has a newline after every item. */
typedef struct sorted_options {
    const char *defines; /* as #define lines: NVRTC would apply -D to its built-in header too */
    const char *folders; /* from -I, -isystem and their like */
    const char *headers; /* from -include and its like */
    const char *others;
} sorted_options;

/* `lines` has the space's options, of which one may hold several words, or a flag's value alone.
 * False when memory runs out. */
bool options_sort(arena *memory, const char *lines, sorted_options *out);
