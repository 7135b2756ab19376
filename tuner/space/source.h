/* Kernel sources with the user's headers written into them, so that one text can be hashed, stored
 * in a database and compiled anywhere. #line directives keep the compiler's messages true. This is
 * no preprocessor: conditions and macros are the compiler's business. */
#pragma once

#include "tuner/space/code_text.h"

enum { SOURCE_MAX_BYTES = 16000000, SOURCE_MAX_NESTING = 64 };

typedef struct kernel_source {
    const char *name; /* as the space gives it */
    const char *text; /* with its comments blanked */
    size_t length;
    const char *files;  /* a line for each path that was read; "" for a stored or built-in space */
    uint64_t code_hash; /* for fingerprints: without line numbers, blank lines and indentation */
    bool has_named_headers;          /* some are chosen by macros; see header_names.h */
    bool pastes_tokens;              /* so it may use a macro that it never names */
    const char *template_parameters; /* their names, which a macro would ruin, between spaces */

    /* From overrides.h: what is compiled, and the definitions that the space's names replace. */
    const char *tunable;
    uint64_t tunable_hash;
    bool hides_names;                     /* from the headers that it includes */
    const struct definition *definitions; /* of those names, replaced or not */
    size_t definition_count;
} kernel_source;

/* Where a space's files are. */
typedef struct source_place {
    const char *folder; /* ends in a slash, or is "" */
    bool embedded;
    const char **include_folders;
    size_t include_count;
    const char **first_headers; /* read before the source */
    size_t first_header_count;
    bool has_toolkit_headers;
    const char *macros;    /* a #define line for each value that the space may give one, or NULL */
    const char *own_names; /* of its parameters and constants, between spaces, or NULL */
} source_place;

/* Whether CUDA code is written for a target such as sm_90a. */
bool source_asks_for_specific_arch(const char *code);
/* Whether a space's "source" is code, and not a file's name. */
bool source_is_text(const char *given);
/* The compilers know their own headers, which are too many to be written into a source. */
bool source_folder_is_toolkits(const char *folder);
/* Removes "./" and "folder/../", so that one file has one name. */
void source_tidy_path(char *path);
/* Joins `parts`, which are files or code. An #include that names no file there is left to the
 * compiler. The result lives in `memory`. */
kernel_source *source_join(arena *memory, const source_place *place, const char *name,
                           const char *const *parts, size_t count, kerf_error *err);
/* One file. */
kernel_source *source_read(arena *memory, const source_place *place, const char *name,
                           kerf_error *err);
/* From the `text` of an earlier source_read(). */
kernel_source *source_from_text(arena *memory, const char *name, const char *flat, kerf_error *err);
