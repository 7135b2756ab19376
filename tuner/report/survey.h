/* One problem's trials, boiled down to what the report draws. */
#pragma once

#include "base/map.h"
#include "tuner/formats/rows.h"

typedef struct survey_value {
    const char *label;
    double number;     /* NaN for a string */
    value_index index; /* in the parameter's list */
} survey_value;

typedef struct survey_parameter {
    const char *name;
    survey_value **values; /* in the order met */
    size_t value_count;
} survey_parameter;

typedef struct survey_point {
    double time_ms; /* NaN for a failure */
    double tried_at;
    const value_index *config; /* NO_VALUE where it lacks a parameter */
} survey_point;

/* Failures whose messages differ only in their numbers. */
typedef struct survey_cause {
    trial_status status;
    size_t count;
    const char *message, *config; /* of the first */
} survey_cause;

typedef struct survey_winner {
    db_trial trial;                      /* its numbers, flags and reach alone */
    const char *config, *verified_range; /* "A=1 B=2", "1..4096" */
    const char *stored_config;           /* NULL if there is no winner */
    const char *driver, *compiler, *veto, *unchecked;
    size_t ties;
    bool tied_with_default, stale;
} survey_winner;

typedef struct survey {
    survey_parameter parameters[MAX_PARAMETERS]; /* those of the first trial */
    size_t parameter_count;
    survey_point *points; /* the winner, the other ok ones, then failures */
    size_t point_count, ok_count;
    survey_cause **causes; /* the most frequent first */
    size_t cause_count;
    survey_winner winner; /* if ok_count > 0 */

    bool out_of_memory;
    arena memory;
    map known; /* values and causes, by hash */
    text scratch;
} survey;

/* Call survey_free() after a failure too. */
bool survey_take(const results *found, const result_problem *owner, survey *out, kerf_error *err);
void survey_free(survey *s);
