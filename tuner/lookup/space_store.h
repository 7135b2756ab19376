/* Putting a space into the database, for all of its back ends at once. */
#pragma once

#include "db/db.h"
#include "tuner/space/space.h"

typedef enum space_provenance {
    SPACE_FROM_AUTHOR, /* a file, text or a built-in: the name now stands for this version */
    SPACE_BY_NAME      /* read from the database: what the name stands for stays as it is */
} space_provenance;

/* What space_store() changed. A `name` of NULL stands for no version on that back end. */
typedef struct stored_space {
    arena memory;
    db_space stored[BACKEND_COUNT], displaced[BACKEND_COUNT];
    bool can_be_withdrawn; /* it took the name from other code */
} stored_space;

space_provenance space_provenance_of(const space *s);

/* Another back end whose source cannot be read is left out; if the code has changed, the name stops
 * standing for anything there. Free `out` either way. */
bool space_store(db *database, const space *s, space_provenance provenance, stored_space *out,
                 kerf_error *err);
/* For a version that never worked: makes the name stand for the one before it again. */
bool space_withdraw(db *database, const stored_space *change, kerf_error *err);
void stored_space_free(stored_space *stored);

/* Gives the current versions that format 1 stored their bases, so that verdicts are judged by them.
 */
bool space_store_missing_bases(db *database, kerf_error *err);
