#include "tuner/check/declared.h"

#include "base/clock.h"
#include "tuner/draft/inputs.h"
#include "tuner/space/config.h"
#include "tuner/space/document.h"
#include "tuner/space/walk.h"

typedef struct comparison {
    const recipe *recipe;
    const operation *op;
    text *warnings; /* NULL: compare the block alone */
    bool disagrees;
} comparison;

/* ---- Types ---- */

typedef enum agreement { AGREES, MAY_BE_MEANT, DISAGREES } agreement;

static agreement compare_types(const buffer *b, element_type held, data_type pointer) {
    element_type wanted = type_component(pointer.element), given = type_component(held);
    bool is_bits = !type_is_float(wanted);
    if (wanted == given ||
        (is_bits && type_bytes(wanted) == 1 && type_bytes(given) == 1 && given >= TYPE_F16))
        return AGREES;
    /* OpenCL has only the bits of bf16, and half is often passed so. */
    if (is_bits && type_is_float(given) && type_bytes(wanted) == 2 && type_bytes(given) == 2)
        return AGREES;
    bool differs_in_sign =
        is_bits && !type_is_float(given) && type_bytes(wanted) == type_bytes(given);
    bool is_packed = is_bits && type_bytes(given) < type_bytes(wanted) * pointer.lanes &&
                     (type_bytes(given) <= 2 || pointer.lanes * type_bytes(wanted) == 16);
    bool is_bytes =
        is_bits && type_bytes(wanted) == 1 && pointer.lanes == 1 && wanted != TYPE_BOOL && b->pitch;
    if (is_bytes)
        return AGREES;
    return differs_in_sign || is_packed || b->role == ROLE_SCRATCH ? MAY_BE_MEANT : DISAGREES;
}

static void compare_buffer(machine *m, comparison *c, const token *place, const char *name,
                           data_type type, const argument *given) {
    const problem *p = &c->recipe->problem;
    const buffer *b = &p->space->buffers[given->buffer];
    if (p->space->captured) /* its buffers are whole allocations, which may hold several types */
        return;
    element_type held = problem_buffer_type(p, b);
    agreement verdict = compare_types(b, held, type);
    const char *message = work_printf(
        m->w, "%s: %s of %s points to %s, but the buffer %s holds %s; give it \"type\": \"%s\"",
        token_place(m->w, place), name, m->kernel->name->text, TYPE_NAMES[type.element], b->name,
        TYPE_NAMES[held], TYPE_NAMES[type.element]);
    c->disagrees = verdict == DISAGREES;
    if (c->disagrees)
        work_give_up(m->w, "%s", message);
    bool is_users = !p->space->document->embedded;
    if (verdict == MAY_BE_MEANT && is_users && !strstr(text_string(c->warnings), message))
        text_printf(c->warnings, "%s, unless that is meant\n", message);
}

static void compare_argument(machine *m, comparison *c, const token *place, const char *name,
                             data_type type, const argument *given) {
    if (given->kind == ARG_BUFFER && type.kind == DATA_NUMBER && type.pointers == 1)
        compare_buffer(m, c, place, name, type, given);
    if (given->kind != ARG_STRUCT || type.pointers)
        return;
    field_list fields = type_fields(m, type);
    for (size_t i = 0; fields.count == given->field_count && i < fields.count; i++)
        compare_argument(m, c, place, work_printf(m->w, "%s.%s", name, fields.items[i].name),
                         fields.items[i].type, &given->fields[i]);
}

static void compare_arguments(machine *m, comparison *c) {
    declaration_list parameters = entity_parameters(m->u, m->kernel);
    const argument *list = &c->op->step->args;
    size_t next = 0;
    for (size_t i = 0; i < list->field_count && next < parameters.count; i++) {
        if (list->fields[i].kind == ARG_LOCAL && BACKEND_TRAITS[m->u->backend].has_dynamic_shared)
            continue;
        const declaration *d = &parameters.items[next++];
        data_type type = type_of_declared(m->u, m->frame->types, d);
        type.pointers += d->lengths.count > 0;
        compare_argument(m, c, d->name ? d->name : d->specifiers.first,
                         d->name ? d->name->text : work_printf(m->w, "argument %zu", next), type,
                         &list->fields[i]);
    }
}

/* ---- Blocks ---- */

static const token *find_attribute(const entity *function, const char *name) {
    const token *t = function->head.first;
    while (t + 1 < function->head.end && !token_is(t, name))
        t++;
    return t;
}

static void compare_block(machine *m, kernel_inputs *in, comparison *c) {
    const uint64_t *block = c->op->launch.block;
    term_list bounds = inputs_attribute(m, in, "__launch_bounds__");
    term_list required = inputs_attribute(m, in, "reqd_work_group_size");
    double threads = (double)(block[0] * block[1] * block[2]), wanted[3] = {0};
    if (bounds.count && threads > term_value(m->g, bounds.items[0])) {
        c->disagrees = true;
        work_give_up(
            m->w,
            "%s: the __launch_bounds__ of %s allow %.0f threads in a block, but the launch "
            "has %.0f; use a smaller block, rule it out with a constraint, or raise the bound",
            token_place(m->w, find_attribute(m->kernel, "__launch_bounds__")),
            m->kernel->name->text, term_value(m->g, bounds.items[0]), threads);
    }
    for (size_t axis = 0; required.count == 3 && axis < 3; axis++) {
        wanted[axis] = term_value(m->g, required.items[axis]);
        c->disagrees |= wanted[axis] >= 1 && wanted[axis] != (double)block[axis];
    }
    if (c->disagrees)
        work_give_up(
            m->w,
            "%s: the reqd_work_group_size of %s is %.0f x %.0f x %.0f, but the launch's block "
            "is %.0f x %.0f x %.0f; give both the same parameters or numbers",
            token_place(m->w, find_attribute(m->kernel, "reqd_work_group_size")),
            m->kernel->name->text, wanted[0], wanted[1], wanted[2], (double)block[0],
            (double)block[1], (double)block[2]);
}

