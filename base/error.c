#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_set(kerf_error *err, kerf_status code, const char *format, ...) {
    kerf_error next = {.code = code}; /* the arguments may point into *err */
    va_list args;
    va_start(args, format);
    vsnprintf(next.message, sizeof next.message, format, args);
    va_end(args);
    *err = next;
}

void error_prefix(kerf_error *err, const char *format, ...) {
    char place[sizeof err->message / 2];
    va_list args;
    va_start(args, format);
    vsnprintf(place, sizeof place, format, args);
    va_end(args);
    error_set(err, err->code, "%s: %s", place, err->message);
}

void error_append(kerf_error *err, const char *format, ...) {
    size_t used = strlen(err->message);
    va_list args;
    va_start(args, format);
    vsnprintf(err->message + used, sizeof err->message - used, format, args);
    va_end(args);
}
