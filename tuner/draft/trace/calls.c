/* Calls: of the source's own functions, and of those that host and device code share. */
#include "tuner/draft/trace/machine.h"

#include <string.h>

static bool is_running(const machine *m, const entity *function, int *depth) {
    *depth = 0;
    for (const frame *f = m->frame; f; f = f->caller, ++*depth)
        if (f->function == function)
            return true;
    return false;
}

bool is_on_route(const machine *m, const entity *function) {
    for (size_t i = 0; i < m->route.count; i++)
        if (m->route.items[i] == function)
            return true;
    return false;
}

/* Off the way to the launch, the host's helpers are followed only if they are plain arithmetic. One
 * pass of a loop would give a wrong value, where an unknown one does no harm. */
static bool is_worth_following(const machine *m, const entity *function) {
    enum { MOST_CALLS_DEEP = 16, MOST_HELPER_TOKENS = 200, MOST_STEPS = 8000000 };
    int depth;
    if (is_running(m, function, &depth) || depth > MOST_CALLS_DEEP || function->is_kernel)
        return false;
    if (is_on_route(m, function))
        return true;
    span body = function->body;
    return m->w->steps < MOST_STEPS &&
           (m->in_kernel || (body.end - body.first <= MOST_HELPER_TOKENS &&
                             !span_mentions(body, "for") && !span_mentions(body, "while")));
}

static entity *find_function(machine *m, const node *callee, size_t argument_count) {
    entity *e = callee->kind == NODE_NAME ? unit_find(m->u, callee->text, ENTITY_FUNCTION) : NULL;
    for (; e; e = e->namesake) {
        if (e->kind != ENTITY_FUNCTION || !is_worth_following(m, e))
            continue;
        declaration_list parameters = entity_parameters(m->u, e);
        if (parameters.count == argument_count ||
            (parameters.count > argument_count && parameters.items[argument_count].value))
            return e;
    }
    return NULL;
}

data_type deduce_type(const char *name, declaration_list parameters, datum_list arguments) {
    for (size_t i = 0; i < parameters.count && i < arguments.count; i++) {
        const declaration *d = &parameters.items[i];
        if (!span_mentions(d->specifiers, name) || span_mentions(d->specifiers, "<"))
            continue;
        data_type type = arguments.items[i].type;
        type.pointers -= type.pointers >= d->pointers ? d->pointers : 0;
        return type;
    }
    return (data_type){.name = name};
}

static void bind_templates(machine *m, frame *entered, span_list given, datum_list arguments) {
    template_list templates = entered->function->templates;
    declaration_list parameters = entity_parameters(m->u, entered->function);
    for (size_t i = 0; i < templates.count; i++) {
        const template_parameter *p = &templates.items[i];
        span words = i < given.count ? given.items[i] : p->usual;
        if (p->is_type) {
            data_type type = words.first < words.end ? type_in_frame(m, words)
                                                     : deduce_type(p->name, parameters, arguments);
            entered->types = type_bind(m->w, entered->types, p->name, type);
            continue;
        }
        datum content = datum_of(evaluate_span(m, words));
        frame *outer = m->frame;
        m->frame = entered;
        slot_assign(m, variable_add(m, p->name, datum_unknown(m, (data_type){0})), content);
        m->frame = outer;
    }
}

static void bind_parameter(machine *m, const declaration *d, datum content) {
    data_type type = type_of_declared(m->u, m->frame->types, d);
    type.pointers += d->lengths.count > 0;
    slot_assign(m, variable_add(m, d->name->text, datum_unknown(m, type)), content);
}

datum run_function(machine *m, frame *entered, node_list argument_nodes, datum_list arguments) {
    declaration_list parameters = entity_parameters(m->u, entered->function);
    slot **referred = work_array(m->w, parameters.count, sizeof *referred);
    for (size_t i = 0; i < parameters.count && i < argument_nodes.count; i++)
        if (parameters.items[i].is_reference)
            referred[i] = evaluate_slot(m, argument_nodes.items[i]);
    frame *outer = m->frame;
    const fact *facts = m->facts;
    entered->caller = outer;
    m->frame = entered;
    for (size_t i = 0; i < parameters.count; i++) {
        const declaration *d = &parameters.items[i];
        if (d->name && referred[i])
            variable_add(m, d->name->text, referred[i]->value)->alias = referred[i];
        else if (d->name && i < arguments.count)
            bind_parameter(m, d, arguments.items[i]);
        else if (d->name)
            bind_parameter(
                m, d, d->value ? evaluate_node(m, d->value) : datum_unknown(m, (data_type){0}));
    }
    execute_statement(m, entity_statements(m->u, entered->function));
    m->frame = outer;
    m->facts = facts;
    return entered->has_result ? entered->result : datum_unknown(m, (data_type){0});
}

