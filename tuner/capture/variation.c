/* What may vary in a captured launch. The drafter reads the kernel as it does for `kerf init`, but
 * here the launch and its arguments are known. So the default is the program's own launch, and the
 * grid always covers the work that it did. */
#include "tuner/capture/capture.h"
#include "tuner/draft/drafter.h"
#include "tuner/space/code_text.h"

#include <math.h>

typedef struct varier {
    const capture *c;
    drafter d;
    bool driver_chooses;
    symbol *free_sizes[3]; /* of the block's axes that kerf made a parameter for */
    double block[3], grid[3];
    variation out;
} varier;

static bool is_parameter(const atom *a) {
    return symbol_of(a) && symbol_of(a)->use == USE_PARAMETER;
}

/* Whether it can be written in the space. */
static bool is_known(drafter *d, const term *t) {
    if (!t || t->varies)
        return false;
    atom_list atoms = term_atoms(d->g, term_settle(d->g, t));
    for (size_t i = 0; i < atoms.count; i++) {
        const symbol *s = symbol_of(atoms.items[i]);
        if (s && !is_parameter(atoms.items[i]) && s->origin != FROM_DEVICE)
            return false;
    }
    return true;
}

static const char *json_of(drafter *d, const term *t) {
    t = term_settle(d->g, t);
    return term_is_number(t) ? work_printf(d->w, "%.0f", term_constant(t))
                             : work_quote(d->w, term_print(d->g, t));
}

static void bind_numbers(varier *v) {
    drafter *d = &v->d;
    for (size_t i = 0; i < d->in->arguments.count; i++) {
        const input *in = &d->in->arguments.items[i];
        const taken_argument *a = &v->c->launch->arguments[i];
        if (in->value && a->kind == TAKEN_VALUE && a->bytes == type_bytes(in->type.element))
            symbol_define(
                d->g, in->value->atom,
                term_number(d->g, element_load(in->type.element, v->c->launch->values + a->at)));
    }
}

static const term *free_size(varier *v, size_t axis) {
    drafter *d = &v->d;
    const char *name = work_printf(d->w, "THREADS_%c", "XYZ"[axis]);
    while (find_word(d->source->code, name))
        name = work_printf(d->w, "%s_", name);
    symbol *s = v->free_sizes[axis] = symbol_create(d->m, name, FROM_HOST, v->block[axis]);
    s->use = USE_PARAMETER;
    if (v->driver_chooses)
        s->atom->name = work_printf(d->w, "max(%s, 1)", name);
    return term_of(d->g, s->atom);
}

static void choose_block(varier *v, size_t axis) {
    drafter *d = &v->d;
    const axis_clues *clues = &d->clues[axis];
    bool is_written_for_it =
        !v->driver_chooses && clues->block && term_value(d->g, clues->block) == v->block[axis];
    if (is_written_for_it)
        d->block[axis] = clues->block;
    else if (clues->has_threads && v->block[axis] * v->grid[axis] > 1 &&
             (clues->asks_block_size || !clues->has_blocks))
        d->block[axis] = free_size(v, axis);
    else
        d->block[axis] = term_number(d->g, v->block[axis]);
    symbol_define(d->g, d->m->block_size[axis]->atom, d->block[axis]);
}

/* Whatever is no parameter keeps the value that it was built with. */
static void fix_definitions(drafter *d) {
    for (size_t i = 0; i < d->m->symbols.count; i++) {
        symbol *s = d->m->symbols.items[i];
        bool is_built_in = s->origin == FROM_DEFINITION || s->origin == FROM_TEMPLATE;
        if (is_built_in && s->use != USE_PARAMETER && !s->atom->formula)
            symbol_define(d->g, s->atom, term_number(d->g, s->atom->sample));
    }
}

/* Each size that leaves a remainder gives way to the nearest below it that leaves none. */
static void keep_divisors(varier *v, symbol *s, double threads) {
    size_t count = 1;
    for (size_t i = 1; i < s->values.count; i++) {
        double size = s->values.items[i], least = size / 2;
        while (size > least && fmod(threads, size) != 0)
            size--;
        if (size > least && size != *s->values.items)
            s->values.items[count++] = size;
    }
    s->values.count = count;
    if (count == 1 && !v->driver_chooses && *s->values.items > 1)
        LIST_ADD(v->d.w, s->values, 1);
}

