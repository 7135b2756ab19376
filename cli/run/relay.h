/* Takes numbered items through stages on several threads, so that one item is read while the one
 * before is filtered and the one before that is written. */
#pragma once

#include "base/error.h"

enum { RELAY_MAX_STAGES = 4, RELAY_MAX_THREADS = 6 };

typedef enum relay_outcome {
    RELAY_GO_ON,
    RELAY_NO_MORE, /* this item and later ones are dropped */
    RELAY_FAILED,  /* likewise, and the relay fails once the earlier ones are through */
} relay_outcome;

typedef struct relay_stage {
    /* `state` belongs to the thread, which takes its item through every stage. */
    relay_outcome (*run)(void *context, void *state, size_t index, kerf_error *err);
    bool in_order; /* one item at a time, by number */
} relay_stage;

typedef struct relay {
    void *context;
    relay_stage stages[RELAY_MAX_STAGES]; /* `run` is NULL after the last */
    void *states;                         /* one for each thread */
    size_t state_bytes, threads;
} relay;

/* Goes on until a stage says that there are no more items. */
bool relay_run(const relay *asked, kerf_error *err);
