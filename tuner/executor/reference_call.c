/* Has the caller's own function work out the right answer. */
#include "base/call.h"
#include "tuner/executor/data_set.h"

#include <string.h>

/* An output starts as zeros, or for "inout" as a copy of the input. */
static bool describe_buffer(data_set *data, const problem *p, size_t index, case_arrays *arrays,
                            kerf_reference_buffer *out, kerf_error *err) {
    const buffer *b = &p->space->buffers[index];
    buffer_layout layout;
    if (!problem_buffer_layout(p, b, &layout, err))
        return false;
    *out = (kerf_reference_buffer){.name = b->name,
                                   .type = TYPE_NAMES[layout.type],
                                   .is_output = buffer_is_output(b),
                                   .axis_count = b->shape.count,
                                   .data = (void *)arrays->inputs[index].data,
                                   .bytes = layout.bytes};
    for (size_t axis = 0; axis < b->shape.count; axis++)
        if (!expr_count(b->shape.items[axis], p->slots, 1, &out->shape[axis], err))
            return false;
    if (!out->is_output)
        return true;
    if (!(out->data = arena_array(&data->memory, layout.bytes, 1)))
        return fail(err, KERF_NO_MEMORY, "no room on the host for the buffer %s", b->name);
    if (b->role == ROLE_INOUT)
        memcpy(out->data, arrays->inputs[index].data, layout.bytes);
    arrays->expected[index] = (given_array){out->data, layout.bytes};
    return true;
}

static size_t add_values(const named_values *names, const value *slots, kerf_setting *out) {
    for (size_t i = 0; i < names->count; i++)
        out[i] = (kerf_setting){.name = names->items[i].name,
                                .number = value_number(slots[i]),
                                .text = slots[i].kind == VALUE_STRING ? slots[i].string : NULL};
    return names->count;
}

bool data_set_call_reference(data_set *data, const problem *p, case_arrays *arrays,
                             kerf_error *err) {
    const space *s = p->space;
    const kerf_problem *asked = data->source.asked;
    kerf_reference_buffer buffers[MAX_BUFFERS];
    kerf_setting values[MAX_SIZES + MAX_CONSTANTS + MAX_SCALARS];
    kerf_reference_call call = {.buffers = buffers, .values = values};
    for (size_t i = 0; i < s->buffer_count; i++)
        if (buffer_is_external(&s->buffers[i]) &&
            !describe_buffer(data, p, i, arrays, &buffers[call.buffer_count++], err))
            return false;
    call.value_count = add_values(&s->sizes, p->slots + SLOT_SIZES, values);
    call.value_count +=
        add_values(&s->constants, p->slots + SLOT_CONSTANTS, values + call.value_count);
    call.value_count += add_values(&s->scalars, p->slots + SLOT_SCALARS, values + call.value_count);
    locale_t own = call_suspend();
    int refusal = asked->reference(asked->reference_context, &call);
    uselocale(own);
    return refusal == 0 || fail(err, KERF_LAUNCH_FAILED, "the `reference` function gave no answer");
}
