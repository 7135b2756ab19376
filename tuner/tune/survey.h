/* The last turn of a range: times the winners of its sizes at many others, which needs no compile,
 * and stores the rule that chooses among them. */
#pragma once

#include "tuner/tune/rule_fit.h"
#include "tuner/tune/turn.h"

typedef struct surveyed_config {
    const goal *source;
    size_range verified;
    bool has_failed;
} surveyed_config;

typedef struct survey {
    turn *turn;
    rng random;
    surveyed_config configs[MAX_RULE_CHOICES];
    size_t config_count;
    surveyed_size *sizes;
    size_t size_count, draws;

    test_case on; /* of the run that is out */
    uint64_t ticket;
    size_t raced[MAX_RULE_CHOICES], raced_count; /* indices into `configs` */
} survey;

/* The turn is that of the range's last goal. */
void survey_start(survey *s, turn *t, const goal *goals);
void survey_handle(survey *s, const event *e);
bool survey_is_done(const survey *s);
/* Stores the rule. */
void survey_conclude(survey *s);
