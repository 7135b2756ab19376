/* The last turn of a range: times the best of its sizes at many others, which needs no compile, and
 * stores the rule that chooses among a few of them. */
#pragma once

#include "tuner/tune/portfolio.h"

typedef struct survey {
    turn *turn;
    rng random;
    portfolio portfolio;
    double sifting_end, checks_end; /* of racing all candidates, and of checking the chosen */
    size_t draws;

    test_case on; /* of the run that is out */
    uint64_t ticket;
    size_t raced[MAX_RANGE_CANDIDATES], raced_count; /* indices of candidates */
} survey;

/* The turn is that of the range's last goal. */
void survey_start(survey *s, turn *t, const goal *goals);
void survey_handle(survey *s, const event *e);
bool survey_is_done(const survey *s);
/* Stores the rule. */
void survey_conclude(survey *s);
