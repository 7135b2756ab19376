/* The space's text, and a line on each guess in it. */
#include "tuner/draft/drafter.h"
#include "tuner/draft/layout.h"
#include "tuner/draft/names.h"
#include "tuner/space/code_text.h"
#include "tuner/space/expr.h"

#include <math.h>

typedef struct writer {
    drafter *d;
    workspace *w;
    string_list names, buffer_names; /* in use */
    term_list printed;
} writer;

static bool is_free_name(const writer *out, const string_list *used, const char *name) {
    return name_index(name, used->items, used->count) < 0 &&
           (used == &out->buffer_names || (expr_name_is_allowed(name) && strcmp(name, "i") != 0));
}

/* A parameter that is the draft's own must be no word of the source, which it would replace. */
static const char *claim_name(writer *out, string_list *used, const char *wanted, bool is_macro) {
    wanted = strrchr(wanted, ':') ? strrchr(wanted, ':') + 1 : wanted;
    wanted = is_identifier(wanted) ? wanted : "unnamed";
    const char *name = wanted;
    for (int i = 2;
         !is_free_name(out, used, name) || (is_macro && find_word(out->d->source->code, name)); i++)
        name = work_printf(out->w, "%s_%d", wanted, i);
    LIST_ADD(out->w, *used, name);
    return name;
}

/* The host's `dims.x` is known by its field alone. */
static const char *size_name(const symbol *s) {
    static const char *const names[] = {"width", "height", "depth"};
    int axis = name_index(s->name, AXIS_NAMES, 3);
    return s->origin == FROM_HOST && axis >= 0 ? names[axis] : s->name;
}

static void name_symbols(writer *out) {
    const machine *m = out->d->m;
    for (size_t i = 0; i < out->d->source->open.count; i++)
        LIST_ADD(out->w, out->names, out->d->source->open.items[i].name);
    for (size_t i = 0; i < m->symbols.count; i++)
        if (m->symbols.items[i]->in_kernel || (m->symbols.items[i]->origin == FROM_DEFINITION &&
                                               m->symbols.items[i]->use == USE_PARAMETER))
            LIST_ADD(out->w, out->names, m->symbols.items[i]->name);
    for (size_t i = 0; i < m->symbols.count; i++) {
        symbol *s = m->symbols.items[i];
        if (s->use == USE_PARAMETER && s->origin == FROM_HOST)
            s->atom->name = claim_name(out, &out->names, s->name, true);
        else if (s->use == USE_SIZE || s->origin == FROM_ARGUMENT)
            s->atom->name = claim_name(out, &out->names, size_name(s), false);
    }
}

static const char *number_json(writer *out, double number) {
    return work_printf(out->w, "%s", number_text(number).string);
}

static const term *unknown_as_one(algebra *g, atom *a, void *context) {
    (void)context;
    return a->kind == ATOM_UNKNOWN ? term_number(g, 1) : NULL;
}

/* A draft with a gap that is pointed out is of more use than none. */
static const term *writable(writer *out, const term *t) {
    algebra *g = out->d->g;
    const term *settled = term_settle(g, t);
    if (!settled->varies)
        return settled;
    const term *filled = term_rewrite(g, settled, unknown_as_one, NULL);
    work_add_once(out->w, &out->d->guesses,
                  "some numbers could not be worked out, and 1 stands for each: check the shapes, "
                  "the grid and the arguments");
    return filled;
}

/* Also makes a constant of each definition that it names. */
static const char *expression(writer *out, const term *t) {
    t = writable(out, t);
    atom_list atoms = term_atoms(out->d->g, t);
    for (size_t i = 0; i < atoms.count; i++) {
        symbol *s = symbol_of(atoms.items[i]);
        if (s && !s->use && s->in_kernel)
            s->use = USE_CONSTANT;
    }
    return term_print(out->d->g, t);
}

static const char *expression_json(writer *out, const term *t) {
    t = writable(out, t);
    if (term_is_number(t))
        return number_json(out, ceil(term_constant(t)));
    return work_quote(out->w, expression(out, t));
}

static const char *list_json(writer *out, const term *const *terms, size_t count) {
    string_list items = {0};
    for (size_t i = 0; i < count; i++)
        LIST_ADD(out->w, items, expression_json(out, terms[i]));
    return work_printf(out->w, "[%s]", work_join(out->w, items, ", "));
}

/* ---- Buffers ---- */

