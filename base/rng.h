/* Seeded random numbers (SplitMix64): the same on every machine. */
#pragma once

#include <stdint.h>

typedef struct rng {
    uint64_t state; /* any seed */
} rng;

static inline uint64_t rng_next(rng *random) {
    uint64_t bits = random->state += 0x9E3779B97F4A7C15u;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBu;
    return bits ^ (bits >> 31);
}

/* In [0, bound), for a bound above 0. */
static inline uint64_t rng_below(rng *random, uint64_t bound) {
    return rng_next(random) % bound;
}

/* In [0, 1). */
static inline double rng_unit(rng *random) {
    return (double)(rng_next(random) >> 11) * 0x1p-53;
}
