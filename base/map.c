#include "base/map.h"

#include <stdlib.h>

struct map_entry {
    uint64_t key;
    void *item;
};

static struct map_entry *place_of(const map *table, uint64_t key) {
    size_t mask = table->capacity - 1, at = key & mask;
    while (table->entries[at].item && table->entries[at].key != key)
        at = (at + 1) & mask;
    return &table->entries[at];
}

void *map_get(const map *table, uint64_t key) {
    return table->count ? place_of(table, key)->item : NULL;
}

bool map_put(map *table, uint64_t key, void *item) {
    if (2 * table->count >= table->capacity) {
        map larger = {.count = table->count,
                      .capacity = table->capacity ? 2 * table->capacity : 16};
        larger.entries = calloc(larger.capacity, sizeof *larger.entries);
        if (!larger.entries)
            return false;
        for (size_t i = 0; i < table->capacity; i++)
            if (table->entries[i].item)
                *place_of(&larger, table->entries[i].key) = table->entries[i];
        free(table->entries);
        *table = larger;
    }
    struct map_entry *place = place_of(table, key);
    table->count += !place->item;
    *place = (struct map_entry){key, item};
    return true;
}

void map_free(map *table) {
    free(table->entries);
    *table = (map){0};
}