static const term *choose_grid(varier *v, size_t axis) {
    drafter *d = &v->d;
    algebra *g = d->g;
    const axis_clues *clues = &d->clues[axis];
    const term *tile = is_known(d, clues->tile) ? term_settle(g, clues->tile) : NULL;
    if (!tile || !term_is_whole(tile) || !(term_value(g, tile) >= 1))
        tile = term_settle(g, d->block[axis]);
    if (!clues->has_blocks || term_is_number(tile))
        return term_number(g, v->grid[axis]);
    double each = term_value(g, tile), covered = v->grid[axis] * each;
    double length =
        clues->is_guarded && is_known(d, clues->length) ? term_value(g, clues->length) : 0;
    double amount = ceil(length / each) == v->grid[axis] ? length : covered;
    double common = tile->count == 1 ? tile->products->coefficient : 1;
    common = fmod(amount, common) == 0 ? common : 1;
    const term *work = term_number(g, amount / common);
    tile = term_ratio(g, tile, term_number(g, common));
    LIST_ADD(d->w, d->conditions, term_c_operator(g, "<=", term_number(g, 1), tile));
    /* Without a test in the kernel, a thread too many would reach past the data. */
    if (!clues->is_guarded && !clues->asks_grid_size) {
        LIST_ADD(d->w, d->conditions,
                 term_c_operator(g, "==", term_c_operator(g, "%", work, tile), term_number(g, 0)));
        if (v->free_sizes[axis] && term_atom(tile) == v->free_sizes[axis]->atom)
            keep_divisors(v, v->free_sizes[axis], amount / common);
    }
    return term_operate(g, "ceil_div", work, tile, NULL);
}

/* Never less than the program gave, unless the kernel's indices show that less will do. */
static const char *shared_json(varier *v, const region *memory, uint64_t bytes) {
    drafter *d = &v->d;
    const term *given = term_number(d->g, (double)bytes);
    const term *needed = memory ? shapes_shared_bytes(d, memory) : NULL;
    if (!is_known(d, needed) || !(term_value(d->g, needed) <= (double)bytes))
        needed = term_operate(d->g, "ceil_div", term_multiply(d->g, given, launch_threads(d)),
                              term_number(d->g, v->block[0] * v->block[1] * v->block[2]), NULL);
    else if (term_value(d->g, needed) == (double)bytes)
        return json_of(d, needed);
    return json_of(d, v->driver_chooses ? given : term_operate(d->g, "max", given, needed, NULL));
}

static void write_shared_memory(varier *v) {
    const taken_launch *l = v->c->launch;
    const machine *m = v->d.m;
    v->out.local_bytes = work_array(m->w, l->argument_count, sizeof *v->out.local_bytes);
    for (size_t i = 0; i < l->argument_count; i++)
        if (l->arguments[i].kind == TAKEN_LOCAL)
            v->out.local_bytes[i] = shared_json(
                v, i < v->d.in->arguments.count ? v->d.in->arguments.items[i].memory : NULL,
                l->arguments[i].bytes);
    const region *dynamic = NULL;
    size_t count = 0;
    for (size_t i = 0; i < m->regions.count; i++)
        if (m->regions.items[i]->kind == REGION_DYNAMIC_SHARED && ++count)
            dynamic = m->regions.items[i];
    if (l->shared_bytes)
        v->out.shared = shared_json(v, count == 1 ? dynamic : NULL, l->shared_bytes);
}

/* 0 stands for the driver's own choice, which is of all axes or none. */
static void write_driver_block(varier *v) {
    workspace *w = v->d.w;
    const char *first = NULL;
    for (size_t axis = 0; axis < 3; axis++) {
        symbol *s = v->free_sizes[axis];
        if (!s)
            continue;
        *s->values.items = 0;
        if (axis > 0)
            LIST_ADD(w, s->values, 1);
        if (first)
            LIST_ADD(w, v->out.constraints,
                     work_printf(w, "\"(%s == 0) == (%s == 0)\"", first, s->name));
        first = first ? first : s->name;
    }
    v->out.driver_block = first ? work_printf(w, "\"%s == 0\"", first) : "1";
}

