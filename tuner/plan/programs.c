#include "tuner/plan/programs.h"

#include "tuner/space/header_names.h"
#include "tuner/space/options.h"
#include "tuner/space/overrides.h"

enum { MAX_PROGRAMS = 256 };

typedef struct gatherer {
    recipe *recipe;
    sorted_options options;
    kerf_error *err;
} gatherer;

static bool resolve_options(gatherer *g) {
    recipe *r = g->recipe;
    const expr_list *list = &r->problem.space->options;
    text lines = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < list->count; i++) {
        value pieces;
        short_text digits;
        ok = expr_eval(list->items[i], r->problem.slots, &r->memory, &pieces, g->err) ||
             fail_at(g->err, "options");
        for (size_t j = 0; ok && j < pieces.count; j++)
            text_add(&lines, value_text(pieces.items[j], &digits));
        text_add(&lines, "\n");
    }
    ok = ok && ((!lines.failed && options_sort(&r->memory, text_string(&lines), &g->options)) ||
                fail_memory(g->err));
    text_free(&lines);
    return ok;
}

typedef struct macro {
    const char *name;
    value value;
    bool is_allowed; /* a template's parameter or argument cannot be a macro too */
} macro;

/* The constants and parameters that this launch could define. */
static size_t list_macros(const problem *p, const step *s, macro *out) {
    const space *sp = p->space;
    const char *template = strchrnul(s->kernel, '<');
    size_t count = 0, constants = sp->constants.count;
    for (size_t i = 0; i < constants + sp->parameter_count - (sp->pipelined ? 2 : 0); i++) {
        bool is_constant = i < constants;
        const char *name =
            is_constant ? sp->constants.items[i].name : sp->parameters[i - constants].name;
        int slot = (int)(is_constant ? SLOT_CONSTANTS + i : SLOT_PARAMETERS + i - constants);
        if (named_values_find(&s->defines, name) < 0)
            out[count++] = (macro){name, value_in_source(p, s->source, slot),
                                   !find_word(template, name) &&
                                       !find_word(s->source->template_parameters, name)};
    }
    return count;
}

static bool is_needed(const gatherer *g, const operation *op, const macro *macros, size_t count,
                      const char *name) {
    const kernel_source *code = op->step->source;
    for (const macro *other = macros; other < macros + count; other++)
        if (other->is_allowed && other->value.kind == VALUE_STRING &&
            find_word(other->value.string, name))
            return true;
    bool chooses_header =
        code->has_named_headers &&
        header_names_test(code->text, &(macro_text){.name = name, .name_length = strlen(name)});
    return code->pastes_tokens || chooses_header || find_word(code->text, name) ||
           find_word(op->defines, name) || find_word(g->options.defines, name);
}

static void mark_if_tested(const kernel_source *code, const macro_text *defined, text *out) {
    if (code->has_named_headers && header_names_test(code->text, defined))
        header_names_mark(defined, out);
}

static bool write_macro(const kernel_source *code, const macro *m, text *out, kerf_error *err) {
    short_text digits;
    const char *body = value_text(m->value, &digits);
    mark_if_tested(code,
                   &(macro_text){.name = m->name,
                                 .name_length = strlen(m->name),
                                 .body = body,
                                 .body_length = strlen(body)},
                   out);
    return overrides_write_value(code, m->name, body, m->is_allowed, out, err);
}

/* #define lines from the options or from a step. */
static bool write_given(gatherer *g, const kernel_source *code, const char *lines, text *out) {
    macro_text given;
    for (const char *line = lines; *line; line = code_next_line(line)) {
        if (code_read_define(line, &given))
            mark_if_tested(code, &given, out);
        text_append(out, line, (size_t)(code_next_line(line) - line));
    }
    return !out->failed || fail_memory(g->err);
}

static bool write_step_defines(gatherer *g, const operation *op, text *out) {
    arena *memory = &g->recipe->memory;
    const char *line = op->defines;
    for (size_t i = 0; i < op->step->defines.count; i++, line = code_next_line(line)) {
        const char *name = op->step->defines.items[i].name;
        const char *start = line + strlen("#define ") + strlen(name) + 1;
        macro m = {name, value_string(arena_copy(memory, start, strcspn(start, "\n"))), true};
        if (!m.value.string)
            return fail_memory(g->err);
        if (!write_macro(op->step->source, &m, out, g->err))
            return false;
    }
    return true;
}

static bool make_prologue(gatherer *g, const operation *op, const char **out) {
    const kernel_source *code = op->step->source;
    macro macros[MAX_CONSTANTS + MAX_PARAMETERS];
    size_t count = list_macros(&g->recipe->problem, op->step, macros);
    text prologue = {0};
    bool ok = write_given(g, code, g->options.defines, &prologue);
    for (const macro *m = macros; ok && m < macros + count; m++)
        ok = !is_needed(g, op, macros, count, m->name) || write_macro(code, m, &prologue, g->err);
    ok = ok && write_step_defines(g, op, &prologue);
    *out = text_finish(&prologue, &g->recipe->memory);
    return ok && (*out || fail_memory(g->err));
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
                       .source = code->tunable,
                       .source_hash = code->tunable_hash,
                       .compiler = sp->compiler,
                       .prologue = prologue,
                       .options = g->options.others,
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
        const char *prologue;
        if (!make_prologue(g, op, &prologue))
            return false;
        for (op->program = 0; op->program < r->program_count; op->program++)
            if (r->programs[op->program].source == code->tunable &&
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