static const char *role_of(const drafted_buffer *b) {
    const region *memory = b->memory;
    if (!b->argument)
        return "table";
    if (memory->kind == REGION_IMAGE)
        return b->argument->type.kind == DATA_SURFACE ? "out" : "in";
    if (memory->type.is_const || !memory->is_written)
        return "in";
    return memory->is_read || memory->is_atomic || memory->escapes ? "inout" : "out";
}

static const char *fill_of(writer *out, const drafted_buffer *b) {
    const region *memory = b->memory;
    const datum *given = b->argument ? b->argument->given : NULL;
    if (memory->holds_indices) {
        const term *limit = term_of(out->d->g, memory->value_limit->atom);
        const char *last = expression_json(out, term_plus(out->d->g, limit, -1));
        GUESS(out->d, "%s holds indices, so it is filled with numbers from 0 to %s%s", b->name,
              expression(out, term_plus(out->d->g, limit, -1)),
              memory->starts_loops ? ", sorted" : "");
        if (memory->scatters &&
            !memory->starts_loops) /* so that no two threads write one element */
            return work_printf(out->w, "\"i %% (%s)\"", expression(out, limit));
        return work_printf(out->w, "{\"range\": [0, %s]%s}", last,
                           memory->starts_loops ? ", \"sorted\": true" : "");
    }
    bool is_zeroed = given && given->memory && given->memory->is_zeroed;
    return memory->is_atomic && (is_zeroed || !given) ? "0" : NULL;
}

static const char *buffer_json(writer *out, drafted_buffer *b, const char *role) {
    const char *shape = list_json(out, b->shape.items, b->shape.count);
    GUESS(out->d, "%s has the role %s, and the shape %s from %s", b->name, role, shape, b->basis);
    const char *fill = strcmp(role, "out") != 0 ? fill_of(out, b) : NULL;
    const char *more = fill ? work_printf(out->w, ", \"fill\": %s", fill) : "";
    if (!b->argument)
        more = work_printf(out->w, "%s, \"symbol\": %s", more, work_quote(out->w, b->memory->name));
    return work_printf(out->w, "\"%s\": {\"type\": \"%s\", \"shape\": %s, \"role\": \"%s\"%s}",
                       b->name, TYPE_NAMES[b->element], shape, role, more);
}

static string_list write_buffers(writer *out) {
    drafter *d = out->d;
    string_list items = {0};
    drafted_buffer *last = NULL;
    bool has_output = false;
    for (drafted_buffer *b = d->buffers.items; b && b < d->buffers.items + d->buffers.count; b++) {
        b->name = claim_name(out, &out->buffer_names, b->memory->name, false);
        has_output |= word_is_among(role_of(b), "out inout");
        last = b->argument && b->memory->kind == REGION_BUFFER ? b : last;
    }
    if (!has_output && !last)
        work_give_up(d->w, "%s takes no pointer to write through, so nothing could be verified",
                     d->m->kernel->name->text);
    for (drafted_buffer *b = d->buffers.items; b && b < d->buffers.items + d->buffers.count; b++) {
        const char *item = buffer_json(out, b, b == last && !has_output ? "inout" : role_of(b));
        LIST_ADD(out->w, items, item);
    }
    for (size_t i = 0; i < d->m->constant_numbers.count; i++) {
        constant_input c = d->m->constant_numbers.items[i];
        const char *name = claim_name(out, &out->buffer_names, c.value->name, false);
        LIST_ADD(out->w, items,
                 work_printf(out->w,
                             "\"%s\": {\"type\": \"%s\", \"shape\": [1], \"role\": \"table\", "
                             "\"fill\": \"%s\", \"symbol\": \"%s\"}",
                             name, TYPE_NAMES[c.type.element], c.value->atom->name, c.value->name));
    }
    return items;
}

/* ---- Arguments ---- */

static const drafted_buffer *buffer_of(const drafter *d, const input *in) {
    const drafted_buffer *b = d->buffers.items;
    while (b->argument != in)
        b++;
    return b;
}

static const char *host_word(const datum *record, const char *field) {
    const slot *found = record && record->fields ? slot_find(*record->fields, field) : NULL;
    if (found && found->value.fields)
        return host_word(&found->value, "0");
    return found && found->value.word ? found->value.word : "";
}

