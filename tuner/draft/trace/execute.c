/* Statements. */
#include "tuner/draft/trace/machine.h"

#include <string.h>

static bool execute_block(machine *m, const node *block) {
    slot *variables = m->frame->variables;
    bool goes_on = true;
    for (size_t i = 0; goes_on && i < block->items.count; i++)
        goes_on = execute_statement(m, block->items.items[i]);
    m->frame->variables = variables;
    return goes_on;
}

/* One branch of an `if`, run and then taken back. */
typedef struct outcome {
    change_list changes;
    bool goes_on;
} outcome;

static outcome try_branch(machine *m, const node *branch, const term *test, bool truth) {
    const fact *facts = m->facts;
    const term *path = m->frame->path,
               *own = truth ? test : term_operate(m->g, "not", test, NULL, NULL);
    slot *variables = m->frame->variables;
    size_t mark = m->trail.count;
    m->facts = facts_assume(m->g, facts, test, truth);
    m->frame->path = path ? term_operate(m->g, "and", path, own, NULL) : own;
    bool goes_on = execute_statement(m, branch);
    m->facts = facts;
    m->frame->path = path;
    m->frame->variables = variables;
    return (outcome){trail_undo(m, mark), goes_on};
}

static void merge_branches(machine *m, const term *test, change_list yes, change_list no) {
    size_t pending = ++m->stamp;
    for (slot_change *c = no.items; c && c < no.items + no.count; c++) {
        c->changed->stamp = pending;
        c->changed->other = &c->value;
    }
    for (const slot_change *c = yes.items; c && c < yes.items + yes.count; c++) {
        datum other = c->changed->stamp == pending ? *c->changed->other : c->changed->value;
        c->changed->stamp = 0;
        slot_store(m, c->changed, datum_choice(m, test, c->value, other));
    }
    for (const slot_change *c = no.items; c && c < no.items + no.count; c++)
        if (c->changed->stamp == pending)
            slot_store(m, c->changed, datum_choice(m, test, c->changed->value, c->value));
}

static bool execute_kernel_if(machine *m, const node *n) {
    const term *test = evaluate_number(m, n->a);
    if (term_is_number(test))
        return execute_statement(m, term_constant(test) != 0 ? n->b : n->c);
    outcome yes = try_branch(m, n->b, test, true), no = try_branch(m, n->c, test, false);
    if (yes.goes_on && no.goes_on) {
        merge_branches(m, test, yes.changes, no.changes);
        return true;
    }
    change_list kept = yes.goes_on ? yes.changes : no.changes;
    for (size_t i = 0; i < kept.count; i++)
        slot_store(m, kept.items[i].changed, kept.items[i].value);
    m->facts = facts_assume(m->g, m->facts, test, yes.goes_on);
    return yes.goes_on || no.goes_on;
}

static void execute_switch(machine *m, const node *n) {
    slot *variables = m->frame->variables;
    evaluate_node(m, n->a);
    for (size_t i = 0; i < n->b->items.count; i++) {
        const node *part = n->b->items.items[i];
        if (!m->in_kernel || part->kind == NODE_DECLARE) {
            execute_statement(m, part);
            continue;
        }
        const term *test = term_unknown(m->g);
        merge_branches(m, test, try_branch(m, part, test, true).changes, (change_list){0});
    }
    m->frame->variables = variables;
}

/* The host's loops are followed through their first pass. */
static void execute_host_loop(machine *m, const node *loop) {
    slot *variables = m->frame->variables;
    execute_statement(m, loop->a);
    execute_statement(m, loop->d);
    m->frame->variables = variables;
}

static void execute_return(machine *m, const node *n) {
    frame *f = m->frame;
    if (!n->a)
        return;
    datum content = evaluate_node(m, n->a);
    if (f->has_result && f->result_path)
        content = datum_choice(m, f->result_path, f->result, content);
    bool had_path = f->has_result && f->result_path && f->path;
    f->result_path = had_path ? term_operate(m->g, "or", f->result_path, f->path, NULL) : f->path;
    f->result = content;
    f->has_result = true;
}

static bool execute_once(machine *m, const node *n) {
    switch (n->kind) {
    case NODE_BLOCK:
        return execute_block(m, n);
    case NODE_DECLARE:
        for (size_t i = 0; i < n->declared.count; i++)
            declare_name(m, &n->declared.items[i]);
        return true;
    case NODE_IF:
        return m->in_kernel ? execute_kernel_if(m, n) : execute_host_branch(m, n);
    case NODE_LOOP:
        if (m->in_kernel)
            execute_kernel_loop(m, n);
        else
            execute_host_loop(m, n);
        return true;
    case NODE_SWITCH:
        execute_switch(m, n);
        return true;
    case NODE_JUMP:
        execute_return(m, n);
        return false;
    default:
        evaluate_node(m, n);
        return true;
    }
}

bool execute_statement(machine *m, const node *statement) {
    enum { MOST_LEVELS = 300 };
    if (!m->in_kernel && m->launch.place)
        return false;
    if (!statement || m->depth >= MOST_LEVELS)
        return true;
    m->depth++;
    bool goes_on = execute_once(m, statement);
    m->depth--;
    return goes_on;
}
