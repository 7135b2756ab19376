/* From the times of some configurations at many sizes, to the rule that loses least. */
#pragma once

#include "tuner/lookup/size_rule.h"

enum { MAX_SURVEYED_SIZES = 256 };

typedef struct surveyed_size {
    int64_t lengths[MAX_SIZES];
    double time_ms[MAX_RULE_CHOICES]; /* NaN for one that cannot be served there */
} surveyed_size;

typedef struct fit_input {
    const surveyed_size *sizes;
    size_t count, axes, choice_count;
} fit_input;

/* Sets the rule's nodes. */
void rule_fit(const fit_input *given, size_rule *out);
/* How much longer that choice takes than the best one, as a share. */
double rule_regret(const surveyed_size *at, size_t choice_count, size_t choice);
