/* How trials and merges bear on the vetoes. For the files of db/ alone, in a write transaction. */
#pragma once

#include "db/rows.h"

/* A problem, as far as the vetoes of its trials need it. */
typedef struct trial_owner {
    arena memory;
    int64_t problem_id;
    owner_ids ids;
    const char *constants, *size;
    bool imported;   /* then its failures are not kerf's own, and veto nothing */
    bool has_vetoes; /* its space does; most passes need not look further */
} trial_owner;

/* Free it either way. */
bool trial_owner_read(db *handle, int64_t problem_id, trial_owner *out, kerf_error *err);
void trial_owner_free(trial_owner *owner);

/* Each goes before the trial is stored, and leaves the winners to the caller. */
bool vetoes_see_new_trial(db *handle, trial_owner *owner, const db_trial *trial, int64_t judge_id,
                          kerf_error *err);
/* Unlike a new trial, an old one neither lifts a veto nor puts one back. */
bool vetoes_see_merged_trial(db *handle, trial_owner *owner, const db_trial *trial,
                             int64_t judge_id, kerf_error *err);

/* The source's versions must be in the target. */
bool merge_vetoes(db *target, db *source, kerf_error *err);
