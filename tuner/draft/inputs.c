#include "tuner/draft/inputs.h"

#include "tuner/draft/names.h"

#include <math.h>
#include <string.h>

enum { MOST_FIELDS = 256, MOST_LEVELS = 8 };

static const char *spelling_of(machine *m, data_type type) {
    if (type.kind == DATA_NUMBER && type.lanes == 1 && type_component(type.element) == type.element)
        return type_source_name(type.element, m->u->backend);
    return type.name;
}

static data_type choose_type(machine *m, const template_parameter *p, const datum *given) {
    data_type type =
        given ? given->type
              : deduce_type(p->name, entity_parameters(m->u, m->kernel), m->launch.arguments);
    if (type.kind == DATA_UNKNOWN && p->usual.first < p->usual.end)
        type = type_in_frame(m, p->usual);
    if (type.kind == DATA_UNKNOWN || type.kind == DATA_VOID) {
        bool is_index = name_has_part(p->name, "index idx int offset size indext");
        type = type_of_number(is_index ? TYPE_I32 : TYPE_F32);
    }
    type.is_const = false;
    return type;
}

static symbol *choose_number(machine *m, const template_parameter *p, const datum *given) {
    double content = given && !given->number->is_guessed ? term_value(m->g, given->number) : NAN;
    if (isnan(content) && p->usual.first < p->usual.end)
        content = term_value(m->g, evaluate_span(m, p->usual));
    symbol *s = symbol_create(m, p->name, FROM_TEMPLATE, content);
    s->is_open = isnan(content);
    s->is_bool = p->is_bool;
    s->in_kernel = true;
    if (s->is_open)
        s->atom->sample = p->is_bool ? 0 : name_usual_value(p->name);
    return s;
}

static template_argument bind_template(machine *m, size_t index) {
    const template_parameter *p = &m->kernel->templates.items[index];
    const datum *given =
        index < m->launch.templates.count ? &m->launch.templates.items[index] : NULL;
    template_argument bound = {.name = p->name, .given = given};
    if (p->is_type) {
        data_type type = choose_type(m, p, given);
        bound.spelling = spelling_of(m, type);
        type.parameter = p->name;
        m->frame->types = type_bind(m->w, m->frame->types, p->name, type);
    } else if (p->is_number) {
        bound.value = choose_number(m, p, given);
        variable_add(m, p->name, datum_of(term_of(m->g, bound.value->atom)));
    } else {
        span words = given ? m->launch.template_words.items[index] : p->usual;
        bound.spelling = words.first < words.end ? span_text(m->w, words) : "{}";
        variable_add(m, p->name, datum_of(evaluate_span(m, words)));
    }
    return bound;
}

kernel_inputs *inputs_bind_templates(machine *m) {
    kernel_inputs *in = WORK_NEW(m->w, kernel_inputs);
    if (m->kernel->templates.count > MAX_PARAMETERS)
        work_give_up(m->w, "more than %d template parameters", MAX_PARAMETERS);
    m->in_kernel = true;
    m->globals = work_map(m->w);
    in->outside_body.function = m->kernel;
    m->frame = &in->outside_body;
    for (size_t i = 0; i < m->kernel->templates.count; i++) {
        template_argument bound = bind_template(m, i);
        LIST_ADD(m->w, in->templates, bound);
    }
    return in;
}

static _Noreturn void refuse(machine *m, const input *in, const char *why) {
    work_give_up(m->w, "%s: %s: %s", m->kernel->name->text, in->name, why);
}

static datum bind_pointer(machine *m, input *in) {
    if (in->type.pointers > 1 && !m->follows_pointers)
        refuse(
            m, in,
            "a draft cannot fill in a pointer to pointers; take it from the program with `kerf capture`");
    data_type element = in->type.pointers > 1 ? type_of_number(TYPE_U64) : in->type;
    element.pointers = 0;
    in->memory =
        region_create(m, element.space == SPACE_SHARED ? REGION_DYNAMIC_SHARED : REGION_BUFFER,
                      in->name, element);
    return (datum){.number = term_number(m->g, 0), .type = in->type, .memory = in->memory};
}

static datum bind_image(machine *m, input *in) {
    in->memory = region_create(m, REGION_IMAGE, in->name, type_of_number(TYPE_F32));
    in->memory->image_axes = strstr(in->type.name, "1d") ? 1 : 2 + !!strstr(in->type.name, "3d");
    return (datum){.number = term_number(m->g, 0), .type = in->type, .memory = in->memory};
}

static field_list components_of(machine *m, data_type type) {
    static const char *const names[] = {"x", "y", "z", "w"};
    field_list fields = type_fields(m, type);
    size_t count = type.element == type_component(type.element) ? type.lanes : 2;
    for (size_t i = 0; type.kind == DATA_NUMBER && i < count; i++) {
        const char *name = count <= COUNT_OF(names) ? names[i] : work_printf(m->w, "s%zx", i);
        LIST_ADD(m->w, fields,
                 (struct_field){name, type_of_number(type_component(type.element)), 1});
    }
    return fields;
}

static datum bind_input(machine *m, input *in, int depth);

