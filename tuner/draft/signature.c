#include "tuner/draft/signature.h"

#include "tuner/draft/inputs.h"

static const char *string_or_null(workspace *w, const char *string) {
    return string ? work_quote(w, string) : "null";
}

static const char *truth(bool holds) {
    return holds ? "true" : "false";
}

static const char *argument_json(machine *m, const char *name, data_type type, size_t count,
                                 int depth);

static const char *fields_json(machine *m, data_type type, int depth) {
    enum { MOST_LEVELS = 8 };
    field_list fields = depth < MOST_LEVELS ? type_fields(m, type) : (field_list){0};
    string_list items = {0};
    for (const struct_field *f = fields.items; f && f < fields.items + fields.count; f++)
        LIST_ADD(m->w, items,
                 argument_json(m, f->name, f->type, f->count,
                               f->type.pointers ? MOST_LEVELS : depth + 1));
    return work_join(m->w, items, ", ");
}

static const char *argument_json(machine *m, const char *name, data_type type, size_t count,
                                 int depth) {
    static const char *const kinds[] = {"unknown", "void",    "number",  "struct",
                                        "texture", "surface", "sampler", "tensor_map"};
    static const char *const spaces[] = {"global", "constant", "local"};
    workspace *w = m->w;
    bool is_number = type.kind == DATA_NUMBER;
    return work_printf(
        w,
        "{\"name\": %s, \"kind\": \"%s\", \"type\": %s, \"lanes\": %zu, \"type_name\": %s, "
        "\"template_parameter\": %s, \"pointer\": %d, \"const\": %s, \"address_space\": %s, "
        "\"count\": %zu, \"fields\": [%s]}",
        string_or_null(w, name), kinds[type.kind],
        string_or_null(w, is_number ? TYPE_NAMES[type.element] : NULL), is_number ? type.lanes : 1,
        work_quote(w, type.name), string_or_null(w, type.parameter), type.pointers,
        truth(type.is_const), string_or_null(w, type.pointers ? spaces[type.space] : NULL), count,
        fields_json(m, type, depth));
}

static const char *arguments_json(machine *m) {
    declaration_list parameters = entity_parameters(m->u, m->kernel);
    string_list items = {0};
    for (const declaration *d = parameters.items; d && d < parameters.items + parameters.count;
         d++) {
        data_type type = type_of_declared(m->u, m->frame->types, d);
        type.pointers += d->lengths.count > 0;
        LIST_ADD(m->w, items, argument_json(m, d->name ? d->name->text : NULL, type, 1, 0));
    }
    return work_join(m->w, items, ", ");
}

static const char *templates_json(workspace *w, template_list templates) {
    string_list items = {0};
    for (const template_parameter *p = templates.items; p && p < templates.items + templates.count;
         p++) {
        const char *usual = p->usual.first < p->usual.end ? span_text(w, p->usual) : NULL;
        LIST_ADD(w, items,
                 work_printf(w, "{\"name\": %s, \"is_type\": %s, \"default\": %s}",
                             work_quote(w, p->name), truth(p->is_type), string_or_null(w, usual)));
    }
    return work_join(w, items, ", ");
}

const char *signature_json(const reading *r) {
    workspace *w = r->u->w;
    machine *m = machine_create(r->u, r->kernel);
    inputs_bind_templates(m);
    string_list kernels = reading_kernel_names(r->u), open = {0};
    for (size_t i = 0; i < kernels.count; i++)
        kernels.items[i] = work_quote(w, kernels.items[i]);
    for (size_t i = 0; i < r->open.count; i++)
        LIST_ADD(w, open, work_quote(w, r->open.items[i].name));
    return work_printf(w,
                       "{\"kernel\": %s, \"backend\": \"%s\", \"kernels\": [%s], "
                       "\"template_parameters\": [%s], \"open_macros\": [%s], \"arguments\": [%s]}",
                       work_quote(w, r->kernel->qualified_name), BACKEND_NAMES[r->u->backend],
                       work_join(w, kernels, ", "), templates_json(w, r->kernel->templates),
                       work_join(w, open, ", "), arguments_json(m));
}
