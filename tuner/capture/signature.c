/* The names and types of a launch's arguments: from the source, or else from the mangled name. */
#include "tuner/capture/capture.h"

enum { MOST_LEVELS = 8, MOST_ITEMS = 256 };

machine *signature_bind(const capture *c, const reading *r, kernel_inputs **in) {
    machine *m = machine_create(r->u, r->kernel);
    m->follows_pointers = true;
    if (c->name.template_arguments)
        launch_note_templates(m, parse_split(c->w, tokens_read(c->w, c->name.template_arguments)));
    *in = inputs_bind_templates(m);
    return m;
}

/* A struct of floats alone is as good as floats. */
static void note_elements(machine *m, data_type type, int depth, declared_pointer *out) {
    field_list fields = depth < MOST_LEVELS ? type_fields(m, type) : (field_list){0};
    if (type.pointers || (type.kind != DATA_NUMBER && !fields.count)) {
        out->has_element = out->holds_only_numbers = false;
    } else if (type.kind == DATA_NUMBER) {
        out->has_element &= out->element == TYPE_COUNT || out->element == type.element;
        out->element = type.element;
    }
    for (size_t i = 0; !type.pointers && i < fields.count; i++)
        note_elements(m, fields.items[i].type, depth + 1, out);
}

static void add_pointers(machine *m, declared_argument *a, struct_field own, uint64_t at,
                         int depth) {
    if (own.type.pointers) {
        declared_pointer found = {at, own.name, own.type.is_const, true, true, TYPE_COUNT};
        own.type.pointers--;
        note_elements(m, own.type, 0, &found);
        LIST_ADD(m->w, a->pointers, found);
        return;
    }
    if (own.type.kind == DATA_TEXTURE || own.type.kind == DATA_SURFACE)
        a->type.kind = own.type.kind;
    field_list fields = depth < MOST_LEVELS ? type_fields(m, own.type) : (field_list){0};
    for (const struct_field *f = fields.items; f && f < fields.items + fields.count; f++) {
        size_t bytes = type_size(m, f->type), alignment = type_alignment(m, f->type);
        at = (at + alignment - 1) / alignment * alignment;
        for (size_t i = 0; i < f->count && i < MOST_ITEMS; i++)
            add_pointers(m, a, *f, at + i * bytes, depth + 1);
        at += f->count * bytes;
    }
}

static void read_declarations(workspace *w, void *context) {
    capture *c = context;
    reading r = c->code.reading;
    if (!r.kernel && c->name.parameters)
        r = reading_as_built(w, c->backend, "",
                             work_printf(w, "__global__ void kernel(%s) {}", c->name.parameters),
                             NULL);
    if (!r.kernel)
        return;
    kernel_inputs *in;
    machine *m = signature_bind(c, &r, &in);
    declaration_list parameters = entity_parameters(r.u, r.kernel);
    for (size_t i = 0; parameters.count == c->launch->argument_count && i < parameters.count; i++) {
        const declaration *d = &parameters.items[i];
        declared_argument *a = &c->arguments[i];
        a->name = d->name && c->code.reading.kernel ? d->name->text : a->name;
        a->type = type_of_declared(r.u, m->frame->types, d);
        a->type.pointers += d->lengths.count > 0;
        if (a->type.pointers || type_size(m, a->type) == c->launch->arguments[i].bytes)
            add_pointers(m, a, (struct_field){a->name, a->type, 1}, 0, 0);
    }
}

void signature_read(capture *c) {
    c->arguments = work_array(c->w, c->launch->argument_count, sizeof *c->arguments);
    for (size_t i = 0; i < c->launch->argument_count; i++)
        c->arguments[i].name = work_printf(c->w, "argument_%zu", i + 1);
    work_try(c->w, read_declarations, c);
    for (size_t i = 0; c->backend == BACKEND_CUDA && i < c->launch->argument_count; i++) {
        data_kind kind = c->arguments[i].type.kind;
        if (kind == DATA_TEXTURE || kind == DATA_SURFACE)
            work_give_up(
                c->w,
                "%s is a texture or surface object, or holds one, which cannot be captured; write its space with `kerf init`",
                c->arguments[i].name);
    }
}
