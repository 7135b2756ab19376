/* Which configuration to try next: strategies behind ask and tell. They know no GPU, no SQL and no
 * parameter's name. A configuration is `parameter_count` value indices. One thread at a time; the
 * same seed and the same calls give the same answers. */
#pragma once

#include "base/model.h"
#include "base/rng.h"

typedef struct search_parameter {
    size_t value_count;
    const double *numbers; /* in the order listed, which need not be sorted; NaN for a string */
} search_parameter;

/* The valid configurations. It and all it points to outlive the search. */
typedef struct search_domain {
    size_t parameter_count;
    const search_parameter *parameters;
    /* Every valid configuration, one after another; NULL where there are too many to list. */
    const value_index *listed;
    size_t listed_count;
    uint64_t launch_only; /* bit i: parameter i changes no compiled code */
    void *context;
    bool (*allows)(void *context, const value_index *config);
    /* Optional, and used only with `listed`: the auto strategy tries these before all others. */
    bool (*prefers)(void *context, const value_index *config);
    /* The next two are called only where `listed` is NULL. */
    /* A random valid configuration; false if a bounded effort found none. */
    bool (*sample)(void *context, rng *random, value_index *config);
    /* Each valid configuration in turn; false after the last. */
    bool (*next)(void *context, value_index *config);
} search_domain;

/* Results from elsewhere: another size, device, version of the kernel or tuner. Configurations need
 * not be valid here, may repeat, and have NO_VALUE where they lack a parameter or its value. */
typedef struct search_prior {
    const value_index *configs;
    const double *times; /* any unit; NaN for a failure */
    size_t count;
    bool same_device; /* and the same source, so its kernels are probably in the compile cache */
} search_prior;

enum { SEARCH_MAX_PRIORS = 8 };

typedef enum search_strategy {
    SEARCH_AUTO,
    SEARCH_RANDOM,
    SEARCH_EXHAUSTIVE,
    SEARCH_STRATEGY_COUNT
} search_strategy;
extern const char *const SEARCH_STRATEGY_NAMES[SEARCH_STRATEGY_COUNT];

typedef struct search_params {
    search_strategy strategy;
    uint64_t seed;
    const search_prior *priors; /* the most alike first; read only during search_create() */
    size_t prior_count;         /* at most SEARCH_MAX_PRIORS */
} search_params;

typedef struct search_outcome {
    double time;       /* NaN for a failure */
    double compile_ms; /* what building it cost; 0 if it was cached or is unknown */
} search_outcome;

typedef struct search search;

/* NULL when memory runs out. */
search *search_create(const search_domain *domain, const search_params *params);
void search_destroy(search *s);
/* Whether memory ran out in any call so far. From then on search_ask() and search_claim() return
 * false, and search_tell() does nothing. */
bool search_failed(const search *s);

/* A valid configuration that was never asked, claimed or told before; false when none is left.
 * Dozens may be outstanding at once. */
bool search_ask(search *s, value_index *config);
/* Whether it is still keeping to the configurations that the domain prefers. */
bool search_is_among_preferred(const search *s);
/* Marks one that the caller chose itself (the default, a preset) as outstanding. False if it was
 * asked, claimed or told already. */
bool search_claim(search *s, const value_index *config);
/* Reports a result, in any order, asked for or not. A resumed run first tells everything stored,
 * which may be 100,000 results. Telling again replaces the result. */
void search_tell(search *s, const value_index *config, search_outcome outcome);
/* Whether more trials are unlikely to find a clearly better time. Never true while about
 * `affordable` more trials would cover the rest of the domain, nor for random and exhaustive. */
bool search_converged(const search *s, double affordable);
