/* Merging and pruning. What writes belongs inside db_begin_bulk() and db_end(). */
#pragma once

#include "db/db.h"

/* Adds everything in these files, which are only read. Repeating a merge changes nothing, and
 * their order matters only where that of two versions of a space is unknown. */
bool db_merge(db *handle, const char *const *paths, size_t count, kerf_error *err);

/* How another file's version of a space stands to this one's. */
typedef enum db_order { DB_SAME, DB_OLDER, DB_NEWER, DB_UNORDERED } db_order;

bool db_compare_versions(db *handle, db *other, const char *name, db_order *out, kerf_error *err);

/* How many bundles this version has had, of which only the last is kept. */
bool db_count_editions(db *handle, const db_space *space, int64_t *out, kerf_error *err);

/* What db_remove_space() would delete. */
bool db_count_space(db *handle, const db_space *space, int64_t *problems, int64_t *trials,
                    kerf_error *err);
/* Deletes this version of a space, with its results. */
bool db_remove_space(db *handle, const db_space *space, kerf_error *err);
/* Deletes the rows that nothing refers to any more, and shrinks the file. */
bool db_compact(db *handle, kerf_error *err);

bool db_total_trials(db *handle, int64_t *out, kerf_error *err);
