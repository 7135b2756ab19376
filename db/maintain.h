/* Merging and pruning. What writes belongs inside db_begin_bulk() and db_end(). */
#pragma once

#include "db/db.h"

/* Adds everything in these files, which are only read. Each conflict is settled by the two rows
 * alone, so neither the order of merges nor repeating one changes the result. */
bool db_merge(db *handle, char *const *paths, size_t count, kerf_error *err);

/* What db_remove_space() would delete. */
bool db_count_space(db *handle, const db_space *space, int64_t *problems, int64_t *trials,
                    kerf_error *err);
/* Deletes this version of a space, with its results. */
bool db_remove_space(db *handle, const db_space *space, kerf_error *err);
/* Deletes the rows that nothing refers to any more, and shrinks the file. */
bool db_compact(db *handle, kerf_error *err);

bool db_total_trials(db *handle, int64_t *out, kerf_error *err);
