/* A source as tokens. */
#pragma once

#include "tuner/draft/workspace.h"

typedef enum token_kind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_NUMBER,
    TOKEN_LITERAL,
    TOKEN_SIGN
} token_kind;

typedef struct token {
    const char *text; /* a `>` is a token of its own, also in `>>` */
    const char *file;
    const char *macro;             /* of a whole number: the macro whose value it is, or NULL */
    const struct condition *under; /* the innermost #if that it owes its presence to, or NULL */
    uint32_t line;
    uint32_t reach; /* of an opening bracket: how far on its partner is, or the end */
    token_kind kind;
    bool starts_line, follows_space;
} token;

typedef struct span {
    const token *first, *end;
} span;

typedef LIST_OF(token) token_list;
typedef LIST_OF(span) span_list;

/* `code` has no comments, and each line's place is its place in `code`. */
span tokens_read(workspace *w, const char *code);
/* Pairs the brackets, and puts a few TOKEN_ENDs beyond each end so that patterns can look around.
 */
span tokens_finish(workspace *w, token_list list);

bool token_is(const token *t, const char *spelling);
/* `choices` are separated by spaces. */
bool token_is_among(const token *t, const char *choices);
/* The token after `t`, or after its partner if it opens a bracket. */
const token *token_skip(const token *t);
/* What stands between the bracket `opening` and its partner. */
span token_inside(const token *opening);
/* The first of `choices` outside brackets, or within.end. */
const token *span_find(span within, const char *choices);
/* Whether `word` stands anywhere in it. */
bool span_mentions(span within, const char *word);
const char *span_text(workspace *w, span words);
/* "file:line" */
const char *token_place(workspace *w, const token *t);
/* The value of a TOKEN_NUMBER. */
double token_number(const token *t, bool *is_real);

/* Whether a part of `name`, cut at underscores, digits and capitals, is among `parts`, in any case.
 */
bool name_has_part(const char *name, const char *parts);
