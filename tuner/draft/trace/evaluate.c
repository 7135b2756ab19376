/* Expressions. */
#include "tuner/draft/trace/machine.h"

#include <string.h>

enum { MOST_LEVELS = 400, MOST_ACCESSES = 400 };

/* What an expression designates: a variable, or else the memory that `address` points to, or else
 * nothing but its value. */
typedef struct place {
    slot *variable;
    bool is_memory;
    datum address;
    const char *member; /* of what is in memory, or NULL */
} place;

static bool is(const node *n, const char *spelling) {
    return strcmp(n->text, spelling) == 0;
}

static data_type pointee(data_type pointer) {
    pointer.pointers -= pointer.pointers > 0;
    return pointer;
}

static const term *element_bytes(machine *m, datum pointer) {
    size_t bytes = type_size(m, pointee(pointer.type));
    return bytes ? term_number(m->g, (double)bytes) : term_unknown(m->g);
}

datum pointer_plus(machine *m, datum pointer, const term *elements) {
    const term *bytes = term_multiply(m->g, elements, element_bytes(m, pointer));
    for (size_t i = 1; i < pointer.lengths.count && pointer.lengths.items[i]; i++)
        bytes = term_multiply(m->g, bytes, pointer.lengths.items[i]);
    pointer.number = term_as_real(m->g, term_add(m->g, pointer.number, bytes), false);
    pointer.lengths.count = pointer.lengths.count > 1 ? pointer.lengths.count : 0;
    return pointer;
}

static const term *loaded_number(machine *m, region *from) {
    if (!from->value_limit)
        from->value_limit = symbol_create(m, from->name, FROM_LAUNCH, 100);
    atom *loaded = atom_create(m->g, ATOM_LOADED, from->name);
    loaded->least = term_number(m->g, 0);
    loaded->most = term_plus(m->g, term_of(m->g, from->value_limit->atom), -1);
    loaded->owner = from;
    return term_of(m->g, loaded);
}

datum access_memory(machine *m, datum pointer, const term *count, bool writes) {
    region *memory = pointer.memory;
    datum found = datum_unknown(m, pointee(pointer.type));
    if (!memory || !m->in_kernel)
        return found;
    memory_access noted = {pointer.number, term_multiply(m->g, count, element_bytes(m, pointer)),
                           m->facts, m->passes, writes};
    memory->escapes |= memory->accesses.count == MOST_ACCESSES;
    if (memory->accesses.count < MOST_ACCESSES)
        LIST_ADD(m->w, memory->accesses, noted);
    memory->is_written |= writes;
    memory->is_read |= !writes;
    if (!writes && memory->kind <= REGION_TABLE && !found.number->is_real && !found.type.pointers)
        found.number = loaded_number(m, memory);
    return found;
}

static place index_host_array(machine *m, datum array, const term *index) {
    double at = term_value(m->g, index);
    const char *name = work_printf(m->w, "%.0f", at >= 0 ? at : 0);
    return (place){.variable = datum_field(m, &array, name)};
}

static place locate_element(machine *m, datum base, const term *index) {
    if (base.target)
        return (place){.variable = base.target};
    if (!base.memory && base.fields && !m->in_kernel)
        return index_host_array(m, base, index);
    if (base.memory && base.memory->kind == REGION_SHARED && base.lengths.count &&
        base.lengths.items[0])
        LIST_ADD(m->w, m->array_uses, (array_use){index, base.lengths.items[0], m->facts});
    place found = {.is_memory = base.lengths.count <= 1, .address = pointer_plus(m, base, index)};
    if (!found.is_memory) { /* a row, which is an array again */
        found.address.lengths.items++;
        found.address.lengths.count--;
    }
    return found;
}

static place locate(machine *m, const node *n);

static datum load(machine *m, place at) {
    if (!at.is_memory)
        return at.variable ? at.variable->value : at.address;
    datum whole = access_memory(m, at.address, term_number(m->g, 1), false);
    return at.member ? datum_field(m, &whole, at.member)->value : whole;
}

static place locate_member(machine *m, const node *n) {
    place owner = locate(m, n->a);
    if (owner.is_memory && owner.address.memory) {
        owner.member = owner.member ? owner.member : n->text;
        return owner;
    }
    datum *record = owner.variable ? &owner.variable->value : &owner.address;
    place found = {0};
    if (evaluate_static_member(m, record->type, n->text, &found.address))
        return found;
    return (place){.variable = datum_field(m, record, n->text)};
}

