#include "tuner/tune/budget.h"

#include <math.h>

static const double SECONDS_A_PROBLEM = 30, SECONDS_FOR_EVERYTHING = 300;
/* With several goals, this share is spread evenly. The rest goes where it gains most. */
static const double FIRST_PASS_SHARE = 0.6, SHORTEST_SECOND_TURN_S = 2;
static const double LEAST_MEASURING_S = 0.8, LEAST_SCREENING_S = 0.5;
static const double SURVEY_SHARE = 0.35;                                 /* of a range's time */
static const double SIFTING_SHARE = 0.5, SIFTING_AND_CHECKS_SHARE = 0.9; /* of a survey's */

double budget_default(const goal *goals, size_t goal_count, bool for_everything) {
    size_t count = 0;
    for (size_t i = 0; i < goal_count; i++)
        count += !goals[i].range || goal_ends_range(goals, goal_count, i);
    return fmin(SECONDS_A_PROBLEM * (double)count,
                for_everything ? SECONDS_FOR_EVERYTHING : INFINITY);
}

/* A trial took longer than the turn, and its checks take a few times as long again. */
double budget_to_suggest(double seconds, double turn_seconds) {
    return 10 * ceil(fmax(4 * fmax(seconds, turn_seconds), SECONDS_A_PROBLEM) / 10);
}

/* A space's first goal compiles what its other sizes will find in the cache. */
static double first_claim(const budget *b, size_t index) {
    bool is_first =
        index == 0 || b->goals[index].problem.space != b->goals[index - 1].problem.space;
    return is_first ? 2 : 1;
}

/* More for a goal that was still improving, and for one that weighs more in its space's total. */
static double second_claim(const budget *b, size_t index) {
    const goal *own = &b->goals[index];
    if (own->result.stop != STOP_BUDGET || !own->result.has_winner)
        return 0;
    double total = 0, count = 0;
    for (const goal *g = b->goals; g < b->goals + b->goal_count; g++)
        if (g->problem.space == own->problem.space && g->result.has_winner) {
            total += g->weight * g->result.time_ms;
            count++;
        }
    return (0.05 + own->result.late_gain) * sqrt(own->weight * own->result.time_ms * count / total);
}

budget budget_make(double started_at, double seconds, const goal *goals, size_t goal_count,
                   double *claims, bool may_return) {
    bool two_passes =
        may_return && goal_count > 1 && seconds > 2 * SHORTEST_SECOND_TURN_S * (double)goal_count;
    double surveying = 0;
    for (size_t i = 0; i < goal_count; i++)
        surveying += goals[i].range ? SURVEY_SHARE / (double)goal_count : 0;
    budget b = {.started_at = started_at,
                .end = started_at + (1 - surveying) * seconds,
                .surveys_end = started_at + seconds,
                .last_call = started_at + seconds + fmax(1.4, 0.07 * seconds),
                .goals = goals,
                .goal_count = goal_count,
                .claims = claims,
                .pass_count = two_passes ? 2 : 1};
    for (size_t i = 0; i < goal_count; i++)
        claims[i] = first_claim(&b, i);
    return b;
}

static bool is_in_last_pass(const budget *b) {
    return b->pass + 1 == b->pass_count;
}

static bool start_second_pass(budget *b) {
    if (is_in_last_pass(b))
        return false;
    b->pass++;
    b->next_goal = 0;
    for (size_t i = 0; i < b->goal_count; i++)
        b->claims[i] = second_claim(b, i);
    return true;
}

/* The goal's share of what is left of the pass. */
static double turn_seconds(const budget *b, size_t index, double now) {
    double end =
        is_in_last_pass(b) ? b->end : b->started_at + FIRST_PASS_SHARE * (b->end - b->started_at);
    double rest = 0;
    for (size_t i = index; i < b->goal_count; i++)
        rest += b->claims[i];
    return fmax(end - now, 0) * b->claims[index] / rest;
}

bool budget_next_turn(budget *b, double now, size_t *goal_index, double *deadline) {
    while (now < b->last_call - 0.5 && (b->next_goal < b->goal_count || start_second_pass(b))) {
        *goal_index = b->next_goal++;
        if (b->claims[*goal_index] == 0)
            continue;
        double seconds = turn_seconds(b, *goal_index, now);
        *deadline = now + seconds;
        if (b->pass == 0 || seconds >= SHORTEST_SECOND_TURN_S)
            return true;
    }
    return false;
}

bool budget_is_at_last_turn(const budget *b) {
    return is_in_last_pass(b) && b->next_goal == b->goal_count;
}

