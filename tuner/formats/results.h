/* The problems of a selection, with their JSON parsed. */
#pragma once

#include "tuner/formats/selection.h"
#include "tuner/formats/veto_causes.h"

typedef struct result_problem {
    db_problem stored;
    cJSON *size, *constants;
    const cJSON *optional; /* the values that `constants` leaves out, if the filter has settings */
    bool stale, imported;
    bool outranked; /* imported, and kerf has a winner of its own for the same problem */
} result_problem;

typedef struct results {
    selection *chosen;
    result_problem *problems; /* in the order of db_each_problem() */
    size_t count;
    size_t stale_left_out;
    veto_causes causes;
    cJSON *optional_by_version; /* keyed by fingerprint; NULL unless the filter has settings */
} results;

/* Starts a read transaction, which keeps writers waiting until results_close(). Call that only
 * after success. */
bool results_open(results *found, selection *chosen, kerf_error *err);
/* Notes if stale results were left out, or if nothing was found. */
void results_close(results *found);

/* A hash of the key that imported results have: other tuners know a device by its name alone. */
uint64_t loose_key(const db_problem *p);

/* Whether a problem, and a configuration of it, have what the filter's settings ask for. With no
 * `config`, a name that is neither a size nor a constant may yet be a parameter. */
bool results_meet_settings(const selection *chosen, const result_problem *owner,
                           const cJSON *config);
