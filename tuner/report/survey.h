/* One problem's trials, boiled down to what the report draws. */
#pragma once

#include "base/map.h"
#include "tuner/formats/results.h"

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

typedef struct survey {
    survey_parameter parameters[MAX_PARAMETERS]; /* those of the first trial */
    size_t parameter_count;
    survey_point *points; /* the ok ones first, from the winner on */
    size_t point_count, ok_count;
    survey_cause **causes; /* the most frequent first */
    size_t cause_count;
    db_trial winner; /* if ok_count > 0. Its config reads "A=1 B=2"; it has no message */

    bool out_of_memory;
    arena memory;
    map known; /* values and causes, by hash */
    text scratch;
} survey;

/* Call survey_free() after a failure too. */
bool survey_take(const results *found, const result_problem *owner, survey *out, kerf_error *err);
void survey_free(survey *s);
