/* A radix sort, since it runs for every trial. */
#include "tuner/measure/sorting.h"

#include "tuner/space/fill.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct keyed {
    uint64_t key;
    size_t index;
} keyed;

/* Unsigned, and in the order of the numbers. */
static uint64_t sort_key(element_type type, const char *at, uint32_t poison) {
    size_t width = type_bytes(type);
    uint64_t bits = 0, all = UINT64_MAX >> (64 - 8 * width), sign = all ^ (all >> 1);
    memcpy(&bits, at, width);
    if (bits == (((uint64_t)poison << 32 | poison) & all) || isnan(element_load(type, at)))
        return all;
    if (type_is_float(type))
        return bits & sign ? ~bits & all : bits | sign;
    return type <= TYPE_I64 ? bits ^ sign : bits;
}

/* Stable. Each pass swaps the two arrays. */
static void sort_keys(keyed **items, keyed **spare, size_t count, size_t key_bytes) {
    for (size_t shift = 0; shift < 8 * key_bytes; shift += 8) {
        size_t starts[257] = {0};
        keyed *from = *items, *to = *spare;
        for (size_t i = 0; i < count; i++)
            starts[(from[i].key >> shift & 255) + 1]++;
        for (size_t digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[starts[from[i].key >> shift & 255]++] = from[i];
        *items = to;
        *spare = from;
    }
}

bool elements_sort(const buffer_layout *layout, uint32_t poison, void *data) {
    element_type part = type_component(layout->type);
    size_t width = type_bytes(layout->type), count = layout->rows * layout->row_length,
           row_bytes = layout->row_length * width;
    char *dense = malloc(count * width);
    keyed *items = calloc(count, sizeof *items), *spare = calloc(count, sizeof *spare);
    bool ok = dense && items && spare;
    if (ok) {
        for (size_t row = 0; row < layout->rows; row++)
            memcpy(dense + row * row_bytes, (char *)data + row * layout->pitch * width, row_bytes);
        for (size_t i = 0; i < count; i++)
            items[i].index = i;
        for (size_t end = width; end > 0; end -= type_bytes(part)) {
            const char *parts = dense + end - type_bytes(part);
            for (size_t i = 0; i < count; i++)
                items[i].key = sort_key(part, parts + items[i].index * width, poison);
            sort_keys(&items, &spare, count, type_bytes(part));
        }
        for (size_t i = 0; i < count; i++)
            memcpy((char *)data + i * width, dense + items[i].index * width, width);
        fill_spread_rows(layout, data);
    }
    free(dense);
    free(items);
    free(spare);
    return ok;
}
