/* What a worker is doing, for its controller to look at while it waits. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

typedef enum worker_phase { PHASE_HOST, PHASE_COMPILING, PHASE_RUNNING } worker_phase;

typedef struct watch {
    _Atomic double deadline; /* clock_now() by which it will have moved on */
    _Atomic worker_phase phase;
    _Atomic int config_index; /* which of a request's configurations */
} watch;

/* Tells the controller what comes next, and that it may take `seconds`. */
void worker_announce(worker_phase phase, double seconds);
/* Tells it which of the request's configurations that is for. */
void worker_announce_config(size_t index);
