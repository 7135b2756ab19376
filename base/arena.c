#include "base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 8192, ALIGNMENT = _Alignof(max_align_t), FIRST_CAPACITY = 4 };

struct arena_block {
    struct arena_block *next;
    size_t used, capacity;
    max_align_t data[];
};

static struct arena_block *add_block(arena *memory, size_t bytes) {
    size_t capacity = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
    struct arena_block *block = malloc(sizeof *block + capacity);
    if (!block)
        return NULL;
    /* A block filled by one large request goes second, so that the first keeps its free space. */
    struct arena_block **link =
        bytes > BLOCK_BYTES && memory->blocks ? &memory->blocks->next : &memory->blocks;
    *block = (struct arena_block){.next = *link, .capacity = capacity};
    *link = block;
    memory->total_bytes += capacity;
    return block;
}

void *arena_array(arena *memory, size_t count, size_t item_bytes) {
    size_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > SIZE_MAX / 2)
        return NULL;
    bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    struct arena_block *block = memory->blocks;
    if (!block || block->capacity - block->used < bytes)
        block = add_block(memory, bytes);
    if (!block)
        return NULL;
    void *start = (char *)block->data + block->used;
    block->used += bytes;
    return memset(start, 0, bytes);
}

void *arena_copy(arena *memory, const void *data, size_t bytes) {
    void *copy = arena_array(memory, bytes + 1, 1);
    return copy && bytes ? memcpy(copy, data, bytes) : copy;
}

char *arena_string(arena *memory, const char *string) {
    return arena_copy(memory, string, strlen(string));
}

char *arena_printf(arena *memory, const char *format, ...) {
    char *string;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&string, format, args);
    va_end(args);
    if (length < 0)
        return NULL;
    char *copy = arena_copy(memory, string, (size_t)length);
    free(string);
    return copy;
}

void *arena_grow(arena *memory, void *items, size_t count, size_t item_bytes) {
    bool full = count == 0 || (count >= FIRST_CAPACITY && (count & (count - 1)) == 0);
    if (!full)
        return items;
    void *larger = arena_array(memory, count ? 2 * count : FIRST_CAPACITY, item_bytes);
    return larger && count ? memcpy(larger, items, count * item_bytes) : larger;
}

void arena_free(arena *memory) {
    for (struct arena_block *block = memory->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *memory = (arena){0};
}
