/* The few configurations that a range's rule chooses among. A size's winner often owes its lead to
 * that very size, so the runners-up compete too, and get a winner's checks if they are chosen. */
#pragma once

#include "tuner/tune/evidence.h"
#include "tuner/tune/rule_fit.h"

typedef struct range_candidate {
    const value_index *config;
    const goal *source;  /* under which its evidence is filed; NULL until it has some */
    size_range verified; /* until then, the whole range */
    bool has_failed, is_chosen;
} range_candidate;

typedef struct portfolio {
    turn *turn;
    range_candidate candidates[MAX_RANGE_CANDIDATES];
    size_t count;
    surveyed_size *sizes; /* with a time for each candidate */
    size_t size_count;
    bool is_settled; /* all candidates are verified, and a rule can hold them all */

    double checks_end;
    range_candidate *in_check;
    uint64_t ticket; /* of its trial at the turn's own size, while that is out */
    evidence evidence;
    trap trap;
} portfolio;

/* The turn is that of the range's last goal. Runners-up enter if `sifting_s` is time enough. */
void portfolio_gather(portfolio *p, turn *t, const goal *goals, double sifting_s);
/* Chooses by the times so far, the most useful first. No check starts after `checks_end`. */
void portfolio_choose(portfolio *p, double checks_end);
/* Goes on choosing, while one is in check. */
void portfolio_handle(portfolio *p, const event *e);
/* Forgets its times, so that no rule chooses it. */
void portfolio_rule_out(portfolio *p, range_candidate *which);
fit_input portfolio_times(const portfolio *p);
