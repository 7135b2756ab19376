#include "tuner/lookup/basis.h"

#include "base/hash.h"
#include "tuner/space/fingerprint.h"

static uint64_t hash_tolerances(const space *s) {
    uint64_t hash = 0;
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++) {
        const double limits[] = {b->tolerance.abs, b->tolerance.rel, b->tolerance.share,
                                 b->tolerance.count};
        if (!buffer_is_output(b))
            continue;
        hash = hash_bytes(hash, limits, sizeof limits);
        for (size_t i = 0; i < TOLERANCE_AMOUNTS; i++)
            if (b->tolerance.formulas[i])
                hash = hash_number(hash_number(hash, i), b->tolerance.formulas[i]->hash);
        hash = b->tolerance.any_order ? hash_string(hash, "order") : hash;
        hash = b->tolerance.nan_equal ? hash_string(hash, "nan") : hash;
    }
    return hash;
}

/* A sum, since the order of parameters means nothing. A pipeline's two are not the kernel's. */
static uint64_t hash_default(const space *s) {
    uint64_t sum = 0;
    for (size_t i = 0; i < s->parameter_count - (s->pipelined ? 2 : 0); i++) {
        const parameter *p = &s->parameters[i];
        short_text digits;
        sum += hash_string(hash_string(0, p->name),
                           value_text(p->values[s->default_config[i]], &digits));
    }
    return sum;
}

short_text space_basis(const space *s) {
    uint64_t hash = hash_number(hash_tolerances(s), s->reference);
    hash = fingerprint_steps(hash, &s->reference_steps, s->backend);
    if (s->reference_function)
        hash = hash_string(hash, s->reference_function);
    if (s->reference == REFERENCE_DEFAULT)
        hash = hash_number(hash, hash_default(s));
    for (size_t i = 0; i < s->buffer_count; i++)
        if (s->buffers[i].expected)
            hash = fingerprint_fill(hash_number(hash, i), s->buffers[i].expected);
    return hash_text(hash);
}

short_text space_tolerances(const space *s) {
    return hash_text(hash_tolerances(s));
}

bool space_basis_holds(const space *s, const db_judge *judge) {
    short_text whole = space_basis(s), tolerances = space_tolerances(s);
    return db_basis_holds((db_basis){whole.string, tolerances.string}, judge);
}
