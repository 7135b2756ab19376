/* A bounded choice of attempts that stands for all of them in the model. */
#pragma once

#include "tuner/search/history.h"

enum { DIGEST_MOST_TOLD = 192, DIGEST_MOST_PENDING = 48 };

/* Writes told attempts, the best first, then pending ones. Returns how many there are in all, and
 * sets *told_count. A long history keeps its best results, the best with each value of each
 * parameter, the latest, and some at random. */
size_t digest_history(const history *past, rng *random, const attempt **out, size_t *told_count);
