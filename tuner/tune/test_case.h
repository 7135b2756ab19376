/* What a configuration is run on: a problem, its inputs, and where the right answer comes from. */
#pragma once

#include "tuner/space/problem.h"

typedef struct test_case {
    problem problem;
    value_index reference_config[MAX_PARAMETERS]; /* the default, or what stands in for it */
    uint64_t seed;            /* of invented inputs; 0 for those that every trial gets */
    bool signed_inputs;       /* an input with no fill of its own takes negative values too */
    bool against_default;     /* the right answer is reference_config's, whatever the space names */
    uint64_t must_be_written; /* bit i: buffer i has no padding, whatever the reference does */
} test_case;

/* Equal for cases of one open space that are the same. */
uint64_t test_case_hash(const test_case *c);
bool same_sizes(const problem *a, const problem *b);
