/* The preprocessor's macros, and their expansion. */
#pragma once

#include "tuner/draft/syntax/tokens.h"

typedef struct macro_definition {
    const char *name;
    span body;
    string_list parameters;
    const struct condition *under;
    bool takes_arguments, is_variadic;
    bool is_default; /* it stands under an #ifndef of its own name */
    bool is_removed, is_expanding;
} macro_definition;

/* `line` is what follows #define. */
macro_definition *macro_define(workspace *w, map *macros, span line, const struct condition *under);
/* NULL unless it is defined. */
macro_definition *macro_find(const map *macros, const char *name);
/* Appends `in` with its macros expanded. What comes out has the place and condition of `in`'s own
 * tokens, but a macro's body keeps the condition of its definition. */
void macros_expand(workspace *w, const map *macros, span in, token_list *out);
