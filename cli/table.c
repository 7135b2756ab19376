#include "cli/table.h"

#include "base/must.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_COLUMNS = 32 };

void table_row(table *t, const char *format, ...) {
    char *row;
    va_list list;
    va_start(list, format);
    must_succeed(vasprintf(&row, format, list) >= 0);
    va_end(list);
    for (char *at = row; *at; at++)
        if ((unsigned char)*at < ' ' && *at != '\t')
            *at = ' ';
    t->rows = must(arena_grow(&t->memory, t->rows, t->row_count, sizeof *t->rows));
    t->rows[t->row_count++] = must(arena_string(&t->memory, row));
    free(row);
}

static int characters(const char *cell, size_t bytes) {
    int count = 0;
    for (size_t i = 0; i < bytes; i++)
        count += (cell[i] & 0xC0) != 0x80;
    return count;
}

void table_print(table *t, const char *alignment, FILE *out) {
    int widths[MAX_COLUMNS] = {0};
    for (int printing = 0; printing < 2; printing++)
        for (size_t row = 0; row < t->row_count; row++) {
            const char *cell = t->rows[row];
            int gap = 0; /* spaces owed, so that no line ends in them */
            for (size_t column = 0; alignment[column] && column < MAX_COLUMNS; column++) {
                size_t bytes = strcspn(cell, "\t");
                int slack = widths[column] - characters(cell, bytes);
                int before = alignment[column] == 'r' ? slack : 0;
                if (slack < 0)
                    widths[column] -= slack;
                if (printing && bytes)
                    fprintf(out, "%*s%.*s", gap + before, "", (int)bytes, cell);
                gap = (bytes ? slack - before : gap + slack) + 2;
                cell += bytes + (cell[bytes] != '\0');
            }
            if (printing)
                fputc('\n', out);
        }
    arena_free(&t->memory);
    *t = (table){0};
}
