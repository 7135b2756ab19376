/* Standing between a program and a library. The dynamic linker binds a program's calls to the
 * functions of a preloaded library, and this library's dlsym() does the same for a program that
 * looks them up itself. */
#pragma once

#include <stddef.h>

#define EXPORTED __attribute__((visibility("default")))

typedef struct hook {
    const char *name; /* NULL ends a list */
    void *replacement;
} hook;

#define HOOK(name) {#name, (void *)(name)},

typedef struct hooked_library {
    const hook *hooks;
    const char *sign; /* a function that all its versions have, and that has no hook */
    void *opened;     /* the handle in which the program first looked one of them up */
} hooked_library;

extern hooked_library OPENCL_LIBRARY, NVRTC_LIBRARY;

/* The function that the code at `caller` would have reached without this library, or NULL. */
void *interpose_find(const hooked_library *library, const char *name, const void *caller);
#define CALLER __builtin_return_address(0)