static datum bind_fields(machine *m, input *in, int depth) {
    field_list fields = components_of(m, in->type);
    datum record = datum_record(m, in->type);
    if (fields.count > MOST_FIELDS || depth == MOST_LEVELS)
        refuse(m, in, "its type is too intricate to follow");
    for (const struct_field *f = fields.items; f && f < fields.items + fields.count; f++) {
        bool is_component = in->type.kind == DATA_NUMBER;
        input field = {.name =
                           is_component ? work_printf(m->w, "%s_%s", in->name, f->name) : f->name,
                       .place = in->place,
                       .type = f->type,
                       .count = f->count};
        const slot *given =
            in->given && in->given->fields ? slot_find(*in->given->fields, f->name) : NULL;
        field.given = given && f->count == 1 ? &given->value : NULL;
        if (f->count < 1 || f->count > MOST_FIELDS)
            refuse(m, &field, "cannot draft an array of that length");
        datum_field(m, &record, f->name)->value = bind_input(m, &field, depth + 1);
        LIST_ADD(m->w, in->fields, field);
    }
    return record;
}

static datum bind_input(machine *m, input *in, int depth) {
    data_type type = in->type;
    if (type.kind == DATA_UNKNOWN)
        refuse(m, in, work_printf(m->w, "cannot tell what the type %s is", type.name));
    if (type.pointers)
        return bind_pointer(m, in);
    if (type.kind == DATA_TEXTURE || type.kind == DATA_SURFACE || type.kind == DATA_TENSOR_MAP)
        return bind_image(m, in);
    if (type.kind == DATA_SAMPLER)
        return datum_unknown(m, type);
    if (type.kind != DATA_NUMBER || type.lanes > 1 || type_component(type.element) != type.element)
        return bind_fields(m, in, depth);
    in->value = symbol_create(m, in->name, FROM_ARGUMENT, 1);
    in->value->atom->is_real = type_is_float(type.element);
    return (datum){.number = term_of(m->g, in->value->atom), .type = type};
}

static void list_input(machine *m, kernel_inputs *all, input *in) {
    if (in->value)
        LIST_ADD(m->w, all->numbers, in);
    if (in->memory)
        LIST_ADD(m->w, all->pointers, in);
    for (size_t i = 0; i < in->fields.count; i++)
        list_input(m, all, &in->fields.items[i]);
}

static void bind_argument(machine *m, kernel_inputs *all, const declaration *d) {
    size_t index = all->arguments.count;
    input in = {.name = d->name ? d->name->text : work_printf(m->w, "argument_%zu", index + 1),
                .place = d->specifiers.first,
                .type = type_of_declared(m->u, m->frame->types, d),
                .given =
                    index < m->launch.arguments.count ? &m->launch.arguments.items[index] : NULL,
                .count = 1};
    in.type.pointers += d->lengths.count > 0;
    datum content = bind_input(m, &in, 0);
    for (size_t i = 0; d->lengths.count > 1 && i < d->lengths.count; i++) {
        const term *length = d->lengths.items[i] ? evaluate_number(m, d->lengths.items[i]) : NULL;
        LIST_ADD(m->w, content.lengths, length);
    }
    variable_add(m, in.name, content);
    LIST_ADD(m->w, all->arguments, in);
}

static void make_indices(machine *m) {
    for (size_t axis = 0; axis < 3; axis++) {
        m->block_size[axis] = symbol_create(m, "blockDim", FROM_LAUNCH, 16);
        m->grid_size[axis] = symbol_create(m, "gridDim", FROM_LAUNCH, 64);
        m->block[axis] = atom_create(m->g, ATOM_BLOCK, "blockIdx");
        m->thread[axis] = atom_create(m->g, ATOM_THREAD, "threadIdx");
        m->block[axis]->least = m->thread[axis]->least = term_number(m->g, 0);
        m->block[axis]->most = term_plus(m->g, term_of(m->g, m->grid_size[axis]->atom), -1);
        m->thread[axis]->most = term_plus(m->g, term_of(m->g, m->block_size[axis]->atom), -1);
    }
}

static void list_constant_numbers(machine *m, kernel_inputs *all) {
    for (size_t i = 0; i < m->constant_numbers.count; i++) {
        constant_input c = m->constant_numbers.items[i];
        const slot *copied = slot_find(m->copied_symbols, c.value->name);
        input *in = WORK_NEW(m->w, input);
        *in = (input){.name = c.value->name, .type = c.type, .value = c.value, .count = 1};
        in->given = copied ? &copied->value : NULL;
        LIST_ADD(m->w, all->numbers, in);
    }
}

void inputs_run_kernel(machine *m, kernel_inputs *in) {
    declaration_list parameters = entity_parameters(m->u, m->kernel);
    frame body = in->outside_body;
    if (parameters.count > MOST_FIELDS)
        work_give_up(m->w, "more than %d arguments", MOST_FIELDS);
    m->frame = &body;
    make_indices(m);
    for (size_t i = 0; i < parameters.count; i++)
        bind_argument(m, in, &parameters.items[i]);
    for (size_t i = 0; i < in->arguments.count; i++)
        list_input(m, in, &in->arguments.items[i]);
    /* Tests in the body are weighed by these, before anything is known of the sizes. */
    for (size_t i = 0; i < in->numbers.count; i++)
        in->numbers.items[i]->value->atom->sample = 1024;
    execute_statement(m, entity_statements(m->u, m->kernel));
    list_constant_numbers(m, in);
    m->frame = &in->outside_body;
}

term_list inputs_attribute(machine *m, kernel_inputs *in, const char *name) {
    span_list given = entity_attribute(m->u, m->kernel, name);
    term_list values = {0};
    m->frame = &in->outside_body;
    for (size_t i = 0; i < given.count; i++) {
        const term *content = evaluate_span(m, given.items[i]);
        LIST_ADD(m->w, values, content);
    }
    return values;
}
