/* For the command line and the worker, never a library: running out of memory ends the process.
 * Trials are committed as they finish, so nothing stored is lost. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Each program defines it, so a library that uses must() does not link. */
_Noreturn void exit_for_lack_of_memory(void);

static inline void must_succeed(bool allocated) {
    if (!allocated)
        exit_for_lack_of_memory();
}

static inline void *must(void *allocation) {
    must_succeed(allocation != NULL);
    return allocation;
}
