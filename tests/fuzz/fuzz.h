/* What the libFuzzer targets share. */
#pragma once

#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool condition) {
    if (!condition)
        abort();
}

/* A refusal must blame the input, and say why. */
static inline void require_refusal(const kerf_error *err) {
    require(err->code == KERF_BAD_INPUT && *err->message);
}

/* A copy that ends in a NUL, for the caller to free. */
static inline char *ended_copy(const uint8_t *data, size_t size) {
    char *copy = calloc(size + 1, 1);
    require(copy != NULL);
    return memcpy(copy, data, size);
}

typedef struct memory_file {
    int descriptor; /* for the caller to close */
    char path[32];
} memory_file;

static inline memory_file memory_file_of(const uint8_t *data, size_t size) {
    memory_file file = {.descriptor = memfd_create("input", 0)};
    require(file.descriptor >= 0 && write(file.descriptor, data, size) == (ssize_t)size);
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}
