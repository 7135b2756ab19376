/* The memory of one reading of a source, and the way out of it. Reading makes many small
 * allocations deep inside recursive functions. The workspace owns them all, so one that fails, or a
 * source that cannot be drafted, ends the whole reading at once and leaks nothing. Code that runs
 * inside must therefore hold no other resource across a call to these functions. */
#pragma once

#include "base/map.h"
#include "base/text.h"

#include <setjmp.h>

typedef struct workspace {
    arena memory;
    struct owned_map *maps;
    size_t steps;
    const char *place; /* put before the message when the job gives up, or NULL */
    jmp_buf way_out;
    kerf_error *err;
} workspace;

/* Runs `job` in a new workspace, and frees that. False, with `err` set, if the job gave up. */
bool work_run(void (*job)(workspace *w, void *context), void *context, kerf_error *err);
/* Runs `job` as a part of the job in hand, with its own count of effort. False, with w->err set, if
 * the part gave up. */
bool work_try(workspace *w, void (*job)(workspace *w, void *context), void *context);
/* Ends the job with KERF_BAD_INPUT. */
_Noreturn void work_give_up(workspace *w, const char *format, ...) PRINTF_LIKE(2);
/* Ends the job with the error that w->err holds. */
_Noreturn void work_leave(workspace *w);
/* Counts effort, and gives up on a source that takes far more than real ones do. */
void work_spend(workspace *w, size_t steps);

/* None of these returns NULL. */
void *work_array(workspace *w, size_t count, size_t item_bytes);
void *work_grow(workspace *w, void *items, size_t count, size_t item_bytes);
const char *work_copy(workspace *w, const char *start, size_t length);
const char *work_printf(workspace *w, const char *format, ...) PRINTF_LIKE(2);
/* Frees `in`, also when it gives up. */
const char *work_take(workspace *w, text *in);
/* A quoted JSON string. */
const char *work_quote(workspace *w, const char *string);

map *work_map(workspace *w);
void work_put(workspace *w, map *table, uint64_t key, const void *item);
void work_put_name(workspace *w, map *table, const char *name, const void *item);
void *map_get_name(const map *table, const char *name);

#define WORK_NEW(w, type) ((type *)work_array(w, 1, sizeof(type)))
#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): it is a type */                        \
        size_t count;                                                                              \
    }
/* Working out the item must not add to the same list. */
#define LIST_ADD(w, list, ...)                                                                     \
    do {                                                                                           \
        (list).items = work_grow(w, (list).items, (list).count, sizeof *(list).items);             \
        (list).items[(list).count] = __VA_ARGS__;                                                  \
        (list).count++;                                                                            \
    } while (0)

typedef LIST_OF(const char *) string_list;
const char *work_join(workspace *w, string_list parts, const char *separator);
/* Adds `string` unless the list holds it already. */
void work_add_once(workspace *w, string_list *list, const char *string);
