/* Versions of spaces, for the files of db/ alone.
 *
 * A name stands for one fingerprint on each back end, and a fingerprint for one edition: a bundle,
 * which may change while the code that is run does not. The table `history` counts how often each
 * became current, and outlives pruning. A file whose count is as high as another's has seen that
 * file's version. If it has moved on since, its own is the newer one. So no clock is needed. */
#pragma once

#include "db/rows.h"

/* As `history` names it. */
short_text edition_of(const char *bundle);
/* Adds it as superseded, if it is missing. */
bool insert_version(db *handle, const db_space *space, kerf_error *err);
/* Sets the stored version's bundle and basis. */
bool set_edition(db *handle, const db_space *space, kerf_error *err);
/* A fingerprint of "" stands for none. */
bool set_current(db *handle, const db_space *space, kerf_error *err);

/* These leave the winners to the caller. */
bool merge_versions(db *target, db *source, kerf_error *err);
bool merge_blobs(db *target, db *source, kerf_error *err);