bool budget_next_survey(budget *b, double now, size_t *goal_index, double *deadline) {
    const double always_worth_s = 3;
    size_t left = 0;
    for (size_t i = b->goal_count; i-- > b->next_survey;)
        if (goal_ends_range(b->goals, b->goal_count, i) &&
            b->goals[i].result.stop != STOP_NOT_STARTED && b->goals[i].result.stop != STOP_FAILED) {
            *goal_index = i;
            left++;
        }
    if (left == 0 || now > b->last_call - 0.5)
        return false;
    b->next_survey = *goal_index + 1;
    double searched = 0; /* a budget may be far from used */
    for (const goal *g = b->goals; g < b->goals + b->goal_count; g++)
        searched += g->range == b->goals[*goal_index].range ? g->result.spent.total : 0;
    *deadline = now + fmin((b->surveys_end - now) / (double)left, always_worth_s + searched / 2);
    return true;
}

/* Setting a large problem up can take its whole turn, which would leave the default as its winner
 * with better candidates built and waiting. It then borrows from the turns after it. */
void budget_allow_for_setup(turn_budget *b, double now) {
    b->deadline = fmax(b->deadline, fmin(now + LEAST_MEASURING_S, b->last_call - 0.6));
    b->least_screening_end = fmin(now + LEAST_SCREENING_S, b->deadline - 0.1);
}

static double turn_length(const turn_budget *b) {
    return b->deadline - b->started_at;
}

/* Fresh inputs at the tuned size, the long axes and one larger size each cost about a set-up. */
static double evidence_seconds(const turn_budget *b) {
    return fmin(0.15 + 3 * b->setup_s, 0.15 * turn_length(b));
}

static double finals_seconds(const turn_budget *b, double best_ms) {
    double rounds_s = isfinite(best_ms) ? 0.048 * best_ms : 0; /* six rounds of eight finalists */
    return fmin(fmin(0.15 + rounds_s, 0.2 * turn_length(b)), 30) + (b->on_cpu ? 0.2 : 0);
}

double budget_screening_end(const turn_budget *b, double best_ms, bool may_run_over) {
    if (may_run_over)
        return b->last_call - 0.3;
    if (b->only_screens)
        return b->deadline;
    return fmax(b->deadline - finals_seconds(b, best_ms) - evidence_seconds(b),
                b->least_screening_end);
}

double budget_give_up_time(const turn_budget *b, double now, double end) {
    return fmin(end + fmin(fabs(b->deadline - end) / 3, 0.2), now + 1);
}

double budget_affordable_trials(size_t trials, double seconds_used, double seconds_left) {
    const double unknown_rate = 20;
    return seconds_left * (trials >= 10 ? (double)trials / seconds_used : unknown_rate);
}

/* About a hundred samples in all. A long kernel is steady, and needs only a few of each, or just
 * one if it has no rival. */
double budget_race_seconds(const turn_budget *b, double now, size_t count, double slowest_ms) {
    double run_s = 1e-3 * slowest_ms, least_s = b->on_cpu ? 0.25 : 0.08;
    double most_s = count > 1 ? 2 + 5 * run_s * (double)count : 0.5;
    double wanted = least_s + fmin(100 * run_s, most_s);
    return fmin(wanted, 0.5 * (b->deadline - now));
}

bool budget_has_time_to_spare(const turn_budget *b, double now) {
    return now < b->deadline - evidence_seconds(b);
}

bool budget_allows_limits(const turn_budget *b, double now) {
    return now + 1 < b->last_call;
}

/* In proportion to the time that the search took, since a budget may be far from used. */
double budget_growth_end(const turn_budget *b, double now, bool verify_only) {
    double wanted = verify_only ? 3 : fmin(fmax(0.06 * (now - b->started_at), 0.6), 5);
    return fmin(now + wanted, b->deadline);
}

double budget_needed_growth_end(const turn_budget *b, double now) {
    return fmin(now + 2, b->deadline);
}

/* Work can grow faster than data, as a matrix product's does. */
double budget_growth(double seconds, double now, double end) {
    const double most = 16;
    if (now >= end)
        return 0;
    return fmin(pow((end - now) / fmax(seconds, 1e-4), 2.0 / 3), most);
}

double budget_growth_give_up_time(const turn_budget *b, double end) {
    return fmin(end + 1, b->last_call);
}

double budget_sifting_end(const turn_budget *b, double now) {
    return now + SIFTING_SHARE * (b->deadline - now);
}

double budget_survey_checks_end(const turn_budget *b, double now) {
    return now + SIFTING_AND_CHECKS_SHARE * (b->deadline - now);
}
