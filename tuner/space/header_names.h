/* The files that `#include MACRO` may name. Which of a macro's definitions holds is up to the
 * compiler, so every one is followed, and each result comes with a condition for an #if. */
#pragma once

#include "base/map.h"
#include "tuner/space/code_text.h"

#define HEADER_MARK "KERF_CHOICE_" /* and a macro's name: what the conditions test */

/* The definitions seen so far. Zeroed, it is empty. */
typedef struct macro_table {
    arena memory;
    map by_name;
    map deciding; /* the names that some #include depends on */
} macro_table;

/* False when memory runs out. */
bool macro_table_add(macro_table *table, const macro_text *macro);
bool macro_table_decides(const macro_table *table, const macro_text *macro);
void macro_table_free(macro_table *table);

/* Appends the lines by which conditions can tell that this definition is the one in force. */
void header_names_mark(const macro_text *macro, text *out);
/* Whether flattened code has a condition on that macro. */
bool header_names_test(const char *code, const macro_text *macro);

typedef struct header_name {
    const char *condition; /* "" if no known macro took part */
    const char *operand;   /* such as "a.h" with its quotes, if all went well */
} header_name;

/* The results live in the table. False when memory runs out. */
bool header_names_find(macro_table *table, const char *operand, header_name **out, size_t *count);
