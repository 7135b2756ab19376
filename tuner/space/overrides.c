#include "tuner/space/overrides.h"

#include "base/hash.h"

#include <stdlib.h>

static const char VALUE[] = "KERF_VALUE_";

typedef struct rewriter {
    const char *code, *copied; /* up to where */
    text out;
    text hidden; /* the names that toolkit headers must not see, each with its NUL */
    bool has_added_lines;
} rewriter;

static void copy_up_to(rewriter *w, const char *at) {
    if (at <= w->copied)
        return;
    text_append(&w->out, w->copied, (size_t)(at - w->copied));
    w->copied = at;
}

static void replace(rewriter *w, const definition *d) {
    const char *start = w->code + d->value_start.offset, *name = w->code + d->at.offset;
    if (start < w->copied) /* it lies in the value of one that was replaced */
        return;
    /* Where it may be compiled out, the name is a macro too, up to here. */
    if (d->kind != DEFINITION_MACRO && d->presence != PRESENCE_ALWAYS) {
        const code_place *first = start < name ? &d->value_start : &d->at;
        copy_up_to(w, w->code + first->offset);
        text_printf(&w->out, "\n#undef %s\n", d->name);
        code_mark_line(&w->out, first->line, d->file);
        w->has_added_lines = true;
    }
    copy_up_to(w, start);
    text_printf(&w->out, "%s%s%s", *d->value ? "" : " ", VALUE, d->name);
    for (size_t line = d->value_start.line; line < d->value_end.line; line++)
        text_add(&w->out, d->kind == DEFINITION_MACRO ? " \\\n" : "\n");
    w->copied = w->code + d->value_end.offset;
}

/* NVRTC has no #pragma push_macro. */
static void hide_names(rewriter *w, const char *line, size_t number, const char *file) {
    const char *first = text_string(&w->hidden), *end = first + w->hidden.length;
    copy_up_to(w, line);
    for (const char *name = first; name < end; name += strlen(name) + 1)
        text_printf(&w->out,
                    "#if defined(%s) && defined(%s%s)\n#undef %s\n#define KERF_HIDDEN_%s\n#endif\n",
                    name, VALUE, name, name, name);
    code_mark_line(&w->out, number, file);
    copy_up_to(w, code_next_line(line));
    for (const char *name = first; name < end; name += strlen(name) + 1)
        text_printf(
            &w->out,
            "#ifdef KERF_HIDDEN_%s\n#undef KERF_HIDDEN_%s\n#undef %s\n#define %s %s%s\n#endif\n",
            name, name, name, name, VALUE, name);
    code_mark_line(&w->out, number + 1, file);
    w->has_added_lines = true;
}

static void rewrite(rewriter *w, const definition *next, const definition *end) {
    char file[1024] = "";
    size_t number = 1;
    for (const char *line = w->code, *following; *line; line = following, number++) {
        following = code_next_line(line);
        for (; next < end && w->code + next->at.offset < following; next++)
            if (next->is_replaced)
                replace(w, next);
        const char *mark = code_directive(line, "line"), *header = code_directive(line, "include");
        if (mark) {
            char *name;
            number = strtoul(mark, &name, 10) - 1;
            sscanf(name, " \"%1023[^\"\n]", file);
        } else if (header && (*header == '<' || *header == '"') && w->hidden.length) {
            hide_names(w, line, number, file);
        } else if (w->has_added_lines && code_line_end(line) + 1 == following &&
                   (code_directive(line, "el") || code_directive(line, "endif"))) {
            /* A #line in a branch that the compiler skips has no effect, so say it again after. */
            copy_up_to(w, following);
            code_mark_line(&w->out, number + 1, file);
        }
    }
    copy_up_to(w, strchr(w->copied, '\0'));
}

static bool should_replace(const definition *d, const override_names *names) {
    /* A template's argument has no bearing on a local of the same name in another function. */
    if (d->kind != DEFINITION_MACRO && d->is_nested &&
        find_word(names->template_arguments, d->name))
        return false;
    /* A fallback gives way by itself, and `#if N > 8` may redefine N on purpose. */
    return definition_has_value(d) && !d->is_fallback;
}

