#include "tuner/formats/replay/simulation.h"

#include "base/clock.h"
#include "tuner/tune_api/listener.h"

#include <math.h>
#include <stdlib.h>

typedef struct job {
    value_index config[MAX_PARAMETERS];
    const recorded_trial *trial;
    double compiled_s;
} job;

typedef struct pool {
    const recorded_space *space;
    const simulation_params *params;
    search *search;
    job *outstanding;
    size_t count, capacity;
    double now_s, device_free_s;
    bool asking; /* false once the budget or the domain has run out */
    simulation result;
} pool;

/* When another compile could start: never while the queue is full. */
static double next_start_s(const pool *p) {
    size_t compiling = 0;
    double first_done_s = INFINITY;
    for (size_t i = 0; i < p->count; i++)
        if (p->outstanding[i].compiled_s > p->now_s) {
            compiling++;
            first_done_s = fmin(first_done_s, p->outstanding[i].compiled_s);
        }
    if (!p->asking || p->count == p->capacity)
        return INFINITY;
    return compiling < p->params->jobs ? p->now_s : first_done_s;
}

static void start_one(pool *p) {
    size_t asked = p->result.visit_count + p->count, limit = p->params->trials;
    job *started = &p->outstanding[p->count];
    p->result.converged = !limit && search_converged(p->search, 0);
    bool cancelled = asked > 0 && listener_is_cancelled(p->params->listener);
    p->asking = !cancelled && !p->result.converged && (!limit || asked < limit) &&
                search_ask(p->search, started->config);
    if (!p->asking)
        return;
    started->trial = recorded_space_find(p->space, started->config);
    started->compiled_s = p->now_s + started->trial->compile_ms / 1000;
    p->count++;
}

/* The device takes whichever is compiled first. */
static job *next_measured(const pool *p) {
    job *first = p->count ? p->outstanding : NULL;
    for (size_t i = 1; i < p->count; i++)
        if (p->outstanding[i].compiled_s < first->compiled_s)
            first = &p->outstanding[i];
    return first;
}

static double finish_s(const pool *p, const job *measured) {
    const recorded_trial *trial = measured->trial;
    return fmax(p->device_free_s, measured->compiled_s) +
           fmax(trial->benchmark_ms, trial->time_ms) / 1000;
}

static void finish_one(pool *p, job *measured) {
    const recorded_trial *trial = measured->trial;
    p->now_s = p->device_free_s = finish_s(p, measured);
    search_tell(p->search, measured->config, (search_outcome){trial->time_ms, trial->compile_ms});
    p->result.visits[p->result.visit_count++] = (visit){trial, p->now_s};
    *measured = p->outstanding[--p->count];
}

bool simulate(const recorded_space *space, const simulation_params *params, simulation *out) {
    double started_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    pool p = {.space = space,
              .params = params,
              .search = search_create(&space->domain, &params->search),
              .capacity = params->jobs > 1 ? 2 * params->jobs : 1,
              .asking = true};
    p.outstanding = calloc(p.capacity, sizeof *p.outstanding);
    p.result.visits = calloc(space->domain.listed_count, sizeof *p.result.visits);
    bool ok = p.search && p.outstanding && p.result.visits;
    while (ok && (p.asking || p.count)) {
        job *measured = next_measured(&p);
        double start_s = next_start_s(&p);
        if (measured && finish_s(&p, measured) <= start_s) {
            finish_one(&p, measured);
        } else {
            p.now_s = start_s;
            start_one(&p);
        }
    }
    ok = ok && !search_failed(p.search);
    search_destroy(p.search);
    free(p.outstanding);
    p.result.search_s = clock_seconds(CLOCK_THREAD_CPUTIME_ID) - started_s;
    *out = p.result;
    return ok;
}
