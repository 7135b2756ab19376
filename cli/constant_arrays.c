#include "cli/constant_arrays.h"

#include "cli/init/tokens.h"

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

/* The name in `__constant__ TYPE name[...];`, or NULL for anything else, an initialiser included.
 */
static const char *bare_array(const token *t, const token *end) {
    const char *name = NULL;
    for (; t < end && !token_is_among(t, "; = { } )"); t = t->closing + 1)
        name = !name && token_is(t, "[") ? t[-1].text : name;
    return t < end && token_is(t, ";") ? name : NULL;
}

static void warn_of_unfilled(const space *s, const kernel_source *source, text *warnings) {
    enum { MOST_ARRAYS = 64 };
    arena memory = {0};
    token_list code = tokens_read(&memory, source->text, true);
    size_t seen = 0;
    for (const token *t = code.first; t < code.end && seen < MOST_ARRAYS; t++) {
        if (!token_is(t, "__constant__"))
            continue;
        seen++;
        const char *name = bare_array(t, code.end);
        if (name && !is_filled(s, name))
            text_printf(
                warnings,
                "%s: the __constant__ array %s holds zeros, since no table has it as its \"symbol\"\n",
                source->name, name);
    }
    arena_free(&memory);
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
    for (size_t i = 0; i < s->source_count; i++)
        if (find_word(s->sources[i]->text, "__constant__"))
            warn_of_unfilled(s, s->sources[i], warnings);
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++)
        if (b->symbol && !is_in_a_source(s, b->symbol))
            text_printf(warnings, "the symbol of the table %s is in no source\n", b->name);
}
