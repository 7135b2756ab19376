/* A kernel's source as tokens, for guessing at what it means. This is no preprocessor: every branch
 * of an #if is kept. */
#pragma once

#include "base/text.h"

typedef enum token_place {
    IN_CODE,
    IN_DEFINE,    /* from the macro's name on */
    IN_CONDITION, /* of #if and #elif */
    IN_IFNDEF,
    IN_IFDEF,
    IN_PRAGMA_UNROLL,
    IN_OTHER_DIRECTIVE
} token_place;

/* A word, a number, a literal, or one character of punctuation. */
typedef struct token {
    const char *text;
    const struct token *closing; /* of an opening bracket: its partner, or the end; else itself */
    token_place place;
    bool opens_directive; /* the first after the directive's own name */
} token;

enum { TOKEN_MARGIN = 8 };

/* TOKEN_MARGIN tokens whose text is "" lie beyond each end, so that patterns can look around. */
typedef struct token_list {
    const token *first, *end;
} token_list;

/* `code` has no comments. With `code_only`, directives are left out. */
token_list tokens_read(arena *memory, const char *code, bool code_only);

bool token_is(const token *t, const char *spelling);
/* `choices` are separated by spaces. */
bool token_is_among(const token *t, const char *choices);
/* The first `separator` outside brackets from `at` on, or `end`. */
const token *token_find(const token *at, const token *end, const char *separator);

/* Whether a part of `name`, cut at underscores and capitals, is among `parts`, in any case. */
bool name_has_part(const char *name, const char *parts);
