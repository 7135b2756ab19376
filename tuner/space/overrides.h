/* Lets a space's parameters and constants replace a source's own definitions. The source is
 * rewritten once, for all configurations: `constexpr int N = 4;` becomes `constexpr int N =
 * KERF_VALUE_N;`, and each configuration defines that macro before it. */
#pragma once

#include "tuner/space/definitions.h"
#include "tuner/space/source.h"

/* Each is a list of names between spaces. */
typedef struct override_names {
    const char *own;        /* the parameters and constants */
    const char *predefined; /* those, and every other macro that is defined before the source */
    const char *template_arguments; /* those that the launches give to a template */
    bool hidden_from_includes;      /* the #includes that are left name a toolkit's headers */
} override_names;

/* Fills the source's `tunable` text and `definitions`. If a definition that the compiler may see is
 * replaced, `code_hash` changes. */
bool overrides_apply(arena *memory, kernel_source *source, const override_names *names,
                     kerf_error *err);

/* Whether any definition of the name is replaced. */
bool overrides_replace(const kernel_source *source, const char *name);
/* Appends the lines that give a name its value: in the definitions that it replaces, and also as a
 * macro if `as_macro`. Fails, with the place, if the source defines it in a way that rules it out.
 */
bool overrides_write_value(const kernel_source *source, const char *name, const char *value,
                           bool as_macro, text *out, kerf_error *err);