/* A macro that the source may give a value of its own could not be put back after an #include. */
static void list_hidden(const kernel_source *source, const char *names, text *out) {
    for (const char *at = names; *(at += strspn(at, " ")); at += code_word_length(at)) {
        size_t length = code_word_length(at);
        bool is_ours = true;
        for (const definition *d = source->definitions;
             d < source->definitions + source->definition_count; d++)
            if (d->kind == DEFINITION_MACRO && !d->is_replaced && d->presence != PRESENCE_NEVER)
                is_ours &= strlen(d->name) != length || memcmp(d->name, at, length) != 0;
        if (is_ours) {
            text_append(out, at, length);
            text_append(out, "", 1);
        }
    }
}

bool overrides_apply(arena *memory, kernel_source *source, const override_names *names,
                     kerf_error *err) {
    definition *found;
    size_t count;
    if (!definitions_find(memory, source->text, names->own, names->predefined, &found, &count, err))
        return false;
    source->definitions = found;
    source->definition_count = count;
    bool replaces_any = false;
    for (definition *d = found; d < found + count; d++) {
        replaces_any |= d->is_replaced = should_replace(d, names);
        if (d->is_replaced && d->presence != PRESENCE_NEVER)
            source->code_hash = hash_string(source->code_hash, d->name);
    }
    rewriter w = {.code = source->text, .copied = source->text};
    source->hides_names = names->hidden_from_includes && strstr(source->text, "include");
    if (source->hides_names)
        list_hidden(source, names->own, &w.hidden);
    source->tunable = source->text;
    if (replaces_any || w.hidden.length) {
        rewrite(&w, found, found + count);
        source->tunable = text_finish(&w.out, memory);
    }
    bool ok = source->tunable && !w.hidden.failed;
    source->tunable_hash = ok ? hash_string(0, source->tunable) : 0;
    text_free(&w.hidden);
    return ok || fail_memory(err);
}

bool overrides_replace(const kernel_source *source, const char *name) {
    for (size_t i = 0; i < source->definition_count; i++)
        if (source->definitions[i].is_replaced && strcmp(source->definitions[i].name, name) == 0)
            return true;
    return false;
}

static bool fail_in_the_way(const definition *d, kerf_error *err) {
    static const char *const what[] = {
        [DEFINITION_FUNCTION_MACRO] = "a macro that takes arguments; #define a plain value",
        [DEFINITION_COUNTED_ENUM] = "an enumerator with no value of its own; give it one with =",
        [DEFINITION_VARIABLE] = "a variable; make it a const or constexpr with one plain value"};
    return fail_input(
        err, "%s:%zu: the space cannot replace %s, which is %s, or use another name in the space",
        d->file, d->at.line, d->name, what[d->kind]);
}

bool overrides_write_value(const kernel_source *source, const char *name, const char *value,
                           bool as_macro, text *out, kerf_error *err) {
    const definition *in_the_way = NULL;
    for (size_t i = 0; i < source->definition_count; i++) {
        const definition *d = &source->definitions[i];
        if (d->presence != PRESENCE_ALWAYS || strcmp(d->name, name) != 0)
            continue;
        as_macro &= !d->is_replaced || d->kind == DEFINITION_MACRO;
        /* A macro whose value is a name only renames a variable. */
        if (!in_the_way && !definition_has_value(d) &&
            (d->kind == DEFINITION_FUNCTION_MACRO || !is_identifier(value)))
            in_the_way = d;
    }
    bool replaces = overrides_replace(source, name);
    if (replaces || (as_macro && source->hides_names))
        text_printf(out, "#define %s%s %s\n", VALUE, name, value);
    if (as_macro && in_the_way)
        return fail_in_the_way(in_the_way, err);
    if (as_macro && replaces)
        text_printf(out, "#undef %s\n#define %s %s%s\n", name, name, VALUE, name);
    else if (as_macro)
        text_printf(out, "#define %s %s\n", name, value);
    return true;
}
