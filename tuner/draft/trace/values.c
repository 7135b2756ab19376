/* Symbols, variables and the layout of types. */
#include "tuner/draft/trace/machine.h"

#include <string.h>

const char *const AXIS_NAMES[3] = {"x", "y", "z"};

symbol *symbol_create(machine *m, const char *name, symbol_origin origin, double sample) {
    symbol *s = WORK_NEW(m->w, symbol);
    *s = (symbol){.atom = atom_create(m->g, ATOM_SYMBOL, name), .name = name, .origin = origin};
    s->atom->sample = sample;
    s->atom->owner = s;
    LIST_ADD(m->w, m->symbols, s);
    return s;
}

symbol *symbol_of_definition(machine *m, const char *name, double sample) {
    symbol *s = map_get_name(m->definitions, name);
    if (!s) {
        const macro_definition *macro = macro_find(m->u->source.macros, name);
        s = symbol_create(m, name, FROM_DEFINITION, sample);
        s->is_default = macro && macro->is_default;
        work_put_name(m->w, m->definitions, name, s);
    }
    s->in_kernel |= m->in_kernel;
    return s;
}

symbol *symbol_of(const atom *a) {
    return a && a->kind == ATOM_SYMBOL ? a->owner : NULL;
}

machine *machine_create(const unit *u, entity *kernel) {
    workspace *w = u->w;
    machine *m = WORK_NEW(w, machine);
    *m = (machine){.w = w, .u = u, .g = algebra_create(w), .kernel = kernel};
    m->frame = WORK_NEW(w, frame);
    m->globals = work_map(w);
    m->definitions = work_map(w);
    m->passes = term_number(m->g, 1);
    return m;
}

region *region_create(machine *m, region_kind kind, const char *name, data_type type) {
    region *r = WORK_NEW(m->w, region);
    *r = (region){.kind = kind, .name = name, .type = type};
    if (m->in_kernel)
        LIST_ADD(m->w, m->regions, r);
    return r;
}

datum datum_of(const term *number) {
    return (datum){.number = number};
}

datum datum_unknown(machine *m, data_type type) {
    bool is_real = type.kind == DATA_NUMBER && !type.pointers && type_is_float(type.element);
    return (datum){.number = term_as_real(m->g, term_unknown(m->g), is_real), .type = type};
}

datum datum_record(machine *m, data_type type) {
    datum record = datum_unknown(m, type);
    record.fields = WORK_NEW(m->w, slot *);
    return record;
}

slot *slot_find(slot *list, const char *name) {
    while (list && strcmp(list->name, name) != 0)
        list = list->next;
    return list && list->alias ? list->alias : list;
}

static slot *add_slot(machine *m, slot **list, const char *name, datum content) {
    slot *added = WORK_NEW(m->w, slot);
    *added = (slot){.name = name, .value = content, .next = *list};
    return *list = added;
}

slot *variable_add(machine *m, const char *name, datum content) {
    return add_slot(m, &m->frame->variables, name, content);
}

static data_type type_of_field(machine *m, data_type record, const char *name) {
    if (record.kind == DATA_NUMBER)
        return type_of_number(type_component(record.element));
    field_list fields = type_fields(m, record);
    for (size_t i = 0; i < fields.count; i++)
        if (strcmp(fields.items[i].name, name) == 0)
            return fields.items[i].type;
    return (data_type){0};
}

slot *datum_field(machine *m, datum *record, const char *name) {
    if (!record->fields)
        record->fields = WORK_NEW(m->w, slot *);
    slot *found = slot_find(*record->fields, name);
    if (found)
        return found;
    work_spend(m->w, 100);
    datum content = datum_unknown(m, type_of_field(m, record->type, name));
    const atom *whole = term_atom(record->number);
    if (whole && whole->kind == ATOM_LOADED && !content.number->is_real)
        content.number = record->number;
    found = add_slot(m, record->fields, name, content);
    if (!m->in_kernel)
        slot_assign(m, found, content);
    return found;
}

const term *datum_axis(machine *m, datum dimensions, size_t axis) {
    const slot *field = dimensions.fields ? slot_find(*dimensions.fields, AXIS_NAMES[axis]) : NULL;
    if (field)
        return field->value.number;
    return axis == 0 ? dimensions.number : term_number(m->g, 1);
}

void slot_store(machine *m, slot *to, datum content) {
    LIST_ADD(m->w, m->trail, (slot_change){to, to->value});
    to->value = content;
}

change_list trail_undo(machine *m, size_t mark) {
    change_list left = {0};
    m->stamp++;
    while (m->trail.count > mark) {
        slot_change earlier = m->trail.items[--m->trail.count];
        if (earlier.changed->stamp != m->stamp)
            LIST_ADD(m->w, left, (slot_change){earlier.changed, earlier.changed->value});
        earlier.changed->stamp = m->stamp;
        earlier.changed->value = earlier.value;
    }
    return left;
}