static place locate_once(machine *m, const node *n) {
    if (n->kind == NODE_NAME && n->owner.first == n->owner.end && variable_find(m, n->text))
        return (place){.variable = variable_find(m, n->text)};
    if (n->kind == NODE_MEMBER)
        return locate_member(m, n);
    if (n->kind == NODE_INDEX) {
        place base = locate(m, n->a);
        const term *index = evaluate_number(m, n->b);
        datum *array = base.variable ? &base.variable->value : NULL;
        if (!m->in_kernel && array && !array->fields && n->a->kind == NODE_MEMBER)
            array->fields = WORK_NEW(m->w, slot *); /* in a struct of the runtime's */
        /* An array inside a struct is part of the struct's element. */
        return base.member ? base : locate_element(m, load(m, base), index);
    }
    if (n->kind == NODE_PREFIX && is(n, "*"))
        return locate_element(m, evaluate_node(m, n->a), term_number(m->g, 0));
    return (place){.address = evaluate_node(m, n)};
}

static place locate(machine *m, const node *n) {
    if (m->depth >= MOST_LEVELS)
        return (place){.address = datum_unknown(m, (data_type){0})};
    m->depth++;
    place found = locate_once(m, n);
    m->depth--;
    return found;
}

slot *evaluate_slot(machine *m, const node *n) {
    return n->kind == NODE_NAME || n->kind == NODE_MEMBER ? locate(m, n).variable : NULL;
}

static void store(machine *m, place at, datum content) {
    if (at.variable)
        slot_assign(m, at.variable, content);
    else if (at.is_memory)
        access_memory(m, at.address, term_number(m->g, 1), true);
}

datum datum_convert(machine *m, datum content, data_type type) {
    if (type.kind == DATA_UNKNOWN && !type.pointers)
        return content;
    if (type.pointers && type.kind == DATA_UNKNOWN && word_is_among(type.name, "auto"))
        return content;
    if (type.pointers && type_size(m, pointee(type)) != type_size(m, pointee(content.type)))
        content.lengths.count = 0;
    content.type = type;
    if (type.kind != DATA_NUMBER || type.pointers || content.fields)
        return content;
    if (content.number->is_real && !type_is_float(type.element))
        content.number = term_operate(m->g, "int", content.number, NULL, NULL);
    content.number = term_as_real(m->g, content.number, type_is_float(type.element));
    content.word = NULL;
    return content;
}

datum datum_choice(machine *m, const term *test, datum a, datum b) {
    if (a.memory != b.memory) { /* either may be reached, but only one can be followed */
        datum kept = a.memory ? a : b;
        if (a.memory && b.memory)
            b.memory->escapes = b.memory->is_read = true;
        return kept;
    }
    const atom *comparison = term_operation(test, "< <=");
    const term *const *sides = comparison ? comparison->operands : NULL;
    if (sides && term_equal(sides[0], a.number) && term_equal(sides[1], b.number))
        a.number = term_operate(m->g, "min", a.number, b.number, NULL);
    else if (sides && term_equal(sides[1], a.number) && term_equal(sides[0], b.number))
        a.number = term_operate(m->g, "max", a.number, b.number, NULL);
    else
        a.number = term_operate(m->g, "if", test, a.number, b.number);
    return a;
}

static datum apply(machine *m, const char *sign, datum a, datum b) {
    bool is_sum = word_is_among(sign, "+ -");
    if (is_sum && a.memory && !b.memory)
        return pointer_plus(m, a, *sign == '+' ? b.number : term_times(m->g, b.number, -1));
    if (*sign == '+' && b.memory)
        return pointer_plus(m, b, a.number);
    bool is_real = a.number->is_real || b.number->is_real;
    bool varies = a.number->varies || b.number->varies;
    if (a.memory || b.memory || a.fields || b.fields)
        return datum_unknown(m, (data_type){0});
    if (is_real && varies) /* a kernel's arithmetic, which tells nothing of its indices */
        return datum_unknown(m,
                             type_of_number(word_is_among(sign, "+ - * /") ? TYPE_F32 : TYPE_I32));
    const term *result = term_c_operator(m->g, sign, a.number, b.number);
    if (m->in_kernel && !varies && !is_real && *sign == '/')
        LIST_ADD(m->w, m->divisions, result);
    return datum_of(result);
}

static datum evaluate_assuming(machine *m, const node *n, const term *test, bool truth) {
    const fact *known = m->facts;
    m->facts = facts_assume(m->g, known, test, truth);
    datum content = evaluate_node(m, n);
    m->facts = known;
    return content;
}

static datum evaluate_binary(machine *m, const node *n) {
    datum left = evaluate_node(m, n->a);
    if (is(n, "&&") || is(n, "||")) {
        datum right = evaluate_assuming(m, n->b, left.number, is(n, "&&"));
        return datum_of(term_c_operator(m->g, n->text, left.number, right.number));
    }
    datum right = evaluate_node(m, n->b);
    return is(n, ",") ? right : apply(m, n->text, left, right);
}

