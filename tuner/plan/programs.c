#include "tuner/plan/programs.h"

#include <string.h>

enum { MAX_PROGRAMS = 256 };

typedef struct gatherer {
    recipe *recipe;
    const char *options, *option_defines;
    kerf_error *err;
} gatherer;

/* NVRTC applies -D to its own built-in header too, where a short name can break anything. */
static void add_option(const char *option, text *options, text *defines) {
    if (strncmp(option, "-D", 2) != 0) {
        text_printf(options, "%s%s", option, *option ? "\n" : "");
        return;
    }
    const char *name = option + 2 + strspn(option + 2, " "), *equals = strchrnul(name, '=');
    text_printf(defines, "#define %.*s %s\n", (int)(equals - name), name,
                *equals ? equals + 1 : "1");
}

static bool resolve_options(gatherer *g) {
    recipe *r = g->recipe;
    const expr_list *list = &r->problem.space->options;
    text options = {0}, defines = {0}, option = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < list->count; i++) {
        value pieces;
        short_text digits;
        ok = expr_eval(list->items[i], r->problem.slots, &r->memory, &pieces, g->err) ||
             fail_at(g->err, "options");
        text_clear(&option);
        for (size_t j = 0; ok && j < pieces.count; j++)
            text_add(&option, value_text(pieces.items[j], &digits));
        add_option(text_string(&option), &options, &defines);
    }
    g->options = text_finish(&options, &r->memory);
    g->option_defines = text_finish(&defines, &r->memory);
    ok = ok && ((g->options && g->option_defines && !option.failed) || fail_memory(g->err));
    text_free(&option);
    return ok;
}

typedef struct macro {
    const char *name;
    value value;
    bool needed;
} macro;

/* The constants and parameters that this launch could define. */
static size_t list_macros(const problem *p, const step *s, macro *out) {
    const space *sp = p->space;
    const char *template = strchrnul(s->kernel, '<');
    size_t count = 0, constants = sp->constants.count;
    for (size_t i = 0; i < constants + sp->parameter_count - (sp->pipelined ? 2 : 0); i++) {
        macro m = i < constants ? (macro){.name = sp->constants.items[i].name,
                                          .value = p->slots[SLOT_CONSTANTS + i]}
                                : (macro){.name = sp->parameters[i - constants].name,
                                          .value = p->slots[SLOT_PARAMETERS + i - constants]};
        if (!find_word(template, m.name) && named_values_find(&s->defines, m.name) < 0 &&
            !find_word(s->source->template_parameters, m.name))
            out[count++] = m;
    }
    return count;
}

static const char *make_prologue(gatherer *g, const operation *op) {
    const kernel_source *code = op->step->source;
    macro macros[MAX_CONSTANTS + MAX_PARAMETERS];
    size_t count = list_macros(&g->recipe->problem, op->step, macros);
    for (macro *m = macros; m < macros + count; m++) {
        m->needed = code->pastes_tokens || find_word(code->text, m->name) ||
                    find_word(op->defines, m->name) || find_word(g->option_defines, m->name);
        for (const macro *other = macros; other < macros + count; other++)
            m->needed |=
                other->value.kind == VALUE_STRING && find_word(other->value.string, m->name);
    }
    text prologue = {0};
    text_add(&prologue, g->option_defines);
    for (const macro *m = macros; m < macros + count; m++)
        if (m->needed)
            write_define(&prologue, m->name, m->value);
    text_add(&prologue, op->defines);
    return text_finish(&prologue, &g->recipe->memory);
}

/* Sets *index to the place of `item` in a list of lines, adding it if it is new. */
static bool find_or_add_line(arena *memory, const char **list, const char *item, size_t *index) {
    size_t length = strlen(item);
    *index = 0;
    for (const char *line = *list; *line; line = strchr(line, '\n') + 1, ++*index)
        if (strncmp(line, item, length) == 0 && line[length] == '\n')
            return true;
    return (*list = arena_printf(memory, "%s%s\n", *list, item));
}

static bool add_program(gatherer *g, const kernel_source *code, const char *prologue) {
    recipe *r = g->recipe;
    const space *sp = r->problem.space;
    if (r->program_count == MAX_PROGRAMS)
        return fail_input(g->err, "the launches need more than %d different compiles",
                          MAX_PROGRAMS);
    if (!(r->programs = arena_grow(&r->memory, r->programs, r->program_count, sizeof *r->programs)))
        return fail_memory(g->err);
    program *added = &r->programs[r->program_count++];
    *added = (program){.source_name = code->name,
                       .source = code->text,
                       .source_hash = code->hash,
                       .prologue = prologue,
                       .options = g->options,
                       .kernels = "",
                       .symbols = "",
                       .blocks = ""};
    for (size_t i = 0, index; i < sp->buffer_count; i++) {
        const char *symbol = sp->buffers[i].symbol, *last = symbol ? strrchr(symbol, ':') : NULL;
        if (last && BACKEND_TRAITS[sp->backend].has_symbols && find_word(code->text, last + 1) &&
            !find_or_add_line(&r->memory, &added->symbols, symbol, &index))
            return fail_memory(g->err);
    }
    return true;
}

static bool assign_program(gatherer *g, operation *op, const operation *previous) {
    recipe *r = g->recipe;
    const kernel_source *code = op->step->source;
    if (previous && previous->step == op->step && strcmp(previous->defines, op->defines) == 0) {
        op->program = previous->program; /* the usual case in a repeat */
    } else {
        const char *prologue = make_prologue(g, op);
        if (!prologue)
            return fail_memory(g->err);
        for (op->program = 0; op->program < r->program_count; op->program++)
            if (r->programs[op->program].source == code->text &&
                strcmp(r->programs[op->program].prologue, prologue) == 0)
                break;
        if (op->program == r->program_count && !add_program(g, code, prologue))
            return false;
    }
    program *own = &r->programs[op->program];

    size_t unused;

    return (find_or_add_line(&r->memory, &own->kernels, op->kernel, &op->entry) &&
            find_or_add_line(&r->memory, &own->blocks, launch_shape(&op->launch).string,
                             &unused)) ||
           fail_memory(g->err);
}

bool programs_gather(recipe *r, kerf_error *err) {
    gatherer g = {.recipe = r, .err = err};
    if (!resolve_options(&g))
        return false;
    const operation *previous = NULL;
    for (schedule *s = r->schedules; s < r->schedules + r->schedule_count; s++)
        for (operation *op = s->operations; op < s->operations + s->count; op++) {
            if (op->kind != STEP_LAUNCH)
                continue;
            if (!assign_program(&g, op, previous))
                return false;
            previous = op;
        }
    return true;
}
