/* A launch's arguments: laid out as bytes, and checked against a compiled kernel. */
#pragma once

#include "tuner/plan/schedule.h"

/* Fills the arguments of `op`, whose step is set. Buffer i is in the store `stores[i]`. Adds to
 * the resources of `whole`. */
bool arguments_resolve(arena *memory, const problem *p, const size_t *stores, schedule *whole,
                       operation *op, kerf_error *err);
/* Evaluates a number, checks that its type holds it, and with `write` stores it. */
bool arguments_store_number(const scalar_use *use, const value *slots, bool write, kerf_error *err);
uint64_t resource_hash(const resource *r);
/* `parameters` is what follows the kernel's name in its line of binary.entries. A mismatch is
 * KERF_BAD_INPUT. */
bool arguments_check(const operation *op, const char *parameters, kerf_error *err);
