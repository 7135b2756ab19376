/* Users' names and text, spelt so that C and C++ read them as nothing else. */
#pragma once

#include "base/text.h"

/* The identifiers of one scope. A zeroed one, with `memory` set, is empty. */
typedef struct c_scope {
    arena *memory;
    const char **names;
    size_t count;
} c_scope;

/* Adds `wanted` in lower case. A keyword or a standard macro gets "_" after it, and a name that is
 * taken "_2", "_3" and so on. False if memory runs out. */
bool c_scope_add(c_scope *scope, const char *wanted);
/* Appends `name` with "_" for each byte that an identifier cannot hold. */
void c_write_word(text *out, const char *name);
/* Appends a string literal in plain ASCII, with no trigraph. */
void c_write_string(text *out, const char *string);
