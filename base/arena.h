/* Many allocations, freed together. A zeroed arena is empty. Every function returns NULL when
 * memory runs out. One thread at a time. */
#pragma once

#include "base/error.h"

typedef struct arena {
    struct arena_block *blocks;
    size_t total_bytes;
} arena;

/* Zeroed, and aligned for any type. A count of 0 still gives a pointer. */
void *arena_array(arena *memory, size_t count, size_t item_bytes);
/* A copy of `bytes` bytes, with a NUL after them. */
void *arena_copy(arena *memory, const void *data, size_t bytes);
char *arena_string(arena *memory, const char *string);
char *arena_printf(arena *memory, const char *format, ...) PRINTF_LIKE(2);
/* Returns `items`, or a larger copy, with room for one item more than `count`. The array must have
 * been grown by this function alone, from NULL. */
void *arena_grow(arena *memory, void *items, size_t count, size_t item_bytes);
/* Frees everything; the arena can be used again. */
void arena_free(arena *memory);
