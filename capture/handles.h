/* What the library keeps for a driver's handles. Any thread may call. */
#pragma once

#include "base/map.h"

#include <pthread.h>

typedef struct handle_table {
    pthread_mutex_t lock;
    map items;
} handle_table;

#define HANDLE_TABLE                                                                               \
    { .lock = PTHREAD_MUTEX_INITIALIZER }

void *handles_get(handle_table *table, const void *handle);
/* A NULL `item` removes the handle. Returns what is no longer in the table: the earlier item, or
 * `item` itself when memory runs out. */
void *handles_put(handle_table *table, const void *handle, void *item);
/* The items are not freed. */
void handles_clear(handle_table *table);
