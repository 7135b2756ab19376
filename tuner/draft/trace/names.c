/* Declarations, and what a name stands for. */
#include "tuner/draft/trace/machine.h"

#include <math.h>
#include <string.h>

static bool is_specified(const declaration *d, const char *words) {
    return span_find(d->specifiers, words) < d->specifiers.end;
}

static datum point_into(machine *m, region *memory, term_list lengths) {
    datum pointer = {.number = term_number(m->g, 0), .type = memory->type, .memory = memory};
    pointer.type.pointers++;
    pointer.lengths = lengths;
    return pointer;
}

static region_kind kind_of_array(const declaration *d, data_type type) {
    if (type.space == SPACE_SHARED)
        return is_specified(d, "extern") ? REGION_DYNAMIC_SHARED : REGION_SHARED;
    return is_specified(d, "__constant__ __device__") && !d->value ? REGION_TABLE : REGION_PRIVATE;
}

static datum make_kernel_array(machine *m, const declaration *d, data_type type) {
    region *memory = region_create(m, kind_of_array(d, type), d->name->text, type);
    term_list lengths = {0};
    memory->bytes = term_number(m->g, (double)type_size(m, type));
    for (size_t i = 0; i < d->lengths.count; i++) {
        const term *length = d->lengths.items[i] ? evaluate_number(m, d->lengths.items[i]) : NULL;
        LIST_ADD(m->w, lengths, length);
        memory->bytes = length && memory->bytes ? term_multiply(m->g, memory->bytes, length) : NULL;
    }
    atom_list atoms = memory->bytes ? term_atoms(m->g, memory->bytes) : (atom_list){0};
    for (size_t i = 0; i < atoms.count && memory->kind != REGION_TABLE; i++)
        if (symbol_of(atoms.items[i]))
            symbol_of(atoms.items[i])->shapes_array = true;
    return point_into(m, memory, lengths);
}

/* `const int TILE = 16` may be tuned, as a macro may. In a function, so may only one that is
 * written like a constant. */
static bool is_definition(const machine *m, const declaration *d, data_type type) {
    if (!type.is_const || !type_is_whole_number(type) || !d->value || d->lengths.count)
        return false;
    const node *content = d->value;
    bool is_plain = content->kind == NODE_NUMBER && !content->source.first->macro;
    bool looks_constant = is_specified(d, "constexpr static") ||
                          !strpbrk(d->name->text, "abcdefghijklmnopqrstuvwxyz");
    return is_plain && (!m->frame->function || (m->in_kernel && looks_constant));
}

static datum make_list(machine *m, data_type type, node_list items, bool is_array) {
    static const char *const components[] = {"x", "y", "z", "w"};
    bool is_dim3 = !is_array && type.name && strcmp(type.name, "dim3") == 0;
    bool is_record = is_array || type.kind == DATA_STRUCT || type.lanes > 1;
    datum first = items.count ? evaluate_node(m, items.items[0]) : datum_unknown(m, type);
    if (items.count == 1 && !is_array && (!is_record || first.fields))
        return first;
    datum record = datum_record(m, is_array ? (data_type){0} : type);
    field_list fields = type_fields(m, record.type);
    for (size_t i = 0; i < items.count || (is_dim3 && i < 3); i++) {
        datum item = i < items.count ? first : datum_of(term_number(m->g, 1));
        item = i && i < items.count ? evaluate_node(m, items.items[i]) : item;
        const char *name = work_printf(m->w, "%zu", i);
        if (i < fields.count)
            name = fields.items[i].name;
        else if (!is_array && i < COUNT_OF(components))
            name = components[i];
        if (i < MOST_PRODUCTS)
            slot_assign(m, datum_field(m, &record, name), item);
    }
    return record;
}

datum datum_construct(machine *m, data_type type, node_list items) {
    return datum_convert(m, make_list(m, type, items, false), type);
}

static datum first_value(machine *m, const declaration *d, data_type type) {
    if (is_definition(m, d, type))
        return datum_of(
            term_of(m->g, symbol_of_definition(m, d->name->text, node_constant(d->value))->atom));
    bool is_dim3 = type.name && strcmp(type.name, "dim3") == 0 && !type.pointers;
    if (d->value && d->value->kind == NODE_LIST)
        return make_list(m, type, d->value->items, d->lengths.count > 0);
    if (is_dim3)
        return make_list(m, type, (node_list){(const node **)&d->value, d->value != NULL}, false);
    if (d->value)
        return evaluate_node(m, d->value);
    return d->lengths.count ? datum_record(m, (data_type){0}) : datum_unknown(m, type);
}

