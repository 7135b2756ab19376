/* A launch's arguments: laid out as bytes, and checked against a compiled kernel. */
#pragma once

#include "tuner/plan/schedule.h"

/* Fills the arguments of `op`, whose step is set. Buffer i is in the store `stores[i]`. */
bool arguments_resolve(arena *memory, const problem *p, const size_t *stores, operation *op,
                       kerf_error *err);
/* `parameters` is what follows the kernel's name in its line of binary.entries. A mismatch is
 * KERF_BAD_INPUT. */
bool arguments_check(const operation *op, const char *parameters, kerf_error *err);
