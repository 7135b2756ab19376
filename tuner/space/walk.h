/* The valid configurations of a problem: counted, listed one by one, or sampled. Each constraint is
 * tested as soon as its parameters have values, and groups of parameters that share no constraint
 * are counted and sampled apart. Pins are respected. One thread at a time. */
#pragma once

#include "base/rng.h"
#include "tuner/space/problem.h"

typedef struct walk walk;

/* Copies the problem. NULL when memory runs out. */
walk *walk_create(const problem *p);
void walk_destroy(walk *w);

typedef struct walk_count {
    double configurations;
    double combinations; /* before the constraints */
    bool exact;          /* else an estimate */
} walk_count;

/* Exact if that takes no more than about `seconds`. */
walk_count walk_count_all(walk *w, double seconds);
/* Each in turn. False after the last, or at `deadline` (clock_now(); INFINITY for none), after
 * which a later call goes on. */
bool walk_next(walk *w, double deadline, value_index *config);
/* Whether walk_next() has passed the last. */
bool walk_ended(const walk *w);
void walk_rewind(walk *w);
/* Uniform unless valid ones are very rare. False if a second's search found none. */
bool walk_sample(walk *w, rng *random, value_index *config);

/* The share of all combinations that constraint `index` rules out by itself. Exact for up to 20,000
 * combinations of its own parameters, and estimated beyond. */
double walk_share_removed(walk *w, size_t index);
/* For a search that found nothing: says whether nothing is valid, and which constraint removes
 * the most. */
void walk_explain_empty(walk *w, kerf_error *err);