static const char *texture_json(writer *out, const input *in) {
    static const char *const addresses[][2] = {{"cudaAddressModeWrap", "wrap"},
                                               {"cudaAddressModeMirror", "mirror"},
                                               {"cudaAddressModeBorder", "border"}};
    string_list items = {0};
    LIST_ADD(out->w, items,
             work_printf(out->w, "\"texture\": \"%s\"", buffer_of(out->d, in)->name));
    if (word_is_among(host_word(in->given, "filterMode"), "cudaFilterModeLinear"))
        LIST_ADD(out->w, items, "\"filter\": \"linear\"");
    const slot *field =
        in->given && in->given->fields ? slot_find(*in->given->fields, "normalizedCoords") : NULL;
    bool is_normalised = field && term_value(out->d->g, field->value.number) == 1;
    /* Without normalised coordinates CUDA clamps in place of wrapping or mirroring. */
    for (size_t i = is_normalised ? 0 : 2; i < COUNT_OF(addresses); i++)
        if (word_is_among(host_word(in->given, "addressMode"), addresses[i][0]))
            LIST_ADD(out->w, items, work_printf(out->w, "\"address\": \"%s\"", addresses[i][1]));
    if (is_normalised)
        LIST_ADD(out->w, items, "\"normalised\": true");
    return work_printf(out->w, "{%s}", work_join(out->w, items, ", "));
}

static const char *pointer_json(writer *out, const input *in) {
    if (in->memory->kind == REGION_DYNAMIC_SHARED) {
        GUESS(out->d, "%s needs %s bytes", in->name, expression(out, in->memory->bytes));
        return work_printf(out->w, "{\"local\": %s}", expression_json(out, in->memory->bytes));
    }
    const drafted_buffer *b = buffer_of(out->d, in);
    if (!in->type.pointers && in->type.kind == DATA_TEXTURE)
        return texture_json(out, in);
    if (!in->type.pointers && in->type.kind == DATA_SURFACE)
        return work_printf(out->w, "{\"surface\": \"%s\"}", b->name);
    if (!in->type.pointers) {
        GUESS(out->d, "%s is a tensor map: give it the kernel's own type and box", in->name);
        return work_printf(out->w, "{\"tensor_map\": \"%s\", \"box\": [16, 16]}", b->name);
    }
    if (!b->offset)
        return work_quote(out->w, b->name);
    GUESS(out->d, "the kernel reads before the start of %s, so it gets a pointer further in",
          b->name);
    return work_printf(out->w, "{\"buffer\": \"%s\", \"offset\": %s}", b->name,
                       expression_json(out, b->offset));
}

/* A scalar may not follow the parameters, so such a number is worked out in the launch. */
static bool is_inline(drafter *d, const symbol *s) {
    const term *amount = term_settle(d->g, term_of(d->g, s->atom));
    return s->atom->formula && !s->atom->is_real &&
           (term_has_use(d, amount, USE_PARAMETER) || term_has_use(d, amount, USE_SCALAR) ||
            term_atom(amount));
}

static const char *argument_json(writer *out, const input *in) {
    const char *one = "{\"sampler\": {}}";
    string_list items = {0};
    if (in->memory) {
        one = pointer_json(out, in);
    } else if (in->value) {
        const term *amount = term_of(out->d->g, in->value->atom);
        one = work_printf(out->w, "{\"%s\": \"%s\"}", TYPE_NAMES[in->type.element],
                          is_inline(out->d, in->value) ? expression(out, amount)
                                                       : in->value->atom->name);
    } else if (in->type.kind != DATA_SAMPLER) {
        for (size_t i = 0; i < in->fields.count; i++)
            LIST_ADD(out->w, items, argument_json(out, &in->fields.items[i]));
        one = work_printf(out->w, "{\"struct\": [%s]}",
                          items.count ? work_join(out->w, items, ", ") : "{\"u8\": 0}");
    }
    items = (string_list){0};
    for (size_t i = 0; i < in->count; i++)
        LIST_ADD(out->w, items, one);
    return work_join(out->w, items, ", ");
}

static const char *arguments_json(writer *out) {
    string_list items = {0};
    for (size_t i = 0; i < out->d->in->arguments.count; i++)
        LIST_ADD(out->w, items, argument_json(out, &out->d->in->arguments.items[i]));
    return layout_arguments(out->w, items);
}

static const char *kernel_name(writer *out) {
    const drafter *d = out->d;
    string_list items = {0};
    for (const template_argument *t = d->in->templates.items;
         t && t < d->in->templates.items + d->in->templates.count; t++) {
        if (!t->value)
            GUESS(out->d, "%s is fixed at %s", t->name, t->spelling);
        const char *item = t->value ? expression(out, term_of(d->g, t->value->atom)) : t->spelling;
        LIST_ADD(out->w, items, item);
    }
    if (!items.count)
        return d->m->kernel->qualified_name;
    return work_printf(out->w, "%s<%s>", d->m->kernel->qualified_name,
                       work_join(out->w, items, ", "));
}

