/* Sizes and settings as people type them, on a command line or in a manifest. */
#pragma once

#include "base/text.h"

typedef struct typed_size {
    int64_t lengths[KERF_MAX_SIZES];
    size_t count;
} typed_size;

/* "1920x1080", with x, X, * or the multiplication sign between; a length may be 2^20 or 1e6. */
bool size_parse(const char *typed, typed_size *out, kerf_error *err);

typedef struct typed_setting {
    char name[256];
    const char *value; /* points into the argument */
} typed_setting;

/* "NAME=VALUE" */
bool setting_parse(const char *typed, typed_setting *out, kerf_error *err);

/* "64x64..1920x1080" */
bool range_parse(const char *typed, typed_size ends[2], kerf_error *err);

/* ---- The words of a manifest's line. Quotes keep blanks; inside double ones \ escapes. ---- */

enum { MANIFEST_MAX_BYTES = 1 << 20 };

/* Unquotes the next word in place. *word is NULL at the end of the line, and at a comment. */
bool word_take(char **rest, char **word, kerf_error *err);
void word_write(text *out, const char *word);
