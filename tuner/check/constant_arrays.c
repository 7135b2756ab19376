#include "tuner/check/constant_arrays.h"

#include "tuner/draft/syntax/tokens.h"

#include <string.h>

static const char *without_namespace(const char *symbol) {
    return strrchr(symbol, ':') ? strrchr(symbol, ':') + 1 : symbol;
}

static bool is_filled(const space *s, const char *array) {
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++)
        if (b->symbol && strcmp(without_namespace(b->symbol), array) == 0)
            return true;
    return false;
}

typedef struct array_search {
    const space *s;
    const kernel_source *source;
    text *warnings;
} array_search;

/* The name in `__constant__ TYPE name[...];`; NULL for anything else, or with an initialiser. */
static const char *bare_array(span from_keyword) {
    const token *end = span_find(from_keyword, "; = { } )");
    const token *bracket = span_find((span){from_keyword.first, end}, "[");
    return token_is(end, ";") && bracket < end ? bracket[-1].text : NULL;
}

static void warn_of_unfilled(workspace *w, void *context) {
    enum { MOST_ARRAYS = 64, MOST_LENGTH = 1000 };
    const array_search *search = context;
    const char *at = search->source->text;
    for (size_t seen = 0; seen < MOST_ARRAYS && (at = find_word(at, "__constant__"));
         seen++, at++) {
        const char *name = bare_array(tokens_read(w, work_copy(w, at, strnlen(at, MOST_LENGTH))));
        if (name && !is_filled(search->s, name))
            text_printf(search->warnings,
                        "%s: the __constant__ array %s holds zeros, since no table has it as its "
                        "\"symbol\"\n",
                        search->source->name, name);
    }
}

static bool is_in_a_source(const space *s, const char *symbol) {
    for (size_t i = 0; i < s->source_count; i++)
        if (find_word(s->sources[i]->text, without_namespace(symbol)))
            return true;
    return false;
}

void constant_arrays_warn(const space *s, text *warnings) {
    if (s->backend != BACKEND_CUDA)
        return;
    for (size_t i = 0; i < s->source_count; i++) {
        kerf_error err;
        warnings->failed |=
            !work_run(warn_of_unfilled, &(array_search){s, s->sources[i], warnings}, &err);
    }
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++)
        if (b->symbol && !is_in_a_source(s, b->symbol))
            text_printf(warnings, "the symbol of the table %s is in no source\n", b->name);
}