static void describe_launch(writer *out, const char *grid) {
    drafter *d = out->d;
    const token *place = d->m->launch.place;
    for (size_t axis = 0; axis < d->axes; axis++)
        GUESS(d, "%s is the block's size along %s", expression(out, d->block[axis]),
              AXIS_NAMES[axis]);
    if (place)
        GUESS(d, "the grid is %s, after the launch at %s", grid, token_place(d->w, place));
    else
        GUESS(d, "the file has no launch of it, so the grid %s comes from the kernel's indices",
              grid);
}

static const char *launch_json(writer *out) {
    drafter *d = out->d;
    workspace *w = out->w;
    string_list items = {0};
    const char *grid = list_json(out, d->grid, d->axes);
    describe_launch(out, grid);
    LIST_ADD(w, items, work_printf(w, "\"kernel\": %s", work_quote(w, kernel_name(out))));
    LIST_ADD(w, items, work_printf(w, "\"block\": %s", list_json(out, d->block, d->axes)));
    LIST_ADD(w, items, work_printf(w, "\"grid\": %s", grid));
    if (d->shared_bytes) {
        GUESS(d, "dynamic shared memory takes %s bytes", expression(out, d->shared_bytes));
        LIST_ADD(w, items, work_printf(w, "\"shared\": %s", expression_json(out, d->shared_bytes)));
    }
    if (d->m->syncs_grid || d->m->launch.is_cooperative)
        LIST_ADD(w, items, "\"cooperative\": true");
    LIST_ADD(w, items, work_printf(w, "\"args\": %s", arguments_json(out)));
    return work_printf(w, "\"launches\": [{\n    %s\n  }]", work_join(w, items, ",\n    "));
}

/* ---- Names ---- */

static string_list write_sizes(writer *out) {
    const machine *m = out->d->m;
    string_list items = {0};
    for (int axis = 0; axis <= ANY_AXIS; axis++)
        for (size_t i = 0; i < m->symbols.count; i++) {
            const symbol *s = m->symbols.items[i];
            int own = name_size_axis(s->atom->name);
            if (s->use != USE_SIZE || s->atom->formula || (own < 0 ? ANY_AXIS : own) != axis)
                continue;
            const char *amount = number_json(out, s->atom->sample);
            GUESS(out->d, "%s is a size, at %s%s", s->atom->name, amount,
                  s->atom->is_guessed ? "" : " as in the host code");
            LIST_ADD(out->w, items, work_printf(out->w, "\"%s\": %s", s->atom->name, amount));
        }
    return items;
}

static string_list write_scalars(writer *out) {
    drafter *d = out->d;
    string_list items = {0};
    for (size_t i = 0; i < d->in->numbers.count; i++) {
        const input *in = d->in->numbers.items[i];
        const symbol *s = in->value;
        const term *amount = term_of(d->g, s->atom);
        if (s->use == USE_SIZE || (is_inline(d, s) && in->place))
            continue;
        double number = term_value(d->g, amount);
        number = isfinite(number) ? number : 1;
        const char *json = work_printf(out->w, s->atom->is_real ? "%.7g" : "%.0f", number);
        if (!s->atom->is_real && term_has_use(d, amount, USE_SIZE) &&
            !term_has_use(d, amount, USE_PARAMETER))
            json = expression_json(out, amount);
        GUESS(d, "%s is a scalar, at %s%s", s->atom->name, json,
              s->atom->is_guessed ? "" : " as in the host code");
        LIST_ADD(out->w, items, work_printf(out->w, "\"%s\": %s", s->atom->name, json));
    }
    return items;
}

static string_list write_parameters(writer *out) {
    const machine *m = out->d->m;
    string_list items = {0};
    for (size_t i = 0; i < m->symbols.count; i++) {
        const symbol *s = m->symbols.items[i];
        string_list values = {0};
        if (s->use != USE_PARAMETER)
            continue;
        for (size_t j = 0; j < s->values.count; j++)
            LIST_ADD(out->w, values, number_json(out, s->values.items[j]));
        GUESS(out->d, "%s is a parameter, whose values all give the same result", s->atom->name);
        LIST_ADD(
            out->w, items,
            work_printf(out->w, "\"%s\": [%s]", s->atom->name, work_join(out->w, values, ", ")));
    }
    return items;
}

