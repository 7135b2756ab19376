/* A large JSON object or list, parsed one member at a time: as a whole, cJSON's tree would take
 * ten times the file's size. */
#pragma once

#include "base/json.h"

enum { PIECE_MAX_BYTES = 1000 * 1000 };

typedef struct piece_walk {
    const char *file; /* the whole text, which ends in a NUL; errors count lines from here */
    const char *at;   /* the bracket or comma before the next member */
    char opener;
    bool cut_short; /* the text ended before the closing bracket */
} piece_walk;

/* One member's text. */
typedef struct piece {
    const char *start, *end;
    size_t inner_commas; /* between the members of its value */
    bool unclosed;       /* the text ends inside its value */
} piece;

const char *skip_spaces(const char *at);

/* `bracket` points at a '{' or '[' in `file`. */
piece_walk pieces_of(const char *file, const char *bracket);
/* False after the last, with `at` on the closing bracket or the end of the text. */
bool piece_next(piece_walk *walk, piece *out);
/* The bracket that opens the member's value, if its key is `key`; else NULL. */
const char *piece_container(const piece *member, const char *key);
/* An object or list that holds this member alone, for cJSON_Delete(). Python's NaN and Infinity
 * read as null. */
cJSON *piece_parse(const piece_walk *walk, const piece *member, kerf_error *err);