static const term *call_arithmetic(machine *m, const char *name, const term *const x[3],
                                   size_t count) {
    static const char *const of_one[][2] = {{"ceil", "ceil ceilf"},
                                            {"floor", "floor floorf"},
                                            {"sqrt", "sqrt sqrtf"},
                                            {"log2", "log2 log2f"}};
    static const char *const of_two[][2] = {{"min", "min umin llmin ullmin fmin fminf"},
                                            {"max", "max umax llmax ullmax fmax fmaxf"},
                                            {"pow", "pow powf"},
                                            {"ceil_div", "ceil_div"}};
    algebra *g = m->g;
    for (size_t i = 0; count == 1 && i < COUNT_OF(of_one); i++)
        if (word_is_among(name, of_one[i][1]))
            return term_operate(g, of_one[i][0], x[0], NULL, NULL);
    for (size_t i = 0; count == 2 && i < COUNT_OF(of_two); i++)
        if (word_is_among(name, of_two[i][1]))
            return term_operate(g, of_two[i][0], x[0], x[1], NULL);
    if (count == 1 && word_is_among(name, "abs"))
        return term_operate(g, "max", x[0], term_times(g, x[0], -1), NULL);
    if (count == 2 && word_is_among(name, "mul24 __mul24 __umul24"))
        return term_multiply(g, x[0], x[1]);
    if (count == 3 && word_is_among(name, "mad24"))
        return term_add(g, term_multiply(g, x[0], x[1]), x[2]);
    if (count == 3 && word_is_among(name, "clamp"))
        return term_operate(g, "min", term_operate(g, "max", x[0], x[1], NULL), x[2], NULL);
    return NULL;
}

/* Whatever it does with a pointer cannot be seen. */
static datum call_unknown(machine *m, datum_list arguments) {
    for (const datum *a = arguments.items; a && a < arguments.items + arguments.count; a++) {
        if (m->in_kernel && a->target)
            slot_store(m, a->target, datum_unknown(m, a->target->value.type));
        if (!m->in_kernel || !a->memory)
            continue;
        access_memory(m, *a, term_number(m->g, 1), false);
        a->memory->escapes = true;
        a->memory->is_written |= !a->type.is_const;
    }
    return datum_unknown(m, (data_type){0});
}

static bool names_a_type(machine *m, const node *callee, data_type *type) {
    if (callee->kind != NODE_NAME || unit_find(m->u, callee->text, ENTITY_FUNCTION))
        return false;
    span words = callee->source;
    if (strncmp(callee->text, "make_", 5) == 0)
        words = tokens_read(m->w, callee->text + 5);
    *type = type_in_frame(m, words);
    return type->kind == DATA_NUMBER || type->kind == DATA_STRUCT;
}

datum evaluate_call(machine *m, const node *call) {
    data_type type;
    if (names_a_type(m, call->a, &type))
        return datum_construct(m, type, call->items);
    datum_list arguments = {0};
    const term *numbers[3] = {0};
    for (size_t i = 0; i < call->items.count; i++) {
        datum content = evaluate_node(m, call->items.items[i]);
        LIST_ADD(m->w, arguments, content);
        if (i < COUNT_OF(numbers))
            numbers[i] = content.number;
    }
    datum result = datum_unknown(m, (data_type){0});
    const term *number = call_arithmetic(m, call->a->text, numbers, arguments.count);
    if (number)
        return datum_of(number);
    if (m->in_kernel ? call_device_function(m, call, arguments, &result)
                     : call_host_function(m, call, arguments))
        return result;
    frame entered = {.function = find_function(m, call->a, arguments.count)};
    if (!entered.function)
        return call_unknown(m, arguments);
    bind_templates(m, &entered, call->a->templates, arguments);
    return run_function(m, &entered, call->items, arguments);
}