static void write_choices(varier *v) {
    enum { MOST_LENGTH = 200 };
    drafter *d = &v->d;
    workspace *w = d->w;
    for (size_t i = 0; i < d->conditions.count; i++) {
        const term *test = term_settle(d->g, d->conditions.items[i]);
        if (is_known(d, test) && condition_is_needed(d, test) &&
            strlen(json_of(d, test)) < MOST_LENGTH)
            work_add_once(w, &v->out.constraints, json_of(d, test));
    }
    if (v->driver_chooses)
        write_driver_block(v);
    for (size_t i = 0; i < d->m->symbols.count; i++) {
        const symbol *s = d->m->symbols.items[i];
        string_list values = {0};
        if (s->use != USE_PARAMETER)
            continue;
        for (size_t j = 0; j < s->values.count; j++)
            work_add_once(w, &values, work_printf(w, "%.0f", s->values.items[j]));
        LIST_ADD(w, v->out.parameter_names, s->name);
        LIST_ADD(w, v->out.parameters,
                 work_printf(w, "\"%s\": [%s]", s->name, work_join(w, values, ", ")));
    }
}

static const char *axes_json(varier *v, const term *const axes[3]) {
    size_t count = 3;
    while (count > 1 && v->block[count - 1] * v->grid[count - 1] == 1)
        count--;
    string_list items = {0};
    for (size_t axis = 0; axis < count; axis++)
        LIST_ADD(v->d.w, items, json_of(&v->d, axes[axis]));
    return work_printf(v->d.w, "[%s]", work_join(v->d.w, items, ", "));
}

static const char *name_in_source(varier *v) {
    const drafter *d = &v->d;
    span_list given = d->m->launch.template_words;
    if (given.count == 0 || given.count != d->in->templates.count)
        return v->c->name.shown;
    string_list items = {0};
    for (size_t i = 0; i < given.count; i++) {
        const symbol *s = d->in->templates.items[i].value;
        LIST_ADD(d->w, items,
                 s && s->use == USE_PARAMETER ? s->name : span_text(d->w, given.items[i]));
    }
    return work_printf(d->w, "%s<%s>", v->c->name.qualified, work_join(d->w, items, ", "));
}

static void read_kernel(varier *v, const reading *r) {
    kernel_inputs *in;
    machine *m = signature_bind(v->c, r, &in);
    v->d = (drafter){.w = m->w, .g = m->g, .m = m, .source = r, .in = in};
    memcpy(v->d.known_block, v->block, sizeof v->block);
    inputs_run_kernel(m, in);
    parameters_note_uses(&v->d);
    bind_numbers(v);
    indexing_gather(&v->d);
    clues_find(&v->d);
}

static void vary(varier *v) {
    drafter *d = &v->d;
    for (size_t axis = 0; axis < 3; axis++)
        choose_block(v, axis);
    parameters_choose(d);
    fix_definitions(d);
    for (size_t axis = 0; axis < 3; axis++) {
        if (!is_known(d, d->block[axis]))
            work_give_up(d->w, "its block depends on an argument");
        d->grid[axis] = choose_grid(v, axis);
        symbol_define(d->g, d->m->grid_size[axis]->atom, d->grid[axis]);
    }
    parameters_constrain(d);
    write_shared_memory(v);
    v->out.block = axes_json(v, d->block);
    v->out.grid = axes_json(v, d->grid);
    v->out.kernel = work_quote(d->w, name_in_source(v));
    write_choices(v);
}

static void vary_with_source(workspace *w, void *context) {
    varier *v = context;
    (void)w;
    read_kernel(v, &v->c->code.reading);
    vary(v);
}

/* As a kernel that may use every index, and tests none. */
static void vary_unknown_kernel(varier *v) {
    reading *blank = WORK_NEW(v->c->w, reading);
    *blank = reading_as_built(v->c->w, BACKEND_CUDA, "", "__global__ void kernel() {}", NULL);
    read_kernel(v, blank);
    for (size_t axis = 0; axis < 3; axis++)
        v->d.clues[axis] =
            (axis_clues){.has_threads = true, .has_blocks = true, .asks_block_size = true};
    vary(v);
}

variation variation_choose(const capture *c, bool use_source) {
    const thread_shape *shape = &c->launch->shape;
    varier start = {.c = c, .driver_chooses = shape->block[0] == 0};
    for (size_t axis = 0; axis < 3; axis++) {
        start.block[axis] = fmax((double)shape->block[axis], 1);
        start.grid[axis] = (double)shape->threads[axis] / start.block[axis];
        if (start.grid[axis] != floor(start.grid[axis]))
            work_give_up(
                c->w, "its last work-group is smaller than the others, which a space cannot give");
    }
    varier v = start;
    if (use_source && c->code.reading.kernel && work_try(c->w, vary_with_source, &v))
        return v.out;
    v = start;
    vary_unknown_kernel(&v);
    v.out.kernel = work_quote(c->w, use_source ? c->name.shown : c->name.compiled);
    return v.out;
}
