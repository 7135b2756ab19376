/* What a reference written in C sees of the problem. */
#include "tuner/measure/tools.h"

#include <math.h>
#include <string.h>

struct reference_call {
    const problem *problem;
    void *const *arrays;
};

double reference_number(const reference_call *call, const char *name) {
    const problem *p = call->problem;
    int index = named_values_find(&p->space->sizes, name);
    if (index >= 0)
        return value_number(p->slots[SLOT_SIZES + index]);
    if ((index = named_values_find(&p->space->constants, name)) >= 0)
        return value_number(p->slots[SLOT_CONSTANTS + index]);
    index = named_values_find(&p->space->scalars, name);
    return index >= 0 ? value_number(p->slots[SLOT_SCALARS + index]) : NAN;
}

const char *reference_text(const reference_call *call, const char *name) {
    const problem *p = call->problem;
    int index = named_values_find(&p->space->constants, name);
    const value *constant = index >= 0 ? &p->slots[SLOT_CONSTANTS + index] : NULL;
    return constant && constant->kind == VALUE_STRING ? constant->string : "";
}

void *reference_buffer(const reference_call *call, const char *name) {
    int index = space_find_buffer(call->problem->space, name);
    return index >= 0 ? call->arrays[index] : NULL;
}

const reference_function *worker_find_reference(const worker_tools *tools, const space *s,
                                                kerf_error *err) {
    for (const reference_function *const *f = tools->references; *f; f++)
        if (strcmp((*f)->name, s->reference_function) == 0)
            return *f;
    error_set(err, KERF_BAD_INPUT, "%s: reference: kerf has no function \"%s\"", s->origin,
              s->reference_function);
    return NULL;
}

bool worker_call_reference(const worker_tools *tools, const problem *p, void *const *arrays,
                           kerf_error *err) {
    const reference_function *f = worker_find_reference(tools, p->space, err);
    return f && (f->run(&(reference_call){p, arrays}) || fail_memory(err));
}
