/* Hashes of the parts of a space that results depend on. Databases store them, so for a given file
 * they must stay the same in every later version: the enums of space.h and element.h grow only at
 * their ends, and a new key is hashed only where a file uses it. tests/unit/fingerprint_test.c pins
 * them. */
#pragma once

#include "tuner/space/space.h"

/* What is run: sources, options, buffers and steps, and the names (not the values) of sizes,
 * constants and parameters. The same under both objectives. */
uint64_t fingerprint_space(const space *s);
uint64_t fingerprint_steps(uint64_t hash, const step_list *steps, backend_id backend);
/* A file's name, and its contents only if it is a table's. */
uint64_t fingerprint_fill(uint64_t hash, const fill *f);
