/* What the tuning loop is told, and what it asks for. Pointers in either last for the call alone,
 * unless a field says otherwise. */
#pragma once

#include "tuner/measure/request.h"
#include "tuner/search/search.h"
#include "tuner/tune/result.h"
#include "tuner/tune/test_case.h"

/* ---- Runs on a device ---- */

typedef enum run_kind {
    RUN_OPEN,    /* starts the worker ahead of need */
    RUN_LIMITS,  /* the device's bandwidth and arithmetic rate, for reports */
    RUN_PREPARE, /* sets the test case up, and finds its right answer */
    RUN_MEASURE
} run_kind;

/* The tool that watches a run, on a worker of its own. */
typedef enum run_checker { CHECKER_NONE, CHECKER_RACES, CHECKER_MEMORY, CHECKER_COUNT } run_checker;
extern const char *const CHECKER_NAMES[CHECKER_COUNT];

/* Where a run may go, apart from a device's index. */
enum { ANY_DEVICE = -1, CHECKER_DEVICE = -2 };

typedef struct run_order {
    run_kind kind;
    int device;
    run_checker checker; /* with CHECKER_DEVICE */
    bool urgent;         /* goes before those that wait, and is not dropped with them */
    bool new_worker;     /* the device's worker is replaced first */
    const test_case *on;
    const measure_request *request; /* with RUN_MEASURE */
} run_order;

typedef enum run_outcome {
    RUN_DONE,
    RUN_ABANDONED,
    RUN_REFERENCE_FAILED, /* the first measurement says how */
    RUN_FAILED            /* the device or the test case cannot be set up */
} run_outcome;

typedef struct run_report {
    run_outcome outcome;
    int device;
    bool worker_lost; /* to a crash or a hang */
    double seconds;
    reference_notes notes;
    kerf_error error;           /* unless it is done */
    const measurement *results; /* one for each configuration */
} run_report;

/* ---- A problem, opened ---- */

/* How a stored trial stands to today's conditions. */
typedef struct stored_trial {
    db_trial row; /* of its strings, only those of its evidence and its message */
    const value_index *config;
    bool in_doubt;         /* trying it again could give another status */
    bool judged_otherwise; /* anything at all has changed */
} stored_trial;

typedef enum answer_source {
    ANSWER_DEFAULT,  /* the default configuration's output */
    ANSWER_COMPUTED, /* by reference launches or a function, for any inputs */
    ANSWER_FORMULA,  /* expected values that hold at any size, for the space's own inputs */
    ANSWER_GIVEN     /* expected arrays */
} answer_source;

/* A run that failed before, to be repeated. */
typedef struct past_failure {
    test_case on;
    run_checker checker;
} past_failure;

/* A configuration to put through a winner's checks, in place of a search. */
typedef struct verify_target {
    value_index config[MAX_PARAMETERS];
    const past_failure *failures;
    size_t failure_count;
} verify_target;

/* All of it lasts until ACTION_CLOSE. */
typedef struct opened_problem {
    value_index default_config[MAX_PARAMETERS];   /* with the pins */
    value_index reference_config[MAX_PARAMETERS]; /* without: they must not change what is right */
    const stored_trial *stored;                   /* in rank order */
    size_t stored_count;
    bool lost_a_finalist; /* a stored one is no longer in the space */
    /* What this device won with under an earlier version of the space. */
    value_index earlier[2][MAX_PARAMETERS];
    size_t earlier_count;

    const search_domain *domain;
    search *search;

    answer_source answer;
    bool has_random_inputs; /* so another seed gives other inputs */
    bool has_given_inputs;  /* from files or arrays */
    double largest_bytes;   /* that the buffers may take at another size */
    bool wants_limits;
    const char *checker; /* the tool for this back end */
    bool has_checker;

    const verify_target *targets;
    size_t target_count;
} opened_problem;

/* ---- Events ---- */

typedef struct build_report {
    const measurement *failure; /* or NULL */
    uint64_t identity;          /* equal for configurations that do the same on the device */
    double compile_ms;
} build_report;

typedef enum event_kind {
    EVENT_TIME_PASSED,
    EVENT_CANCELLED,
    EVENT_FAILED, /* an action could not be carried out */
    EVENT_OPENED,
    EVENT_BUILT,
    EVENT_RAN,
    EVENT_RANKED
} event_kind;

typedef struct event {
    event_kind kind;
    double now;      /* seconds, on any steady clock */
    uint64_t ticket; /* of the build or run that it answers */
    union {
        const opened_problem *opened;
        build_report built;
        const run_report *ran;
        struct {
            const value_index (*configs)[MAX_PARAMETERS];
            size_t count;
        } ranked; /* the best trials that may be served, in the database's order */
        struct {
            const kerf_error *error;
            bool ends_run; /* the cause is the database or the host, not this problem */
        } failed;
    };
} event;

/* ---- Actions ---- */

/* What came of a winner's checks. The strings are never NULL. */
typedef struct evidence_report {
    const value_index *config;
    bool failed, complete;
    bool holds_here; /* at the problem's own size, whatever happened at others */
    db_reach reach;
    const char *message; /* how it failed */
    const char *checked, *unchecked;
    const char *verified_range, *passed_sizes; /* JSON */
} evidence_report;

typedef struct trial_update {
    const value_index *config;
    db_trial row; /* without its configuration and judge */
    bool is_new;  /* it counts as one of this run's trials */
} trial_update;

typedef enum action_kind {
    ACTION_OPEN,            /* answered by EVENT_OPENED */
    ACTION_BUILD,           /* `config`; EVENT_BUILT */
    ACTION_BUILD_REFERENCE, /* for `config`, with kerf's own checking kernels; EVENT_BUILT */
    ACTION_CANCEL_BUILDS,   /* those that wait; none is answered any more */
    ACTION_RUN,             /* EVENT_RAN, always */
    ACTION_DROP_RUNS,       /* those that wait for any device */
    ACTION_ABANDON_RUNS,    /* those for `device`, running or not; ANY_DEVICE: for every device */
    ACTION_STORE,
    ACTION_VETO,
    ACTION_STORE_RULE,
    ACTION_RANK, /* commits what was stored; EVENT_RANKED */
    ACTION_REPORT_EVIDENCE,
    ACTION_NOTE,
    ACTION_CLOSE
} action_kind;

typedef struct action {
    action_kind kind;
    goal *goal;
    uint64_t ticket;
    union {
        const value_index *config;
        bool running_too; /* ACTION_CANCEL_BUILDS */
        run_order run;
        int device;
        struct {
            const trial_update *trials;
            size_t count;
            bool new_finals; /* no other trial stays a finalist */
        } store;
        struct {
            const value_index *config;
            const test_case *on;
            run_checker checker;
            const measurement *failure;
        } veto;
        const evidence_report *evidence;
        const size_rule *rule;
        const char *note;
        bool nothing_is_right; /* ACTION_CLOSE */
    };
} action;
