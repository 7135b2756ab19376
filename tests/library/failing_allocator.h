/* Replaces glibc's allocator, so SQLite's and cJSON's allocations fail too. Those numbered from
 * `first_failing` to `last_failing` are refused. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__libc_malloc(size_t bytes);
void *__libc_realloc(void *old, size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void __libc_free(void *old);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static _Atomic long made, live, first_failing, last_failing;

static bool refuse(void) {
    long number = ++made;
    bool refused = number >= first_failing && number <= last_failing;
    if (refused)
        errno = ENOMEM;
    return refused;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void *realloc(void *old, size_t bytes) {
    void *memory = refuse() ? NULL : __libc_realloc(old, bytes ? bytes : 1);
    live += memory && !old;
    return memory;
}

void *malloc(size_t bytes) {
    void *memory = refuse() ? NULL : __libc_malloc(bytes);
    live += memory != NULL;
    return memory;
}

void *calloc(size_t count, size_t bytes) {
    void *memory = refuse() ? NULL : __libc_calloc(count, bytes);
    live += memory != NULL;
    return memory;
}

void free(void *old) {
    live -= old != NULL;
    __libc_free(old);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