static datum evaluate_choice(machine *m, const node *n) {
    const term *test = evaluate_number(m, n->a);
    datum yes = evaluate_assuming(m, n->b, test, true);
    datum no = evaluate_assuming(m, n->c, test, false);
    if (!m->in_kernel && yes.number->varies != no.number->varies)
        return yes.number->varies ? no : yes; /* argc > 1 ? atoi(argv[1]) : 1024 */
    return datum_choice(m, test, yes, no);
}

static datum evaluate_assignment(machine *m, const node *n) {
    datum content = evaluate_node(m, n->b);
    place at = locate(m, n->a);
    if (*n->text)
        content = apply(m, n->text, load(m, at), content);
    store(m, at, content);
    return content;
}

static datum evaluate_step(machine *m, const node *n) {
    place at = locate(m, n->a);
    datum before = load(m, at);
    datum after = apply(m, is(n, "++") ? "+" : "-", before, datum_of(term_number(m->g, 1)));
    store(m, at, after);
    return n->kind == NODE_POSTFIX ? before : after;
}

static datum evaluate_address(machine *m, const node *n) {
    place at = locate(m, n);
    if (!at.variable)
        return at.address;
    datum address = datum_unknown(m, at.variable->value.type);
    address.type.pointers++;
    address.target = at.variable;
    return address;
}

static datum evaluate_prefix(machine *m, const node *n) {
    if (is(n, "*"))
        return load(m, locate(m, n));
    if (is(n, "&"))
        return evaluate_address(m, n->a);
    if (is(n, "++") || is(n, "--"))
        return evaluate_step(m, n);
    const term *operand = evaluate_number(m, n->a);
    if (is(n, "!"))
        return datum_of(term_operate(m->g, "not", operand, NULL, NULL));
    if (is(n, "-") || is(n, "~"))
        return datum_of(term_plus(m->g, term_times(m->g, operand, -1), -is(n, "~")));
    return is(n, "+") ? datum_of(operand) : datum_unknown(m, (data_type){0});
}

static datum evaluate_literal(machine *m, const token *t) {
    bool is_real;
    double number = token_number(t, &is_real);
    if (!t->macro || is_real)
        return datum_of(term_as_real(m->g, term_number(m->g, number), is_real));
    return datum_of(term_of(m->g, symbol_of_definition(m, t->macro, number)->atom));
}

static datum evaluate_sizeof(machine *m, span operand) {
    size_t bytes = 0;
    if (!variable_find(m, operand.first->text) && !token_is(operand.first, "*")) {
        bytes = type_size(m, type_in_frame(m, operand));
    } else if (!m->in_kernel) {
        datum content = evaluate_node(m, parse_expression(m->w, operand));
        bytes = type_size(m, content.type);
    }
    return datum_of(bytes ? term_number(m->g, (double)bytes) : term_unknown(m->g));
}

static datum evaluate_once(machine *m, const node *n) {
    switch (n->kind) {
    case NODE_NUMBER:
        return evaluate_literal(m, n->source.first);
    case NODE_NAME:
        return evaluate_name(m, n);
    case NODE_PREFIX:
        return evaluate_prefix(m, n);
    case NODE_POSTFIX:
        return evaluate_step(m, n);
    case NODE_BINARY:
        return evaluate_binary(m, n);
    case NODE_ASSIGN:
        return evaluate_assignment(m, n);
    case NODE_CHOICE:
        return evaluate_choice(m, n);
    case NODE_CALL:
        return evaluate_call(m, n);
    case NODE_INDEX:
    case NODE_MEMBER:
        return load(m, locate(m, n));
    case NODE_CAST:
        return datum_convert(m, evaluate_node(m, n->a), type_in_frame(m, n->type));
    case NODE_SIZEOF:
        return evaluate_sizeof(m, n->type);
    case NODE_LIST:
        return datum_construct(m, (data_type){.kind = DATA_NUMBER, .lanes = 4, .name = ""},
                               n->items);
    default:
        return datum_unknown(m, (data_type){0});
    }
}

datum evaluate_node(machine *m, const node *n) {
    if (m->depth >= MOST_LEVELS)
        return datum_unknown(m, (data_type){0});
    m->depth++;
    datum content = evaluate_once(m, n);
    m->depth--;
    return content;
}

const term *evaluate_number(machine *m, const node *n) {
    datum content = evaluate_node(m, n);
    return content.memory ? term_unknown(m->g) : content.number;
}

const term *evaluate_span(machine *m, span code) {
    return evaluate_number(m, parse_expression(m->w, code));
}
