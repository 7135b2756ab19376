#include "capture/handles.h"

/* Drivers use their handles again, so these do not pile up. */
static char removed;

/* One to one, and it spreads an address over the low bits. */
static uint64_t key_of(const void *handle) {
    uint64_t bits = (uintptr_t)handle * 0x9E3779B97F4A7C15U;
    return bits ^ bits >> 32;
}

void *handles_get(handle_table *table, const void *handle) {
    pthread_mutex_lock(&table->lock);
    void *item = map_get(&table->items, key_of(handle));
    pthread_mutex_unlock(&table->lock);
    return item == &removed ? NULL : item;
}

void *handles_put(handle_table *table, const void *handle, void *item) {
    pthread_mutex_lock(&table->lock);
    void *dropped = map_get(&table->items, key_of(handle));
    if ((item || dropped) && !map_put(&table->items, key_of(handle), item ? item : &removed))
        dropped = item;
    pthread_mutex_unlock(&table->lock);
    return dropped == &removed ? NULL : dropped;
}

void handles_clear(handle_table *table) {
    pthread_mutex_lock(&table->lock);
    map_free(&table->items);
    table->items = (map){0};
    pthread_mutex_unlock(&table->lock);
}
