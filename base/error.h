/* Errors as values. An internal function that can fail returns bool (or NULL) and fills the
 * kerf_error it was given, which is never NULL. */
#pragma once

#include "tuner/kerf.h"

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

void error_set(kerf_error *err, kerf_status code, const char *format, ...) PRINTF_LIKE(3);
/* Puts the place where it happened, and ": ", before the message. */
void error_prefix(kerf_error *err, const char *format, ...) PRINTF_LIKE(2);
/* Puts a remedy after the message. */
void error_append(kerf_error *err, const char *format, ...) PRINTF_LIKE(2);

/* Each is false, for `return fail(...)`. Macros, so that static analysis sees that. */
#define fail(err, code, ...) (error_set(err, code, __VA_ARGS__), false)
#define fail_input(err, ...) fail(err, KERF_BAD_INPUT, __VA_ARGS__)
#define fail_memory(err) fail(err, KERF_NO_MEMORY, "out of memory")
#define fail_at(err, ...) (error_prefix(err, __VA_ARGS__), false)
