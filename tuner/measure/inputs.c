#include "tuner/measure/inputs.h"

#include "base/hash.h"
#include "tuner/measure/numbers.h"

#include <math.h>
#include <string.h>

bool input_takes_signs(const problem *p, const buffer *b) {
    element_type type = problem_buffer_type(p, b);
    /* A parameter's next value may be an unsigned type. */
    bool has_signs = type_is_float(type) || (type <= TYPE_I64 && !buffer_type_is_tuned(b));
    return has_signs && b->fill.kind == FILL_RANDOM && !b->fill.sorted && !b->fill.normalise;
}

bool input_can_be_shuffled(const buffer *b) {
    return b->fill.kind < FILL_VALUE && !b->fill.sorted && !b->fill.normalise;
}

input_kind inputs_hardest(const problem *p, const prepare_request *request) {
    const space *s = p->space;
    bool any_signs = false, any_floats = false, may_give_indices = false;
    for (size_t i = 0; i < s->buffer_count; i++) {
        const buffer *b = &s->buffers[i];
        bool signs = buffer_is_input(b) && !request->given_input[i] && input_takes_signs(p, b),
             is_float = type_is_float(problem_buffer_type(p, b));
        any_signs |= signs;
        any_floats |= signs && is_float;
        may_give_indices |= buffer_is_output(b) && !is_float;
    }
    if (!request->signed_inputs || !any_signs)
        return INPUTS_POSITIVE;
    /* Right kernels may differ on which of two equal elements they name. */
    return any_floats && !may_give_indices ? INPUTS_WITH_TIES : INPUTS_SIGNED;
}

static void negate(element_type type, unsigned char *element, size_t width, unsigned wanted) {
    if (type_is_float(type))
        element[width - 1] |= (unsigned char)(wanted << 7);
    else if (wanted)
        element_store(type, element, value_int(-(int64_t)element_load(type, element)));
}

void input_add_signs(element_type type, input_kind kind, uint64_t seed, const char *name,
                     void *data, size_t bytes) {
    if (kind == INPUTS_POSITIVE)
        return;
    size_t width = type_bytes(type), count = bytes / width;
    /* A stretch of nothing but negatives finds a maximum that starts from 0. */
    bool all = seed_makes_all_negative(seed);
    size_t first = all ? 0 : count / 4, end = all ? count : count / 2;
    bool ties = kind == INPUTS_WITH_TIES && type_is_float(type);
    rng random = {hash_string(~seed, name)};
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned char *element = (unsigned char *)data + i * width;
        bits = i % 8 ? bits >> 8 : rng_next(&random);
        bool mixed = i < first || i >= end;
        negate(type, element, width, (bits | !mixed) & 1);
        unsigned lot = (bits >> 1) & 63;
        if (ties && mixed && lot == 0)
            memset(element, 0, width);
        else if (ties && mixed && lot == 1 && i > 0 && !isnan(element_load(type, element - width)))
            memcpy(element, element - width, width);
    }
}

void input_nudge(element_type type, double most, rng *random, const void *from, void *to,
                 size_t bytes) {
    for (size_t i = 0, count = bytes / type_bytes(type); i < count; i++) {
        double number = number_at(type, from, i);
        bool is_whole = fabs(number) < 0x1p31 && number == (int32_t)number;
        number_set(type, to, i, is_whole ? number : number * (1 - most * rng_unit(random)));
    }
}
