#include "tuner/tune/test_case.h"

#include "base/hash.h"
#include "tuner/space/config.h"

static uint64_t hash_values(uint64_t hash, const value *values, size_t count) {
    for (const value *v = values; v < values + count; v++) {
        if (v->kind == VALUE_STRING)
            hash = hash_string(hash, v->string);
        else
            hash = hash_bytes(hash, &v->integer, sizeof v->integer);
    }
    return hash;
}

uint64_t test_case_hash(const test_case *c) {
    const problem *p = &c->problem;
    const space *s = p->space;
    const uint64_t numbers[] = {(uintptr_t)s,
                                config_hash(s, c->reference_config),
                                c->seed,
                                c->signed_inputs,
                                c->against_default,
                                c->must_be_written};
    uint64_t hash = hash_bytes(0, numbers, sizeof numbers);
    hash = hash_values(hash, p->slots + SLOT_SIZES, s->sizes.count);
    hash = hash_values(hash, p->slots + SLOT_CONSTANTS, s->constants.count);
    return hash_values(hash, p->slots + SLOT_SCALARS, s->scalars.count);
}

bool same_sizes(const problem *a, const problem *b) {
    for (size_t i = 0; i < a->space->sizes.count; i++)
        if (problem_size(a, i) != problem_size(b, i))
            return false;
    return true;
}
