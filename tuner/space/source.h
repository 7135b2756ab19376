/* Kernel sources with the user's headers written into them, so that one text can be hashed, stored
 * in a database and compiled anywhere. #line directives keep the compiler's messages true. This is
 * no preprocessor: conditions and macros are the compiler's business. */
#pragma once

#include "base/text.h"

enum { SOURCE_MAX_BYTES = 16000000, SOURCE_MAX_NESTING = 64 };

typedef struct kernel_source {
    const char *name; /* as the space gives it */
    const char *text; /* with its comments blanked */
    size_t length;
    uint64_t hash;      /* of all of `text` */
    uint64_t code_hash; /* for fingerprints: without line numbers, blank lines and indentation */
    bool pastes_tokens; /* so it may use a macro that it never names */
    const char *template_parameters; /* their names, which a macro would ruin, between spaces */
} kernel_source;

/* Where a space's files are. */
typedef struct source_place {
    const char *folder; /* ends in a slash, or is "" */
    bool embedded;
    const char **include_folders;
    size_t include_count;
} source_place;

/* An #include that names no file there is left to the compiler. The result lives in `memory`. */
kernel_source *source_read(arena *memory, const source_place *place, const char *name,
                           kerf_error *err);
/* From the `text` of an earlier source_read(). */
kernel_source *source_from_text(arena *memory, const char *name, const char *flat, kerf_error *err);

/* The first place where `word` stands in `code` as a whole identifier, or NULL. */
const char *find_word(const char *code, const char *word);
