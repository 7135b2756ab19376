/* Host code: the way from main() to the kernel's launch, and the runtime's calls along it. */
#include "tuner/draft/trace/machine.h"

#include <math.h>
#include <string.h>

static bool leads_to_launch(const machine *m, const node *n) {
    if (!n)
        return false;
    work_spend(m->w, (size_t)(n->source.end - n->source.first) / 4);
    bool leads = span_mentions(n->source, m->kernel->name->text);
    for (size_t i = 0; !leads && i < m->route.count; i++)
        leads = m->route.items[i] != m->frame->function &&
                span_mentions(n->source, m->route.items[i]->name->text);
    return leads;
}

/* What a branch that may not be taken assigns is kept only where nothing was known before. */
static void execute_perhaps(machine *m, const node *branch, const term *test) {
    size_t mark = m->trail.count;
    const term *path = m->frame->path;
    m->frame->path = test;
    execute_statement(m, branch);
    m->frame->path = path;
    if (m->launch.place)
        return;
    change_list changes = trail_undo(m, mark);
    for (const slot_change *c = changes.items; c && c < changes.items + changes.count; c++) {
        const term *before = c->changed->value.number;
        if (!c->changed->value.memory && (before->varies || before->is_guessed))
            slot_store(m, c->changed, c->value);
    }
}

bool execute_host_branch(machine *m, const node *branch) {
    const term *test = evaluate_number(m, branch->a);
    double truth = test->is_guessed ? NAN : term_value(m->g, test);
    bool first_leads = leads_to_launch(m, branch->b), second_leads = leads_to_launch(m, branch->c);
    if (first_leads != second_leads)
        execute_statement(m, first_leads ? branch->b : branch->c);
    else if (isnan(truth) || !is_on_route(m, m->frame->function)) {
        execute_perhaps(m, branch->b, test);
        execute_perhaps(m, branch->c, term_operate(m->g, "not", test, NULL, NULL));
    } else
        execute_statement(m, truth != 0 ? branch->b : branch->c);
    return true;
}

static const node *without_casts(const node *n) {
    while (n->kind == NODE_CAST || (n->kind == NODE_PREFIX && strchr("&*", *n->text)))
        n = n->a;
    return n;
}

/* A launch through a pointer counts if the function names the kernel somewhere. */
static bool is_the_kernel(const machine *m, const node *callee) {
    if (token_is(m->kernel->name, callee->text))
        return true;
    return slot_find(m->frame->variables, callee->text) && m->frame->function &&
           span_mentions(m->frame->function->body, m->kernel->name->text);
}

void launch_note_templates(machine *m, span_list arguments) {
    for (size_t i = 0; i < arguments.count && i < m->kernel->templates.count; i++) {
        datum given = m->kernel->templates.items[i].is_type
                          ? datum_unknown(m, type_in_frame(m, arguments.items[i]))
                          : datum_of(evaluate_span(m, arguments.items[i]));
        LIST_ADD(m->w, m->launch.templates, given);
    }
    m->launch.template_words = arguments;
}

static void note_launch(machine *m, const node *callee, const datum *settings,
                        size_t setting_count) {
    host_launch *l = &m->launch;
    l->grid = settings[0];
    l->block = settings[1];
    l->shared_bytes = setting_count > 2 ? settings[2].number : term_number(m->g, 0);
    launch_note_templates(m, callee->templates);
    l->place = callee->source.first;
}

static void launch_with_chevrons(machine *m, const node *call, datum_list arguments) {
    datum settings[3];
    size_t count = call->b->items.count < 3 ? call->b->items.count : 3;
    if (count < 2 || !is_the_kernel(m, without_casts(call->a)))
        return;
    for (size_t i = 0; i < count; i++)
        settings[i] = evaluate_node(m, call->b->items.items[i]);
    m->launch.arguments = arguments;
    note_launch(m, without_casts(call->a), settings, count);
}

