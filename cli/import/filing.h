/* Where imported results are filed: the file's words, the flags over them, and what kerf knows of
 * the space for the rest. */
#pragma once

#include "cli/args.h"
#include "cli/foreign/recording.h"
#include "db/db.h"

extern const flag FLAG_IMPORT_SPACE, FLAG_IMPORT_DEVICE, FLAG_IMPORT_BACKEND, FLAG_IMPORT_SIZE,
    FLAG_IMPORT_SET;

/* Fills the key of `out`, but for its origin, with strings in `memory`. `stored` is NULL where
 * there is no database yet. */
bool filing_for(const recorded_key *said, const args *given, db *stored, arena *memory,
                db_problem *out, kerf_error *err);
