/* What each device won with before a space was edited. */
#pragma once

#include "db/db.h"
#include "tuner/space/problem.h"

typedef struct earlier_winner {
    device_model device;
    const char *fingerprint, *constants; /* that it is filed under */
    const char *config_json;
    db_trial trial; /* of its strings, none */
    /* As the space now stands, with the default for a parameter that it has gained. */
    value_index config[MAX_PARAMETERS];
    bool is_listed;    /* the space still has its values */
    bool is_succeeded; /* its device has a winner of the present version */
} earlier_winner;

typedef struct earlier_winners {
    earlier_winner *items;
    size_t count;
} earlier_winners;

/* For each device of the problem's back end, from the last version or basis under which it had
 * one: its winner, its best that may be served at any size, and those that its rule chooses. */
bool earlier_find(db *database, const problem *p, arena *memory, earlier_winners *out,
                  kerf_error *err);

/* Gives `p` those of a stored size's or constants' values that its space still has and takes. */
bool problem_restore(problem *p, const db *database, const char *json, arena *memory,
                     kerf_error *err);
