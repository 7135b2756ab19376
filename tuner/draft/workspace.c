#include "tuner/draft/workspace.h"

#include "base/hash.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_STEPS = 60000000, MOST_BYTES = 1000000000 };

struct owned_map {
    map table;
    struct owned_map *next;
};

static bool run_to_end(workspace *w, void (*job)(workspace *, void *), void *context) {
    if (setjmp(w->way_out))
        return false;
    job(w, context);
    return true;
}

bool work_run(void (*job)(workspace *w, void *context), void *context, kerf_error *err) {
    workspace w = {.err = err};
    bool finished = run_to_end(&w, job, context);
    for (struct owned_map *owned = w.maps; owned; owned = owned->next)
        map_free(&owned->table);
    arena_free(&w.memory);
    return finished;
}

bool work_try(workspace *w, void (*job)(workspace *w, void *context), void *context) {
    workspace outer = *w;
    w->steps = 0;
    bool finished = run_to_end(w, job, context);
    memcpy(w->way_out, outer.way_out, sizeof w->way_out);
    w->steps = outer.steps;
    w->place = outer.place;
    return finished;
}

void work_leave(workspace *w) {
    longjmp(w->way_out, 1);
}

void work_give_up(workspace *w, const char *format, ...) {
    char message[sizeof w->err->message];
    va_list items;
    va_start(items, format);
    vsnprintf(message, sizeof message, format, items);
    va_end(items);
    error_set(w->err, KERF_BAD_INPUT, "%s", message);
    if (w->place)
        error_prefix(w->err, "%s", w->place);
    work_leave(w);
}

void work_spend(workspace *w, size_t steps) {
    w->steps += steps;
    if (w->steps > MOST_STEPS || w->memory.total_bytes > MOST_BYTES)
        work_give_up(w, "the source is too intricate to follow; write the space by hand");
}

static void *checked(workspace *w, void *allocated) {
    if (!allocated) {
        (void)fail_memory(w->err);
        work_leave(w);
    }
    work_spend(w, 1);
    return allocated;
}

void *work_array(workspace *w, size_t count, size_t item_bytes) {
    return checked(w, arena_array(&w->memory, count, item_bytes));
}

void *work_grow(workspace *w, void *items, size_t count, size_t item_bytes) {
    return checked(w, arena_grow(&w->memory, items, count, item_bytes));
}

const char *work_copy(workspace *w, const char *start, size_t length) {
    return checked(w, arena_copy(&w->memory, start, length));
}

const char *work_printf(workspace *w, const char *format, ...) {
    char *string;
    va_list items;
    va_start(items, format);
    int length = vasprintf(&string, format, items);
    va_end(items);
    if (length < 0)
        return checked(w, NULL);
    char *copy = arena_copy(&w->memory, string, (size_t)length);
    free(string);
    return checked(w, copy);
}

const char *work_take(workspace *w, text *in) {
    return checked(w, text_finish(in, &w->memory));
}

const char *work_quote(workspace *w, const char *string) {
    text quoted = {0};
    text_json_string(&quoted, string);
    return work_take(w, &quoted);
}

const char *work_join(workspace *w, string_list parts, const char *separator) {
    text joined = {0};
    for (size_t i = 0; i < parts.count; i++)
        text_printf(&joined, "%s%s", i ? separator : "", parts.items[i]);
    return work_take(w, &joined);
}

void work_add_once(workspace *w, string_list *list, const char *string) {
    work_spend(w, list->count);
    if (name_index(string, list->items, list->count) < 0)
        LIST_ADD(w, *list, string);
}

map *work_map(workspace *w) {
    struct owned_map *owned = WORK_NEW(w, struct owned_map);
    owned->next = w->maps;
    w->maps = owned;
    return &owned->table;
}

void work_put(workspace *w, map *table, uint64_t key, const void *item) {
    checked(w, map_put(table, key, (void *)item) ? table : NULL);
}

void work_put_name(workspace *w, map *table, const char *name, const void *item) {
    work_put(w, table, hash_string(0, name), item);
}

void *map_get_name(const map *table, const char *name) {
    return map_get(table, hash_string(0, name));
}