static datum copy_record(machine *m, datum record, int depth) {
    enum { MOST_LEVELS = 8 };
    if (!record.fields || record.type.pointers || depth == MOST_LEVELS)
        return record;
    const slot *field = *record.fields;
    record.fields = WORK_NEW(m->w, slot *);
    for (; field; field = field->next)
        add_slot(m, record.fields, field->name, copy_record(m, field->value, depth + 1));
    return record;
}

/* Each value that the host keeps gets a symbol, so that the draft can cut the host's arithmetic
 * there: at a size, or at a block's width. */
static const term *name_host_value(machine *m, const char *name, const term *content) {
    enum { USUAL_LENGTH = 1024 };
    if (content->varies && content->is_real)
        return content;
    if (strcmp(name, "multiProcessorCount") == 0)
        return term_of(m->g, symbol_create(m, "device.compute_units", FROM_DEVICE, 48)->atom);
    atom *a = symbol_create(m, name, FROM_HOST, USUAL_LENGTH)->atom;
    a->is_real = content->is_real;
    a->is_guessed = content->varies;
    if (term_is_number(content))
        a->sample = term_constant(content);
    else if (!content->varies)
        a->formula = content;
    return term_of(m->g, a);
}

static bool is_known(const term *t) {
    return !t->varies && !t->is_guessed;
}

void slot_assign(machine *m, slot *to, datum content) {
    content = copy_record(m, datum_convert(m, content, to->value.type), 0);
    bool is_number = !content.memory && !content.fields && !content.target && !content.word;
    if (!m->in_kernel && is_number) {
        /* A value from the command line or a file leaves the program's own default in place. */
        if (content.number->varies && is_known(to->value.number))
            return;
        content.number = name_host_value(m, to->name, content.number);
    }
    slot_store(m, to, content);
}

data_type type_in_frame(machine *m, span words) {
    return type_resolve(m->u, m->frame->types, words);
}

field_list type_fields(machine *m, data_type type) {
    enum { MOST_LENGTH = 1 << 24 };
    field_list fields = {0};
    if (type.kind != DATA_STRUCT)
        return fields;
    declaration_list members = unit_members(m->u, type.body);
    for (const declaration *d = members.items; d && d < members.items + members.count; d++) {
        if (d->is_alias || span_find(d->specifiers, "static") < d->specifiers.end)
            continue;
        double count = 1;
        for (size_t i = 0; i < d->lengths.count; i++) {
            const node *length = d->lengths.items[i];
            datum own;
            if (length && length->kind == NODE_NAME &&
                evaluate_static_member(m, type, length->text, &own))
                count *= term_value(m->g, own.number);
            else
                count *= length ? term_value(m->g, evaluate_number(m, length)) : 0;
        }
        struct_field field = {d->name->text, type_of_declared(m->u, type.bindings, d),
                              count >= 1 && count <= MOST_LENGTH ? (size_t)count : 0};
        LIST_ADD(m->w, fields, field);
    }
    return fields;
}

typedef struct layout {
    size_t bytes, alignment;
} layout;

static size_t round_up(size_t bytes, size_t alignment) {
    return (bytes + alignment - 1) / alignment * alignment;
}

static layout layout_of(machine *m, data_type type, int depth) {
    enum { MOST_LEVELS = 8 };
    if (type.pointers || (type.kind > DATA_STRUCT && type.kind != DATA_TENSOR_MAP))
        return (layout){sizeof(void *), sizeof(void *)};
    if (type.kind == DATA_NUMBER) {
        size_t element = type_bytes(type.element);
        return (layout){element * type.lanes, type.lanes == 3 ? element : element * type.lanes};
    }
    layout whole = {type.kind == DATA_VOID, 1};
    field_list fields = depth < MOST_LEVELS ? type_fields(m, type) : (field_list){0};
    for (size_t i = 0; i < fields.count; i++) {
        layout field = layout_of(m, fields.items[i].type, depth + 1);
        if (!field.bytes || !fields.items[i].count)
            return (layout){0, 1};
        whole.bytes = round_up(whole.bytes, field.alignment) + field.bytes * fields.items[i].count;
        whole.alignment = field.alignment > whole.alignment ? field.alignment : whole.alignment;
    }
    whole.bytes = round_up(whole.bytes, whole.alignment);
    return whole;
}

size_t type_size(machine *m, data_type type) {
    return layout_of(m, type, 0).bytes;
}

size_t type_alignment(machine *m, data_type type) {
    return layout_of(m, type, 0).alignment;
}
