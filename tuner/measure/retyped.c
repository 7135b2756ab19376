/* A parameter may name the type of an input or an output. Configurations whose types are not the
 * reference's run on a testbed of their own, with the same numbers rounded to their types. */
#include "base/must.h"
#include "tuner/measure/numbers.h"
#include "tuner/measure/tolerance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool has_types_of(const testbed *t, const problem *bound) {
    const space *s = bound->space;
    for (size_t i = 0; i < s->buffer_count; i++)
        if (buffer_is_external(&s->buffers[i]) &&
            t->buffers[i].layout.type != problem_buffer_type(bound, &s->buffers[i]))
            return false;
    return true;
}

/* Elements that the reference left unwritten stay so. */
static void convert(const testbed_buffer *source, const void *from, const testbed_buffer *target,
                    void *to) {
    const buffer_layout *in = &source->layout, *out = &target->layout;
    size_t from_width = type_bytes(in->type), to_width = type_bytes(out->type);
    bool has_imaginary = in->type != source->type && out->type != target->type,
         may_be_unwritten = from == source->expected_output && source->comparison.padding;
    uint32_t old = usual_poison(source->type), new = usual_poison(target->type),
             old_poison[] = {old, old, old, old}, new_poison[] = {new, new, new, new};
    memset(to, 0xFF, out->bytes);
    for (size_t row = 0; row < in->rows; row++)
        for (size_t i = 0; i < in->row_length; i++) {
            const char *element = (const char *)from + (row * in->pitch + i) * from_width;
            char *place = (char *)to + (row * out->pitch + i) * to_width;
            element_store(out->type, place, value_real(element_load(in->type, element)));
            if (has_imaginary)
                number_set(target->type, place, 1, number_at(source->type, element, 1));
            if (may_be_unwritten && memcmp(element, old_poison, from_width) == 0)
                memcpy(place, new_poison, to_width);
        }
}

static bool take_contents(const testbed *original, testbed *t, size_t index, kerf_error *err) {
    const testbed_buffer *source = &original->buffers[index];
    testbed_buffer *own = &t->buffers[index];
    if (!testbed_lay_out(t, index, err))
        return false;
    if ((source->input && !(own->input = malloc(own->bytes))) ||
        (source->expected_output && !(own->expected_output = malloc(own->bytes))))
        return fail(err, KERF_NO_MEMORY, "no room on the host for buffers of another type");
    if (source->input)
        convert(source, source->input, own, own->input);
    if (source->expected_output)
        convert(source, source->expected_output, own, own->expected_output);
    if (own->layout.type != source->layout.type)
        t->least_precision = fmax(t->least_precision, fmax(type_usual_tolerance(own->type),
                                                           type_usual_tolerance(source->type)));
    return t->settings.under_checker || testbed_allocate(t, index, err);
}

static bool set_up_like(const testbed *original, testbed *t, kerf_error *err) {
    const space *s = t->problem.space;
    for (size_t i = 0; i < s->buffer_count; i++)
        if (buffer_is_external(&s->buffers[i]) && !take_contents(original, t, i, err))
            return false;
    for (size_t i = 0; i < s->buffer_count; i++)
        if (t->buffers[i].expected_output)
            tolerance_set(t, i, original->buffers[i].comparison.padding);
    return t->settings.under_checker ||
           (testbed_upload_inputs(t, err) && testbed_upload_expected(t, err));
}

static void discard(testbed *t) {
    for (size_t i = 0; i < MAX_BUFFERS; i++)
        free(t->buffers[i].expected_output);
    testbed_take_down(t);
    free(t);
}

testbed *testbed_for_config(testbed *original, const value_index *config, kerf_error *err) {
    const space *s = original->problem.space;
    bool any_is_tuned = false;
    for (size_t i = 0; i < s->buffer_count; i++)
        any_is_tuned |= buffer_type_is_tuned(&s->buffers[i]);
    if (!any_is_tuned)
        return original;
    problem bound = original->problem;
    problem_bind(&bound, config);
    for (testbed *known = original; known; known = known->retyped)
        if (has_types_of(known, &bound))
            return known;
    testbed *t = must(malloc(sizeof *t));
    *t = (testbed){.ctx = original->ctx,
                   .helpers = original->helpers,
                   .tools = original->tools,
                   .settings = original->settings,
                   .problem = bound,
                   .request = original->request,
                   .inputs = original->inputs,
                   .pool = {.ctx = original->ctx, .queue = original->helpers->queue}};
    /* The reference cannot run on these types, so this one shows how sensitive the outputs are. */
    t->request.against_default = true;
    memcpy(t->request.reference_config, config, s->parameter_count * sizeof *config);
    if (!set_up_like(original, t, err)) {
        discard(t);
        return NULL;
    }
    t->retyped = original->retyped;
    original->retyped = t;
    return t;
}

void testbed_discard_retyped(testbed *t) {
    if (t->retyped)
        discard(t->retyped);
    t->retyped = NULL;
}
