/* The files built into the binary (spaces and kernel sources), by their path in the source tree.
 * scripts/embed generates the table. */
#pragma once

#include <stddef.h>
#include <string.h>

typedef struct embedded_file {
    const char *path;
    const char *data; /* ends in a NUL */
    size_t bytes;
} embedded_file;

/* Sorted by path, and ended by an entry whose path is NULL. */
extern const embedded_file EMBEDDED_FILES[];

static inline const embedded_file *embedded_find(const char *path) {
    for (const embedded_file *file = EMBEDDED_FILES; file->path; file++)
        if (strcmp(file->path, path) == 0)
            return file;
    return NULL;
}
