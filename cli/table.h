/* Aligned text tables for the terminal. A zeroed table is empty; its first row is the heading. */
#pragma once

#include "base/text.h"

#include <stdio.h>

typedef struct table {
    arena memory;
    char **rows;
    size_t row_count;
} table;

/* Adds a row whose cells are separated by tabs. Other control characters are shown as spaces. */
void table_row(table *t, const char *format, ...) PRINTF_LIKE(2);
/* Prints and frees it. `alignment` has an 'l' or 'r' for each column. */
void table_print(table *t, const char *alignment, FILE *out);
