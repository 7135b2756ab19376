/* Compares launches with what their kernels declare, which a compiled kernel no longer shows: the
 * types behind its pointers, and the blocks that it allows. What cannot be read passes. */
#pragma once

#include "tuner/plan/recipe.h"

/* Fails for the first launch of `config`, or of the reference, that disagrees with its kernel.
 * Appends a line to `warnings` for what may be meant, and if other configurations have blocks that
 * their kernels do not allow. */
bool declared_check(const problem *p, const value_index *config, text *warnings, kerf_error *err);
