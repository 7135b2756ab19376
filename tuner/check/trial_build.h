/* Compiles configurations without running them. */
#pragma once

#include "base/map.h"
#include "tuner/plan/recipe.h"

/* Zero it, and open `context` with context_open_to_compile(). */
typedef struct trial_builder {
    gpu_context context;
    map by_key;
    arena memory;
    binary **binaries;
    size_t binary_count;
} trial_builder;

/* Compiles a configuration's launches, or the reference's, and checks their arguments. *identity is
 * equal for configurations that would do the same on the device. */
bool trial_build(trial_builder *b, const problem *p, const value_index *config, bool reference,
                 uint64_t *identity, kerf_error *err);
void trial_builder_close(trial_builder *b);

/* Varies each parameter in turn, for some seconds at most. Appends a line for each that changes
 * nothing, and for each whose other value does not build. */
void trial_vary_parameters(trial_builder *b, const problem *p, const value_index *usual,
                           text *warnings);
