/* What to try next: configurations that have a claim to go first, and then the search's choices. */
#pragma once

#include "tuner/tune/task.h"

typedef struct agenda {
    task *task;
    arena memory;
    value_index (*queue)[MAX_PARAMETERS];
    size_t queued, taken;
    size_t new_trials; /* handed out and counting against --trials */
    size_t known;      /* stored, in the domain, and not in doubt */
} agenda;

/* Tells the search what is stored, and queues the default, the presets and the trials in doubt. */
void agenda_init(agenda *a, task *t);
void agenda_free(agenda *a);
/* False when nothing is left, or --trials is reached. */
bool agenda_next(agenda *a, value_index *config);
bool agenda_is_at_limit(const agenda *a);
/* Whether anything is still waiting to go first. */
bool agenda_has_queue(const agenda *a);
/* Queues random configurations, to learn whether a failure is the space's as a whole. */
void agenda_add_probes(agenda *a, size_t count);
/* Queues again the contenders measured since `since`, in Unix seconds. */
void agenda_add_suspects(agenda *a, double since);
