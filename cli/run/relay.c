#include "cli/run/relay.h"

#include <pthread.h>

typedef struct relay_progress {
    const relay *asked;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t threads_started, next_item;
    size_t turns[RELAY_MAX_STAGES]; /* the item that each ordered stage takes next */
    size_t end;                     /* the first item that is dropped */
    relay_outcome ended_by;
    kerf_error *err;
} relay_progress;

/* Under the lock, which it leaves while the stage runs. False if the item is dropped. */
static bool run_stage(relay_progress *all, size_t number, void *state, size_t item) {
    const relay_stage *stage = &all->asked->stages[number];
    while (stage->in_order && all->turns[number] != item && item < all->end)
        pthread_cond_wait(&all->changed, &all->lock);
    if (item >= all->end)
        return false;
    pthread_mutex_unlock(&all->lock);
    kerf_error err = {0};
    relay_outcome outcome = stage->run(all->asked->context, state, item, &err);
    pthread_mutex_lock(&all->lock);
    if (outcome != RELAY_GO_ON && item < all->end) {
        all->end = item;
        all->ended_by = outcome;
        *all->err = err;
    }
    all->turns[number]++;
    pthread_cond_broadcast(&all->changed);
    return outcome == RELAY_GO_ON;
}

static void *take_items(void *shared) {
    relay_progress *all = shared;
    const relay *asked = all->asked;
    pthread_mutex_lock(&all->lock);
    void *state = (char *)asked->states + all->threads_started++ * asked->state_bytes;
    for (bool goes_on = true; goes_on;) {
        size_t item = all->next_item++;
        for (size_t i = 0; goes_on && i < RELAY_MAX_STAGES && asked->stages[i].run; i++)
            goes_on = run_stage(all, i, state, item);
    }
    pthread_mutex_unlock(&all->lock);
    return NULL;
}

bool relay_run(const relay *asked, kerf_error *err) {
    relay_progress all = {.asked = asked,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER,
                          .end = SIZE_MAX,
                          .err = err};
    pthread_t others[RELAY_MAX_THREADS];
    size_t count = 0;
    while (count + 1 < asked->threads &&
           pthread_create(&others[count], NULL, take_items, &all) == 0)
        count++;
    take_items(&all);
    while (count > 0)
        pthread_join(others[--count], NULL);
    return all.ended_by != RELAY_FAILED;
}
