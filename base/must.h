/* For the command line and its workers, never the library: running out of memory ends the process.
 * Trials are committed as they finish, so nothing stored is lost. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

static inline void must_succeed(bool allocated) {
    if (!allocated) {
        fputs("kerf: out of memory\n", stderr);
        _exit(1);
    }
}

static inline void *must(void *allocation) {
    must_succeed(allocation != NULL);
    return allocation;
}
