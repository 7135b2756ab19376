/* A growing string, and small string helpers. A zeroed text is empty. When memory runs out the text
 * stops growing and sets `failed`, so one check at the end is enough. */
#pragma once

#include "base/arena.h"

typedef struct text {
    char *data; /* NUL-terminated; NULL while empty */
    size_t length, capacity;
    bool failed;
} text;

void text_append(text *out, const void *data, size_t bytes);
void text_add(text *out, const char *string);
void text_printf(text *out, const char *format, ...) PRINTF_LIKE(2);
/* A quoted JSON string. Bytes that are not UTF-8 become U+FFFD. */
void text_json_string(text *out, const char *string);
/* On one line, and with nothing that Markdown or HTML would take for markup. */
void text_markdown(text *out, const char *string);
/* Never NULL. */
const char *text_string(const text *in);
void text_clear(text *out);
void text_free(text *out);
/* Moves the string into `memory` and frees the text. NULL if memory ran out at any point. */
char *text_finish(text *in, arena *memory);

typedef struct short_text {
    char string[40];
} short_text;

/* The shortest decimal that reads back as `number`; whole numbers have no point. */
short_text number_text(double number);
/* Four significant digits, never in exponent form; "-" for NaN. */
short_text figure_text(double number);
/* "1.92 GB" */
short_text bytes_text(double bytes);

static inline const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

/* 3 if it starts with UTF-8's byte order mark, else 0. */
size_t bom_length(const char *string);
/* The first byte that is not well-formed UTF-8, or NULL. */
const char *find_bad_utf8(const char *string);
/* As in C, and ASCII alone. */
bool is_identifier(const char *string);

/* Appends "; did you mean ...?" with the nearest of `names` to the message, or lists them all. */
void error_suggest(kerf_error *err, const char *word, const char *const *names, size_t count);
/* The index of `word` in `names`, or -1. */
int name_index(const char *word, const char *const *names, size_t count);
/* Whether it is one of `words`, which have a space between them. */
bool word_is_among(const char *word, const char *words);
/* Ends the first line of *rest, at LF, CRLF or CR, returns it, and moves *rest to the next. */
char *cut_line(char **rest);
