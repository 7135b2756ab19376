/* Content hashes (XXH3, 64 bits), chained: pass the previous hash, or 0 to start. They are stored
 * in databases and caches, so what they compute must never change. */
#pragma once

#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

static inline uint64_t hash_bytes(uint64_t previous, const void *data, size_t bytes) {
    return XXH3_64bits_withSeed(data, bytes, previous);
}

static inline uint64_t hash_string(uint64_t previous, const char *string) {
    return hash_bytes(previous, string, strlen(string));
}

static inline uint64_t hash_number(uint64_t previous, uint64_t number) {
    return hash_bytes(previous, &number, sizeof number);
}

static inline short_text hash_text(uint64_t hash) {
    short_text out;
    snprintf(out.string, sizeof out.string, "%016llx", (unsigned long long)hash);
    return out;
}
