/* A winner's checks, for one configuration: fresh and signed inputs, repeated runs, a race checker,
 * and other sizes on every axis. docs/verification.md says what they do and do not show. */
#pragma once

#include "tuner/tune/turn.h"

/* In the order in which they run. */
typedef enum check_step {
    STEP_PAST_FAILURES, /* the runs behind its vetoes */
    STEP_LAST_TRAP,     /* the size at which the configuration before it failed */
    STEP_OWN_INPUTS,    /* which are set up already, and show what is padding */
    STEP_SMALL_SIZES,   /* early, since they cost least and find most */
    STEP_FRESH_INPUTS,
    STEP_NEGATIVE_INPUTS,
    STEP_LONG_AXES,
    STEP_LARGER_SIZES,
    STEP_DONE
} check_step;

typedef struct size_list {
    int64_t (*items)[MAX_SIZES];
    size_t count;
} size_list;

/* A size at which a configuration failed. Its neighbours in the ranking often fail there too. */
typedef struct trap {
    bool is_set;
    test_case on;
} trap;

typedef struct evidence {
    turn *turn;
    value_index config[MAX_PARAMETERS];
    const verify_target *target; /* or NULL while tuning */
    bool only_for_other_sizes;   /* the tuned size has its winner already */
    trap *trap;

    check_step step;
    size_t index; /* within the step */
    test_case on;
    uint64_t ticket;        /* of the run on the device, or 0 */
    double give_up_at;      /* on that run alone */
    double growth_end;      /* until when larger sizes are tried */
    problem largest;        /* that has passed with every axis at least as tuned */
    double largest_seconds; /* what that took */
    bool is_slow;           /* so it is run repeatedly only at small sizes */
    bool signs_fail;        /* the reference does not survive signed inputs */
    int reference_crashes;

    run_checker checker;
    size_t checker_index; /* how many checker runs have been considered */
    test_case checker_on;
    uint64_t checker_ticket;

    /* What came of it. */
    size_list passed, failed;
    bool cut_short;
    bool failed_here; /* at the tuned size, or in a way that no size escapes */
    bool passed_here, was_repeated, lacks_reference;
    measurement failure; /* the first; its message starts with where it happened */
    text checked, unchecked;
} evidence;

void evidence_start(evidence *v, turn *t, const value_index *config, const verify_target *target,
                    bool only_for_other_sizes, trap *last_trap);
void evidence_handle(evidence *v, const event *e);
bool evidence_is_done(const evidence *v);
bool evidence_has_failure(const evidence *v);
/* Stores what was shown with the configuration's trial, if it has one, reports it, and frees it. */
void evidence_conclude(evidence *v);
void evidence_free(evidence *v);

/* ---- Between its files ---- */

/* Makes the test case of the present step and index. False if there is none. */
bool evidence_make_case(const evidence *v, test_case *out);
typedef struct span_of_lengths {
    int64_t least, most;
} span_of_lengths;
/* Of the tuned size and those that have passed, on one axis. */
span_of_lengths evidence_span(const evidence *v, size_t axis);
/* Until when the present step may try larger sizes. */
double evidence_growth_end(const evidence *v);
/* How many indices the present step has. */
size_t evidence_step_length(const evidence *v);
/* What a checker watches: the configuration alone, at a small size if it can run at one. */
test_case evidence_checker_case(const evidence *v, bool at_own_size);
/* Whether inputs that kerf invents may lie outside what the kernel is meant for. */
bool evidence_invents_from_given(const evidence *v);
