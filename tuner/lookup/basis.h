/* What a verdict rests on beyond the fingerprint: the reference and the tolerances. Databases store
 * these hashes, so for a given file they must stay the same in every later version. */
#pragma once

#include "db/db.h"
#include "tuner/space/space.h"

/* From the space alone: it reads no data file, and is the same under both objectives. */
short_text space_basis(const space *s);
/* What db_judge.tolerance holds in rows of format 1. */
short_text space_tolerances(const space *s);
/* Whether a verdict of this judge rests on the space's present reference and tolerances. */
bool space_basis_holds(const space *s, const db_judge *judge);
