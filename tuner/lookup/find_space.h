/* What SPACE means: a built-in's name, a path to a file, or else the name of a space held in the
 * database. `database` may be NULL. An unknown name is KERF_BAD_INPUT, with the nearest known one.
 */
#pragma once

#include "db/db.h"
#include "tuner/space/space.h"

/* Sets bit b for each back end b that it has a source for. */
bool find_space_backends(const char *spec, db *database, unsigned *mask, kerf_error *err);
bool find_space(const char *spec, db *database, backend_id which, kerf_objective objective,
                space **out, kerf_error *err);
