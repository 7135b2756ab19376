/* libkerf starts no nvcc, so what nvcc built for a winner is kept in the database, with its PTX. */
#pragma once

#include "db/db.h"
#include "tuner/plan/recipe.h"

/* Copies those of a configuration's binaries that nvcc built from the compile cache into the
 * database, where the space is stored already. It loads no driver or compiler. */
bool winner_store_binaries(db *database, const device_info *device, const problem *p,
                           const value_index *config, kerf_error *err);
/* The binary for this architecture, or else for the nearest older one, whose `portable` code may
 * serve. False if there is none. */
bool stored_binary_find(db *database, const space *s, const device_model *device,
                        const program *source, binary *out);