static void add_constant(writer *out, string_list *items, const char *name, const char *amount,
                         bool is_number) {
    GUESS(out->d, "%s is fixed at %s", name, amount);
    LIST_ADD(
        out->w, *items,
        work_printf(out->w, "\"%s\": %s", name, is_number ? amount : work_quote(out->w, amount)));
}

static bool is_constant(const symbol *s) {
    bool is_offered = s->in_kernel && (s->is_open || s->is_default) && !s->atom->formula;
    return s->use == USE_CONSTANT || (!s->use && is_offered);
}

static bool is_set_by_space(const drafter *d, const char *name) {
    const symbol *s = map_get_name(d->m->definitions, name);
    return s && (s->use == USE_PARAMETER || is_constant(s));
}

static void add_companions(writer *out, string_list *items) {
    const preprocessed *source = &out->d->m->u->source;
    for (size_t i = 0; i < source->companions.count; i++) {
        const companion *own = &source->companions.items[i];
        if (!is_set_by_space(out->d, own->guard) || is_set_by_space(out->d, own->macro->name) ||
            macro_find(source->macros, own->macro->name) != own->macro)
            continue;
        const char *body = span_text(out->w, own->macro->body);
        bool is_number = *body > '0' && strspn(body, "0123456789") == strlen(body);
        add_constant(out, items, own->macro->name, *body ? body : "1", is_number);
    }
}

/* Last, since the expressions decide which definitions are needed by name. */
static string_list write_constants(writer *out) {
    const drafter *d = out->d;
    string_list items = {0};
    for (const open_macro *m = d->source->open.items;
         m && m < d->source->open.items + d->source->open.count; m++)
        if (!map_get_name(d->m->definitions, m->name))
            add_constant(out, &items, m->name, m->value, !m->is_type);
    for (size_t i = 0; i < d->m->symbols.count; i++) {
        const symbol *s = d->m->symbols.items[i];
        if (!is_constant(s))
            continue;
        if (s->atom->is_real)
            add_constant(out, &items, s->name,
                         span_text(out->w, macro_find(d->m->u->source.macros, s->name)->body),
                         false);
        else
            add_constant(out, &items, s->name, number_json(out, s->atom->sample), true);
    }
    add_companions(out, &items);
    return items;
}

static void write_conditions(writer *out, string_list *requires, string_list *constraints) {
    enum { MOST_LENGTH = 200 };
    drafter *d = out->d;
    for (size_t i = 0; i < d->conditions.count; i++) {
        const term *test = term_settle(d->g, d->conditions.items[i]);
        bool is_tuned = term_has_use(d, test, USE_PARAMETER);
        if (!condition_is_needed(d, test) || strlen(term_print(d->g, test)) > MOST_LENGTH)
            continue;
        work_add_once(out->w, is_tuned ? constraints : requires,
                      work_quote(out->w, expression(out, test)));
    }
}

const char *space_text(drafter *d, const char *source, const char *include) {
    workspace *w = d->w;
    writer out = {.d = d, .w = w};
    string_list keys = {0}, requires = {0}, constraints = {0};
    name_symbols(&out);
    string_list sizes = write_sizes(&out), scalars = write_scalars(&out);
    string_list parameters = write_parameters(&out), buffers = write_buffers(&out);
    const char *launch = launch_json(&out);
    write_conditions(&out, &requires, &constraints);
    LIST_ADD(w, keys, work_printf(w, "\"name\": %s", work_quote(w, d->m->kernel->name->text)));
    LIST_ADD(w, keys,
             work_printf(w, "\"source\": {\"%s\": %s}", BACKEND_NAMES[d->m->u->backend], source));
    if (include)
        LIST_ADD(w, keys, work_printf(w, "\"include\": %s", include));
    layout_add_group(w, &keys, "size", "{}", sizes);
    layout_add_group(w, &keys, "constants", "{}", write_constants(&out));
    layout_add_group(w, &keys, "scalars", "{}", scalars);
    layout_add_group(w, &keys, "requires", "[]", requires);
    layout_add_group(w, &keys, "parameters", "{}", parameters);
    layout_add_group(w, &keys, "constraints", "[]", constraints);
    layout_add_group(w, &keys, "buffers", "{}", buffers);
    LIST_ADD(w, keys, launch);
    return work_printf(w, "{\n  %s\n}\n", work_join(w, keys, ",\n  "));
}