/* ---- Launches ---- */

static size_t count_namesakes(const unit *u, const entity *function) {
    size_t count = 0;
    for (size_t i = 0; i < u->kernels.count; i++)
        count += strcmp(u->kernels.items[i]->qualified_name, function->qualified_name) == 0;
    return count;
}

/* The space's name for the kernel gives its template's arguments, as a launch in host code would.
 */
static bool take_template_arguments(machine *m, const node *name) {
    m->launch.template_words = name->templates;
    for (size_t i = 0; i < m->kernel->templates.count; i++) {
        const template_parameter *p = &m->kernel->templates.items[i];
        if (i >= name->templates.count)
            return p->usual.first < p->usual.end;
        span words = name->templates.items[i];
        datum given = p->is_type ? datum_unknown(m, type_in_frame(m, words))
                                 : datum_of(evaluate_span(m, words));
        if (p->is_type ? given.type.kind == DATA_UNKNOWN : p->is_number && given.number->varies)
            return false;
        LIST_ADD(m->w, m->launch.templates, given);
    }
    return true;
}

static void compare_launch(workspace *w, void *context) {
    comparison *c = context;
    const problem *p = &c->recipe->problem;
    const program *code = &c->recipe->programs[c->op->program];
    int capability = (int)p->slots[SLOT_COMPUTE_CAPABILITY].integer;
    unit *u = unit_read(w, p->device.backend, capability, code->prologue, code->source);
    const char *named = c->op->kernel;
    entity *found = unit_find_kernel(u, work_copy(w, named, strcspn(named, "< ")));
    if (!found || count_namesakes(u, found) > 1)
        return;
    machine *m = machine_create(u, found);
    token_list expanded = {0};
    macros_expand(w, u->source.macros, tokens_read(w, named), &expanded);
    if (!take_template_arguments(m, parse_expression(w, tokens_finish(w, expanded))))
        return;
    kernel_inputs *in = inputs_bind_templates(m);
    if (c->warnings)
        compare_arguments(m, c);
    compare_block(m, in, c);
}

static bool limits_blocks(const char *code) {
    return strstr(code, "__launch_bounds__") || strstr(code, "reqd_work_group_size");
}

static bool is_repeat(const schedule *s, const operation *op) {
    for (const operation *earlier = s->operations; earlier < op; earlier++)
        if (earlier->step == op->step)
            return true;
    return false;
}

static bool compare_recipe(const recipe *r, text *warnings, kerf_error *err) {
    enum { MOST_LAUNCHES = 256 };
    const schedule *s = r->schedules;
    for (size_t i = 0; i < s->count && i < MOST_LAUNCHES; i++) {
        comparison c = {.recipe = r, .op = &s->operations[i], .warnings = warnings};
        if (c.op->kind != STEP_LAUNCH || is_repeat(s, c.op))
            continue;
        const char *code = r->programs[c.op->program].source;
        if (strlen(code) <= DRAFT_MAX_BYTES && (warnings || limits_blocks(code)) &&
            !work_run(compare_launch, &c, err) && (c.disagrees || err->code == KERF_NO_MEMORY))
            return false;
    }
    return true;
}

/* A configuration that cannot be worked out is left to the other checks. */
static bool compare_configuration(const problem *p, const value_index *config, bool of_reference,
                                  text *warnings, kerf_error *err) {
    recipe r;
    bool is_made =
        of_reference ? recipe_make_reference(p, config, &r, err) : recipe_make(p, config, &r, err);
    bool ok = !is_made || compare_recipe(&r, warnings, err);
    recipe_free(&r);
    return ok;
}

static bool warn_if_beyond(const problem *p, const value_index *config, text *warnings) {
    kerf_error why;
    if (!recipe_is_possible(p, config, &why) || compare_configuration(p, config, false, NULL, &why))
        return false;
    text_add(warnings, "with ");
    config_describe(p->space, config, warnings);
    text_printf(warnings, ": %s\n", why.message);
    return true;
}

/* Each value beside the default's others, and then some configurations at random. */
static bool try_other_blocks(const problem *p, const value_index *usual, text *warnings,
                             kerf_error *err) {
    enum { SECONDS = 3, DRAWS = 50 };
    double deadline = clock_now() + SECONDS;
    value_index config[MAX_PARAMETERS];
    for (size_t i = 0; i < p->space->parameter_count; i++)
        for (size_t j = 0; j < p->space->parameters[i].value_count && clock_now() < deadline; j++) {
            memcpy(config, usual, sizeof config);
            config[i] = (value_index)j;
            if (j != usual[i] && warn_if_beyond(p, config, warnings))
                return true;
        }
    walk *w = walk_create(p);
    rng random = {1};
    if (!w)
        return fail_memory(err);
    for (int i = 0; i < DRAWS && p->space->parameter_count > 1 && clock_now() < deadline; i++)
        if (!walk_sample(w, &random, config) || warn_if_beyond(p, config, warnings))
            break;
    walk_destroy(w);
    return true;
}

bool declared_check(const problem *p, const value_index *config, text *warnings, kerf_error *err) {
    bool has_limits = false;
    for (size_t i = 0; i < p->space->source_count; i++)
        has_limits |= limits_blocks(p->space->sources[i]->text);
    return compare_configuration(p, config, false, warnings, err) &&
           (p->space->reference != REFERENCE_LAUNCHES ||
            compare_configuration(p, config, true, warnings, err)) &&
           (!has_limits || try_other_blocks(p, config, warnings, err));
}