void declare_name(machine *m, const declaration *d) {
    if (!d->name)
        return;
    data_type type = type_of_declared(m->u, m->frame->types, d);
    slot *referred = d->is_reference && d->value ? evaluate_slot(m, d->value) : NULL;
    if (d->is_alias) {
        m->frame->types = type_bind(m->w, m->frame->types, d->name->text, type);
    } else if (referred) {
        variable_add(m, d->name->text, referred->value)->alias = referred;
    } else if (m->in_kernel && d->lengths.count && !(d->value && d->value->kind == NODE_CAST)) {
        variable_add(m, d->name->text, make_kernel_array(m, d, type));
    } else {
        datum content = first_value(m, d, type);
        data_type held = d->lengths.count ? (data_type){0} : type;
        slot_assign(m, variable_add(m, d->name->text, datum_unknown(m, held)), content);
    }
}

static datum enumerator_value(machine *m, const entity *e) {
    double steps = 0;
    for (; !e->declared.value && e->before; e = e->before)
        steps++;
    const node *given = e->declared.value;
    if (given && steps == 0 && given->kind == NODE_NUMBER && !given->source.first->macro)
        return datum_of(
            term_of(m->g, symbol_of_definition(m, e->name->text, node_constant(given))->atom));
    return datum_of(
        term_plus(m->g, given ? evaluate_number(m, given) : term_number(m->g, 0), steps));
}

/* The host sets it, so to the kernel it is one more argument. */
static datum constant_number(machine *m, const entity *e, data_type type) {
    symbol *s = symbol_create(m, e->qualified_name, FROM_ARGUMENT, 1);
    s->atom->is_real = type_is_float(type.element);
    LIST_ADD(m->w, m->constant_numbers, (constant_input){s, type});
    return (datum){.number = term_of(m->g, s->atom), .type = type};
}

static void declare_global(machine *m, const entity *e) {
    const declaration *d = &e->declared;
    if (e->kind == ENTITY_ENUMERATOR) {
        variable_add(m, e->name->text, enumerator_value(m, e));
        return;
    }
    data_type type = type_of_declared(m->u, NULL, d);
    if (m->in_kernel && is_specified(d, "__constant__") && !d->value && !d->lengths.count &&
        type.kind == DATA_NUMBER && type.lanes == 1 && !type.pointers)
        variable_add(m, e->name->text, constant_number(m, e, type));
    else
        declare_name(m, d);
    if (m->frame->variables && m->frame->variables->value.memory && d->lengths.count)
        m->frame->variables->value.memory->name = e->qualified_name;
}

static slot *find_global(machine *m, const char *name) {
    slot *known = map_get_name(m->globals, name);
    const entity *e = unit_find(m->u, name, ENTITY_VARIABLE);
    e = e ? e : unit_find(m->u, name, ENTITY_ENUMERATOR);
    if (known || !e)
        return known;
    slot *global = WORK_NEW(m->w, slot);
    *global = (slot){.name = name, .value = datum_unknown(m, (data_type){0})};
    work_put_name(m->w, m->globals, name, global); /* first, in case it names itself */
    frame *outer = m->frame, own = {0};
    m->frame = &own;
    declare_global(m, e);
    m->frame = outer;
    if (own.variables)
        global->value = own.variables->value;
    return global;
}

slot *variable_find(machine *m, const char *name) {
    work_spend(m->w, 4);
    slot *local = slot_find(m->frame->variables, name);
    return local ? local : find_global(m, name);
}

bool evaluate_static_member(machine *m, data_type owner, const char *name, datum *out) {
    for (const type_binding *b = owner.bindings; b; b = b->next)
        if (b->value.first && strcmp(b->name, name) == 0) {
            *out = datum_of(evaluate_span(m, b->value));
            return true;
        }
    declaration_list members = unit_members(m->u, owner.body);
    for (const declaration *d = members.items; d && d < members.items + members.count; d++) {
        if (!token_is(d->name, name) || !d->value || !is_specified(d, "static"))
            continue;
        frame *outer = m->frame, own = {.function = outer->function, .types = owner.bindings};
        m->frame = &own;
        *out = evaluate_node(m, d->value);
        m->frame = outer;
        return true;
    }
    return false;
}

datum evaluate_name(machine *m, const node *name) {
    datum found;
    if (name->owner.first < name->owner.end &&
        evaluate_static_member(m, type_in_frame(m, name->owner), name->text, &found))
        return found;
    const slot *variable = variable_find(m, name->text);
    if (variable)
        return variable->value;
    if (m->in_kernel && is_device_variable(m, name->text, &found))
        return found;
    if (word_is_among(name->text, "true false"))
        return datum_of(term_number(m->g, *name->text == 't'));
    if (word_is_among(name->text, "M_PI M_PI_F"))
        return datum_of(term_as_real(m->g, term_number(m->g, M_PI), true));
    found = datum_unknown(m, (data_type){0});
    found.word = name->text;
    return found;
}
