/* The one rule of what may be served, for lookups, plans and generated headers alike.
 *
 * A tuned problem offers the first configuration in its ranking that is valid for what is asked and
 * that the evidence allows:
 *   - one that has never failed is served at the sizes at which it passed, and at any other if it
 *     passed at every size that was tried;
 *   - one that failed at a size is served only at the very sizes at which it passed;
 *   - one that both passed and failed at a size is served nowhere.
 * A device's own results answer to its own vetoes. Borrowed ones, and those that were carried on
 * another device's word, answer to every device's. */
#pragma once

#include "tuner/lookup/stored_results.h"
#include "tuner/plan/recipe.h"

typedef struct question {
    stored_results *results;
    problem problem;
    const char *constants; /* the problem's, as the database spells them */
    /* Likewise. NULL asks for what would do at every size, as a header must. */
    const char *size;
    const char *driver; /* of the device, if it is present; else NULL */
} question;

typedef struct offer {
    const passed_config *passed; /* NULL if there is none */
    bool verified_here;          /* on this device and driver, at this size or over its range */
    recipe outline;              /* for the size asked */
    bool met_other_basis;        /* a trial was passed over for that */
} offer;

/* Among the problem's trials of that standing. Free the outline either way. */
bool offer_find(const question *asked, tuned_problem *source, kerf_standing standing, offer *out,
                kerf_error *err);

/* Likewise for what a rule has chosen, and only within that one's verified range. */
bool offer_choice(const question *asked, tuned_problem *source, const rule_choice *wanted,
                  offer *out, kerf_error *err);

/* How a configuration that no stored pass speaks for at this size is known to fail, or NULL.
 * Another device's failure counts where a result would be borrowed from it. */
bool offer_find_failure(const question *asked, const value_index *config, const char **out,
                        kerf_error *err);
