/* Where imported results are filed: the file's words, the caller's options over them, and what kerf
 * knows of the space for the rest. */
#pragma once

#include "db/db.h"
#include "tuner/formats/import/recording.h"
#include "tuner/kerf_tune.h"

/* Fills the key of `out`, but for its origin, with strings in `memory`, `said` or `given`. `stored`
 * is NULL where there is no database yet. */
bool filing_for(const recorded_key *said, const kerf_import_options *given, db *stored,
                arena *memory, db_problem *out, kerf_error *err);
