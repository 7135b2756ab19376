/* A forgiving parser for the C and C++ of kernels and their host code. It needs no declarations, so
 * it works without the toolkit's headers, and what it cannot read becomes NODE_UNKNOWN. */
#pragma once

#include "tuner/draft/syntax/tokens.h"

typedef enum node_kind {
    NODE_UNKNOWN,
    NODE_NUMBER,
    NODE_NAME,    /* owner::text<templates> */
    NODE_PREFIX,  /* text a */
    NODE_POSTFIX, /* a text */
    NODE_BINARY,  /* a text b */
    NODE_ASSIGN,  /* a text= b, where text is "" or an operator */
    NODE_CHOICE,  /* a ? b : c */
    NODE_CALL,    /* a(items), or a<<<b>>>(items) with b a list */
    NODE_INDEX,   /* a[b] */
    NODE_MEMBER,  /* a.text; a->text is read as (*a).text */
    NODE_CAST,    /* (type)a */
    NODE_SIZEOF,  /* sizeof(type), where that may also be an expression */
    NODE_LIST,    /* {items} */
    NODE_BLOCK,   /* items */
    NODE_DECLARE, /* declared */
    NODE_IF,      /* if (a) b else c */
    NODE_LOOP,    /* for (a; b; c) d, with any but d left out */
    NODE_SWITCH,  /* switch (a) b */
    NODE_JUMP     /* text a: return, break or continue */
} node_kind;

typedef LIST_OF(const struct node *) node_list;

/* One name of a declaration. */
typedef struct declaration {
    span specifiers;   /* `const float` */
    const token *name; /* or NULL */
    int pointers;
    bool is_reference, is_alias; /* an alias comes from typedef or using */
    node_list lengths;           /* of an array; NULL for [] */
    const struct node *value;    /* or NULL; a constructor's arguments are a list */
} declaration;

typedef LIST_OF(declaration) declaration_list;

typedef struct node {
    node_kind kind;
    span source;
    const char *text;
    const struct node *a, *b, *c, *d;
    node_list items;
    span type, owner;
    span_list templates;
    declaration_list declared;
} node;

const node *parse_expression(workspace *w, span code);
/* A NODE_BLOCK. */
const node *parse_statements(workspace *w, span code);
/* `code` is one declaration without its semicolon, or one parameter. */
declaration_list parse_declaration(workspace *w, span code);

/* Cuts at the commas outside brackets and template arguments. */
span_list parse_split(workspace *w, span code);
/* The `>` that closes the `<` of template arguments, or NULL if it is rather a comparison. */
const token *parse_angle_end(const token *opening, const token *end);
/* Past __attribute__((...)), __launch_bounds__(...) and their kin; `t` itself if it is none. */
const token *parse_skip_attribute(const token *t);
/* Whether it is a word such as `const` or `__shared__`. */
bool token_is_qualifier(const token *t);
/* Whether it is one of C's own words for a type, such as `unsigned`. */
bool token_is_basic_type(const token *t);
bool parse_starts_declaration(span code);

/* As #if evaluates: a name is 0. */
double node_constant(const node *n);
/* C's binary operator `sign` on whole numbers. NaN for a division by zero. */
double whole_operation(const char *sign, double a, double b);
