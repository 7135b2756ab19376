#include "tuner/tune/agenda.h"

#include "base/clock.h"
#include "base/must.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void enqueue(agenda *a, const value_index *config) {
    a->queue = must(arena_grow(&a->memory, a->queue, a->queued, sizeof *a->queue));
    memcpy(a->queue[a->queued++], config, a->task->ledger.space->parameter_count * sizeof *config);
}

static void claim(agenda *a, const value_index *config) {
    if (domain_has(&a->task->domain, config) && search_claim(a->task->search, config))
        enqueue(a, config);
}

void agenda_init(agenda *a, task *t) {
    const ledger *l = &t->ledger;
    *a = (agenda){.task = t};
    for (size_t i = 0; i < l->count; i++) {
        const entry *e = l->entries[i];
        if (e->in_doubt || !domain_has(&t->domain, e->config))
            continue;
        search_tell(t->search, e->config, (search_outcome){e->trial.time_ms, e->trial.compile_ms});
        a->known++;
    }
    claim(a, t->default_config);
    for (size_t i = 0; i < l->space->preset_count; i++)
        claim(a, l->space->presets[i].config);
    for (size_t i = 0; i < l->count; i++)
        if (l->entries[i]->in_doubt)
            claim(a, l->entries[i]->config);
}

void agenda_free(agenda *a) {
    arena_free(&a->memory);
}

bool agenda_is_at_limit(const agenda *a) {
    return a->new_trials >= a->task->crew->options->trial_limit;
}

bool agenda_has_queue(const agenda *a) {
    return a->taken < a->queued;
}

bool agenda_next(agenda *a, value_index *config) {
    task *t = a->task;
    if (agenda_is_at_limit(a))
        return false;
    if (agenda_has_queue(a)) {
        memcpy(config, a->queue[a->taken++], sizeof *a->queue);
        const entry *known = ledger_find(&t->ledger, config);
        a->new_trials += !known || !known->counted;
        return true;
    }
    double start = clock_now();
    bool asked = search_ask(t->search, config);
    t->result->spent.searching += clock_now() - start;
    a->new_trials += asked;
    return asked;
}

void agenda_add_probes(agenda *a, size_t count) {
    rng random = {a->task->crew->options->seed + a->task->ledger.count};
    value_index config[MAX_PARAMETERS];
    for (size_t attempt = 0, goal_count = a->queued + count;
         a->queued < goal_count && attempt < 8 * count; attempt++) {
        if (!domain_sample(&a->task->domain, &random, config))
            return;
        claim(a, config);
    }
}

void agenda_add_suspects(agenda *a, double since) {
    enum { MOST_SUSPECTS = 32 };
    size_t count, added = 0;
    entry **ranking = ledger_ranking(&a->task->ledger, &count);
    for (size_t i = 0; i < count && added < MOST_SUSPECTS; i++)
        if (ranking[i]->counted && ranking[i]->trial.measured_at >= since) {
            enqueue(a, ranking[i]->config);
            added++;
        }
    free(ranking);
}
