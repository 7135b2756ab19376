/* A bounded choice of attempts that stands for all of them in the model. */
#pragma once

#include "tuner/search/history.h"

enum { TRAINING_MOST_TOLD = 192, TRAINING_MOST_PENDING = 48 };

/* Told attempts, the best first, then pending ones. */
typedef struct training_set {
    const attempt *attempts[TRAINING_MOST_TOLD + TRAINING_MOST_PENDING];
    size_t count, told_count;
} training_set;

/* A long history keeps its best results, the best with each value of each parameter, the latest,
 * and some at random. False when memory runs out. */
bool training_set_choose(const history *past, rng *random, training_set *out);
