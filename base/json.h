/* cJSON with errors a person can act on. Numbers follow the thread's locale, which is "C" in the
 * command line and inside every library call. */
#pragma once

#include "base/text.h"

#include <cjson/cJSON.h>

enum { JSON_MAX_DEPTH = 64 };

/* Parses `length` bytes that end in a NUL. A syntax error gets its line, column and cause; a
 * repeated key, its name and place. The caller frees the tree with cJSON_Delete(). */
cJSON *json_parse(const char *data, size_t length, kerf_error *err);
/* Puts the line and column of `at` in `data` before the message. */
void json_prefix_place(const char *data, const char *at, kerf_error *err);
/* The member of that exact name. NULL if there is none, or if `object` is NULL or no object. */
cJSON *json_get(const cJSON *object, const char *key);
/* That member's string, or `otherwise`. */
const char *json_string(const cJSON *object, const char *key, const char *otherwise);
/* Fails unless `object` is an object whose keys are all in `keys`, which ends in NULL. */
bool json_check_keys(const cJSON *object, const char *const *keys, kerf_error *err);
/* Appends compact JSON. Unlike cJSON's own printing, it keeps every number exact. */
void json_write(text *out, const cJSON *item);
/* Appends an exact number, or null for NaN and infinity. */
void json_write_number(text *out, double number);
