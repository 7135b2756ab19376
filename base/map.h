/* A hash table from 64-bit content hashes to pointers. A zeroed map is empty. */
#pragma once

#include "base/error.h"

typedef struct map {
    struct map_entry *entries;
    size_t count, capacity;
} map;

/* NULL if the key is absent. */
void *map_get(const map *table, uint64_t key);
/* Adds or replaces. `item` is not NULL. False when memory runs out. */
bool map_put(map *table, uint64_t key, void *item);
/* Frees the table, not the items. */
void map_free(map *table);
