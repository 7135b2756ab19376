/* Reading C-like source as text. Past code_clean(), it has no comments and its lines end in \n. */
#pragma once

#include "base/text.h"

#include <ctype.h>
#include <string.h>

static inline bool code_in_word(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static inline size_t code_word_length(const char *at) {
    size_t length = 0;
    while (code_in_word(at[length]))
        length++;
    return length;
}

static inline const char *code_next_line(const char *line) {
    const char *end = strchrnul(line, '\n');
    return end + (*end != '\0');
}

/* Unifies line ends and blanks comments, in place. What is left keeps its line and column. */
void code_clean(char *code);
/* The first place where `word` stands in `code` as a whole identifier, or NULL. */
const char *find_word(const char *code, const char *word);
/* If `line` is a directive that starts with `word`, what follows the word; else NULL. */
const char *code_directive(const char *line, const char *word);
/* The newline or NUL that ends a line, past any that a backslash continues. */
const char *code_line_end(const char *at);
/* Past spaces, tabs and continued line ends. */
const char *code_skip_blanks(const char *at);
/* Past the string or character literal that starts at `at`. */
const char *code_skip_literal(const char *at);
/* Appends a #line directive. */
void code_mark_line(text *out, size_t number, const char *name);

/* A #define, in the text that it was read from. */
typedef struct macro_text {
    const char *name, *body;
    size_t name_length, body_length;
    const char *parameters; /* what follows the "(", or NULL if it takes none */
} macro_text;

/* False if `line` is no #define. */
bool code_read_define(const char *line, macro_text *out);
