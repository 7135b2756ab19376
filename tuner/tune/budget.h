/* All of the policy on time: how the budget is shared among problems, and among the stages of one
 * problem's turn. Times are in seconds, on the events' clock, unless a name says otherwise. */
#pragma once

#include "tuner/tune/result.h"

/* For goals that were named, of which a range counts as one, or for every built-in. */
double budget_default(const goal *goals, size_t goal_count, bool for_everything);

/* For a budget that ended after a problem had used `turn_seconds` and finished no trial. */
double budget_to_suggest(double seconds, double turn_seconds);

/* ---- Among problems ---- */

typedef struct budget {
    double started_at, end; /* of the searches */
    double surveys_end;     /* of the ranges' last turns, which come after all those */
    double last_call;       /* a little past the end: whatever still runs then is abandoned */
    const goal *goals;
    size_t goal_count;
    double *claims; /* of each goal on the present pass */
    int pass, pass_count;
    size_t next_goal, next_survey;
} budget;

/* With `may_return`, part of the time is kept for second turns. `claims` has room for each goal. */
budget budget_make(double started_at, double seconds, const goal *goals, size_t goal_count,
                   double *claims, bool may_return);
/* Whose turn is next, and when it should end. False when there is none. */
bool budget_next_turn(budget *b, double now, size_t *goal_index, double *deadline);
/* Likewise for the surveys, once there are no more turns. */
bool budget_next_survey(budget *b, double now, size_t *goal_index, double *deadline);
/* Whether no turn but surveys can follow the one that was last given out. */
bool budget_is_at_last_turn(const budget *b);

/* ---- Within a turn ---- */

typedef struct turn_budget {
    double started_at, deadline, last_call;
    bool on_cpu, only_screens;
    double setup_s; /* what making the inputs and the right answer took; 0 until it is known */
    double least_screening_end; /* however much time the checks would like */
} turn_budget;

/* For a problem with nothing stored, whose first trial can start `now`. */
void budget_allow_for_setup(turn_budget *b, double now);
/* When to stop screening. `best_ms` is infinite while nothing is right. */
double budget_screening_end(const turn_budget *b, double best_ms, bool may_run_over);
/* When trials that are still running after screening's `end` are abandoned. */
double budget_give_up_time(const turn_budget *b, double now, double end);
/* How many more trials there is time for. */
double budget_affordable_trials(size_t trials, double seconds_used, double seconds_left);
/* How long to time `count` finalists, the slowest of which takes `slowest_ms`. */
double budget_race_seconds(const turn_budget *b, double now, size_t count, double slowest_ms);
/* Whether there is time for something that the turn could do without. */
bool budget_has_time_to_spare(const turn_budget *b, double now);
bool budget_allows_limits(const turn_budget *b, double now);

/* Until when a configuration whose checks start `now` may be tried at ever larger sizes. */
double budget_growth_end(const turn_budget *b, double now, bool verify_only);
/* Likewise for the next step alone, while the sizes that have passed are still too small. */
double budget_needed_growth_end(const turn_budget *b, double now);
/* By how much a test case that took `seconds` may grow and still end by `end`. */
double budget_growth(double seconds, double now, double end);
/* When to abandon a larger size that was meant to end by `end`. */
double budget_growth_give_up_time(const turn_budget *b, double end);

/* In a survey that starts `now`: until when all candidates are raced, and the chosen are checked.
 */
double budget_sifting_end(const turn_budget *b, double now);
double budget_survey_checks_end(const turn_budget *b, double now);
