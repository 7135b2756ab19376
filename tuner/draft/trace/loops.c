/* A kernel's loops. One run of the body stands for all passes: a variable that grows by the same
 * amount in each becomes its first value plus that amount times a counter. */
#include "tuner/draft/trace/machine.h"

#include <string.h>

/* A variable from outside the loop that the loop assigns. */
typedef struct carried {
    slot *variable;
    const node *assignment; /* NULL if there are several, or if it is in an inner loop */
    datum first;
} carried;

typedef LIST_OF(carried) carried_list;

static void note_assignment(machine *m, const node *n, bool is_inner, carried_list *list) {
    const node *target = n->a;
    while (target->kind == NODE_MEMBER)
        target = target->a;
    slot *variable =
        target->kind == NODE_NAME ? slot_find(m->frame->variables, target->text) : NULL;
    if (!variable)
        return;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].variable == variable) {
            list->items[i].assignment = NULL;
            return;
        }
    bool is_plain = !is_inner && target == n->a;
    LIST_ADD(m->w, *list, (carried){variable, is_plain ? n : NULL, variable->value});
}

static void find_assignments(machine *m, const node *n, int depth, bool is_inner,
                             carried_list *list) {
    enum { MOST_LEVELS = 300 };
    if (!n || depth == MOST_LEVELS)
        return;
    work_spend(m->w, 1);
    bool steps =
        (n->kind == NODE_PREFIX || n->kind == NODE_POSTFIX) && word_is_among(n->text, "++ --");
    if (n->kind == NODE_ASSIGN || steps)
        note_assignment(m, n, is_inner, list);
    is_inner |= n->kind == NODE_LOOP;
    const node *const children[] = {n->a, n->b, n->c, n->d};
    for (size_t i = 0; i < COUNT_OF(children); i++)
        find_assignments(m, children[i], depth + 1, is_inner, list);
    for (size_t i = 0; i < n->items.count; i++)
        find_assignments(m, n->items.items[i], depth + 1, is_inner, list);
    for (size_t i = 0; i < n->declared.count; i++)
        find_assignments(m, n->declared.items[i].value, depth + 1, is_inner, list);
}

static void forget(machine *m, slot *variable) {
    datum unknown = datum_unknown(m, variable->value.type);
    unknown.memory = variable->value.memory;
    slot_store(m, variable, unknown);
}

/* Reads `i op= amount`, `i = i op amount` and `i++`. The operator is "" for anything else. */
static const char *read_step(machine *m, const node *n, const term **amount) {
    const char *sign = n->text;
    const node *operand = n->b;
    if (n->kind != NODE_ASSIGN) {
        *amount = term_number(m->g, 1);
        return *sign == '+' ? "+" : "-";
    }
    if (!*sign && operand->kind == NODE_BINARY && operand->a->kind == NODE_NAME &&
        strcmp(operand->a->text, n->a->text) == 0) {
        sign = operand->text;
        operand = operand->b;
    }
    if (!*sign || span_mentions(operand->source, "["))
        return "";
    *amount = evaluate_number(m, operand);
    return (*amount)->varies || (*amount)->is_real ? "" : sign;
}

static void mark_step(machine *m, const term *amount) {
    atom_list atoms = term_atoms(m->g, amount);
    for (size_t i = 0; i < atoms.count; i++)
        if (symbol_of(atoms.items[i]))
            symbol_of(atoms.items[i])->steps_loop = true;
}

static datum value_in_pass(machine *m, const carried *c, atom *pass) {
    const term *amount = NULL;
    bool is_whole = c->assignment && !c->first.number->is_real;
    const char *sign = is_whole ? read_step(m, c->assignment, &amount) : "";
    datum content = c->first;
    if (word_is_among(sign, "+ -")) {
        mark_step(m, amount);
        const term *gone = term_multiply(m->g, amount, term_of(m->g, pass));
        gone = term_times(m->g, gone, *sign == '+' ? 1 : -1);
        if (content.memory)
            return pointer_plus(m, content, gone);
        content.number = term_add(m->g, content.number, gone);
        return content;
    }
    if (!word_is_among(sign, "* << / >>"))
        return c->variable->value;
    atom *scaled = atom_create(m->g, ATOM_COUNTER, c->variable->name);
    bool grows = word_is_among(sign, "* <<");
    scaled->least = grows ? content.number : term_number(m->g, 0);
    scaled->most = grows ? NULL : content.number;
    content.number = term_of(m->g, scaled);
    return content;
}

/* The loop's test, as c * pass + r <= 0, gives its last pass. */
static void bound_passes(machine *m, atom *pass, const fact *outer) {
    for (const fact *f = m->facts; f != outer && !pass->most; f = f->next) {
        const term *c = term_coefficient(m->g, f->at_most_zero, pass);
        if (!c->count || c->varies || !term_is_positive(m->g, c))
            continue;
        const term *r = term_replace(m->g, f->at_most_zero, pass, term_number(m->g, 0));
        pass->most = term_operate(m->g, "//", term_times(m->g, r, -1), c, NULL);
    }
}

static void note_loaded_start(const carried *c) {
    const atom *start = term_atom(c->first.number);
    if (start && start->kind == ATOM_LOADED && c->assignment)
        ((region *)start->owner)->starts_loops = true;
}

void execute_kernel_loop(machine *m, const node *loop) {
    slot *variables = m->frame->variables;
    const fact *facts = m->facts;
    const term *passes = m->passes;
    execute_statement(m, loop->a);
    carried_list list = {0};
    const node *const parts[] = {loop->b, loop->c, loop->d};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        find_assignments(m, parts[i], 0, false, &list);
    for (size_t i = 0; i < list.count; i++)
        forget(m, list.items[i].variable);
    atom *pass = atom_create(m->g, ATOM_COUNTER, "pass");
    pass->least = term_number(m->g, 0);
    datum *values = work_array(m->w, list.count, sizeof *values);
    for (size_t i = 0; i < list.count; i++)
        values[i] = value_in_pass(m, &list.items[i], pass);
    for (size_t i = 0; i < list.count; i++) {
        slot_store(m, list.items[i].variable, values[i]);
        note_loaded_start(&list.items[i]);
    }
    if (loop->b)
        m->facts = facts_assume(m->g, facts, evaluate_number(m, loop->b), true);
    bound_passes(m, pass, facts);
    if (pass->most && !pass->most->varies)
        m->passes = term_multiply(m->g, passes, term_plus(m->g, pass->most, 1));
    execute_statement(m, loop->d);
    for (size_t i = 0; i < list.count; i++)
        forget(m, list.items[i].variable);
    m->facts = facts;
    m->passes = passes;
    m->frame->variables = variables;
}