/* cudaLaunchKernel(kernel, grid, block, addresses of the arguments, shared bytes) */
static void launch_with_call(machine *m, const node *call, datum_list given) {
    const node *callee = without_casts(call->items.items[0]);
    if (!is_the_kernel(m, callee))
        return;
    for (size_t i = 0; given.items[3].fields; i++) {
        const slot *address = slot_find(*given.items[3].fields, work_printf(m->w, "%zu", i));
        if (!address || !address->value.target)
            break;
        LIST_ADD(m->w, m->launch.arguments, address->value.target->value);
    }
    datum settings[] = {given.items[1], given.items[2], given.items[given.count > 4 ? 4 : 0]};
    m->launch.is_cooperative = strstr(call->a->text, "Cooperative") != NULL;
    note_launch(m, callee, settings, given.count > 4 ? 3 : 2);
}

static void allocate(machine *m, slot *pointer, const term *bytes) {
    datum content = {.number = term_number(m->g, 0), .type = pointer->value.type};
    content.memory = region_create(m, REGION_BUFFER, pointer->name, content.type);
    content.memory->bytes = bytes->varies ? NULL : bytes;
    slot_store(m, pointer, content);
}

static void copy_to_symbol(machine *m, const node *call, datum source) {
    slot *copy = WORK_NEW(m->w, slot);
    *copy = (slot){.name = without_casts(call->items.items[0])->text, .next = m->copied_symbols};
    copy->value = source.target->value;
    m->copied_symbols = copy;
}

bool call_host_function(machine *m, const node *call, datum_list arguments) {
    const char *name = call->a->text;
    const datum *given = arguments.items;
    size_t count = arguments.count;
    slot *first = count ? given->target : NULL;
    if (m->launch.place)
        return true;
    if (call->b) {
        launch_with_chevrons(m, call, arguments);
    } else if (word_is_among(name, "cudaLaunchKernel cudaLaunchCooperativeKernel") && count > 3) {
        launch_with_call(m, call, arguments);
    } else if (word_is_among(name, "cudaMalloc cudaMallocManaged cudaMallocAsync") && first &&
               count > 1) {
        allocate(m, first, given[1].number);
    } else if (word_is_among(name, "cudaMallocPitch") && first && count > 3 && given[1].target) {
        slot_assign(m, given[1].target, given[2]);
        allocate(m, first, term_multiply(m->g, given[2].number, given[3].number));
    } else if (word_is_among(name, "cudaMemset cudaMemsetAsync") && count > 1 && given->memory) {
        given->memory->is_zeroed = given[1].number->count == 0;
    } else if (word_is_among(name, "cudaCreateTextureObject") && first && count > 2 &&
               given[2].target) {
        slot_store(m, first, given[2].target->value);
    } else if (word_is_among(name, "cudaMemcpyToSymbol") && count > 1 && given[1].target) {
        copy_to_symbol(m, call, given[1]);
    } else {
        return false;
    }
    return true;
}

static bool launches(span body) {
    return span_mentions(body, "<<<") || span_mentions(body, "cudaLaunchKernel") ||
           span_mentions(body, "cudaLaunchCooperativeKernel");
}

static entity *find_caller(const machine *m, const entity *callee) {
    entity *found = NULL;
    for (size_t i = 0; i < m->u->functions.count; i++) {
        entity *f = m->u->functions.items[i];
        if (f->is_kernel || is_on_route(m, f) || !span_mentions(f->body, callee->name->text) ||
            (callee->is_kernel && !launches(f->body)))
            continue;
        found = !found || token_is(f->name, "main") ? f : found;
    }
    return found;
}

void trace_host(machine *m) {
    enum { MOST_CALLERS = 8 };
    for (entity *f = m->kernel; m->route.count < MOST_CALLERS && (f = find_caller(m, f));)
        LIST_ADD(m->w, m->route, f);
    /* Where a call cannot be followed, as of a method, the start is made nearer to the launch. */
    for (size_t i = m->route.count; i-- > 0 && !m->launch.place;)
        run_function(m, &(frame){.function = m->route.items[i]}, (node_list){0}, (datum_list){0});
}
