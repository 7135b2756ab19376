/* Inputs that are harder than a trial's, made from a trial's on the host. */
#pragma once

#include "base/rng.h"
#include "tuner/measure/request.h"

/* Whether it has no fill of its own, and a type with signs. */
bool input_takes_signs(const problem *p, const buffer *b);
/* Whether any rearrangement of its elements is an input that its fill might have given. */
bool input_can_be_shuffled(const buffer *b);
/* The first kind to try for a request. */
input_kind inputs_hardest(const problem *p, const prepare_request *request);
static inline bool seed_makes_all_negative(uint64_t seed) {
    return seed % 4 == 0;
}
/* Turns the positive values of the default fill into inputs of that kind. */
void input_add_signs(element_type type, input_kind kind, uint64_t seed, const char *name,
                     void *data, size_t bytes);
/* Copies floats, each moved towards zero by a random share of up to `most`. Whole numbers, which
 * may be counts or indices, stay. */
void input_nudge(element_type type, double most, rng *random, const void *from, void *to,
                 size_t bytes);
