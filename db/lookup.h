/* Readers for lookups. A program's first lookup spends most of its time preparing statements, so
 * these read no more than it needs, and leave vetoes and bases to the caller. */
#pragma once

#include "db/db.h"

typedef struct db_tuned_filter {
    const char *space;
    backend_id backend;
    kerf_objective objective;
    const device_model *device; /* NULL: any */
    const char *constants;      /* NULL: any. Imported problems that have none always match. */
    const char *size;           /* NULL: any */
} db_tuned_filter;

typedef struct db_tuned {
    int64_t id;
    const device_model *device; /* the filter's, if it has one */
    const char *fingerprint, *constants, *size;
    bool imported, has_winner;
    const char *verified_range; /* of its best trial that may be served at any size, or "" */
} db_tuned;

typedef bool db_tuned_visitor(void *context, const db_tuned *problem);

bool db_each_tuned(db *handle, const db_tuned_filter *filter, db_tuned_visitor *visit,
                   void *context, kerf_error *err);

/* An ok trial. Of its judge, the basis, the tolerance and the driver are set. */
typedef struct db_pass {
    const char *config;
    double time_ms;
    bool is_finalist, any_size, confirmed, tied;
    db_carry carried;
    const char *verified_range, *passed_sizes, *unchecked;
    db_judge judge;
} db_pass;

typedef bool db_pass_visitor(void *context, const db_pass *pass);

typedef enum db_passes {
    DB_ALL_PASSES,
    DB_FAR_REACHING_PASSES /* those that say something of other sizes; the rest cost no time */
} db_passes;

/* In rank order. */
bool db_each_pass(db *handle, int64_t problem_id, db_passes which, db_pass_visitor *visit,
                  void *context, kerf_error *err);

/* Between these two, the first reader starts a transaction that all later ones share. If nothing
 * is read, the file is not touched. */
void db_share_reads(db *handle);
void db_stop_sharing_reads(db *handle);
/* Lets writers in. The next reader starts another shared transaction. */
void db_end_shared_read(db *handle);
