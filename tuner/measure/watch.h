/* What a worker is doing, for its controller to look at while it waits. */
#pragma once

#include <stddef.h>

typedef enum worker_phase { PHASE_HOST, PHASE_COMPILING, PHASE_RUNNING } worker_phase;

/* Tells the controller what comes next, and that it may take `seconds`. */
void worker_announce(worker_phase phase, double seconds);
/* Tells it which of the request's configurations that is for. */
void worker_announce_config(size_t index);
