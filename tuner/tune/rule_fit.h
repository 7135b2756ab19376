/* From the times of some configurations at many sizes, to the rule that loses least. */
#pragma once

#include "tuner/lookup/size_rule.h"

enum { MAX_SURVEYED_SIZES = 256, MAX_RANGE_CANDIDATES = 32 };
/* What a test or a choice must save, summed over the sizes, to be more than noise. */
static const double RULE_LEAST_SAVING = 0.04;

typedef struct surveyed_size {
    int64_t lengths[MAX_SIZES];
    double time_ms[MAX_RANGE_CANDIDATES]; /* NaN for one that cannot be served there */
} surveyed_size;

typedef struct fit_input {
    const surveyed_size *sizes;
    size_t count, axes, choice_count;
} fit_input;

typedef enum rule_care { RULE_QUICK, RULE_CROSS_VALIDATED } rule_care;

/* Sets the rule's nodes. There are no more choices than a rule holds. */
void rule_fit(const fit_input *given, rule_care care, size_rule *out);
/* How much longer that choice takes than the best one, as a share. */
double rule_regret(const surveyed_size *at, size_t choice_count, size_t choice);
/* How much less a faultless rule would lose with that choice beside the chosen ones. */
double rule_saving(const fit_input *given, const bool *is_chosen, size_t choice);
