/* What to try next: configurations that have a claim to go first, and then the search's choices. */
#pragma once

#include "tuner/tune/turn.h"

typedef struct choices {
    turn *turn;
    value_index (*queue)[MAX_PARAMETERS];
    size_t queued, taken;
    size_t new_trials; /* handed out, and counting against the limit on trials */
    size_t known;      /* stored, in the domain, and not in doubt */
    bool has_postponed_presets;
} choices;

/* Tells the search what is stored, and queues the default, the presets and the trials in doubt. */
void choices_init(choices *c, turn *t);
/* False when nothing is left, or the limit on trials is reached. */
bool choices_next(choices *c, value_index *config);
bool choices_are_at_limit(const choices *c);
/* Whether anything is still waiting to go first. */
bool choices_have_queue(const choices *c);
/* For a default whose kernel allows only so many threads: queues the one that a plan would take. */
void choices_replace_default(choices *c, int64_t thread_limit);
/* Queues one that was handed out or tried before. */
void choices_repeat(choices *c, const value_index *config);
/* Queues random configurations, to learn whether a failure is the space's as a whole. */
void choices_add_random(choices *c, size_t count);
