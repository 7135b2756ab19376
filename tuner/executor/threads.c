#include "tuner/executor/threads.h"

#include "base/call.h"
#include "base/clock.h"
#include "tuner/executor/spawn.h"

#include <stdlib.h>

typedef struct thread_work {
    void *(*body)(void *);
    void *context;
} thread_work;

static void *run_in_c_locale(void *allocated) {
    thread_work work = *(thread_work *)allocated;
    free(allocated);
    api_call call;
    call_begin(&call);
    work.body(work.context);
    call_end(&call, true, NULL);
    return NULL;
}

bool thread_start(pthread_t *thread, void *(*body)(void *), void *context, kerf_error *err) {
    thread_work *work = malloc(sizeof *work);
    if (!work)
        return fail_memory(err);
    *work = (thread_work){body, context};
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int status = pthread_create(thread, NULL, run_in_c_locale, work);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (status == 0)
        return true;
    free(work);
    return fail_shortage(err, "cannot start a thread", status);
}

void condition_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock) {
    double until = clock_now() + 0.02;
    struct timespec when = {(time_t)until, (long)(1e9 * (until - (double)(time_t)until))};
    pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &when);
}

void wakeup_signal(wakeup *w) {
    pthread_mutex_lock(&w->lock);
    w->is_due = true;
    pthread_cond_signal(&w->condition);
    pthread_mutex_unlock(&w->lock);
}

void wakeup_wait(wakeup *w) {
    pthread_mutex_lock(&w->lock);
    if (!w->is_due)
        condition_wait_briefly(&w->condition, &w->lock);
    w->is_due = false;
    pthread_mutex_unlock(&w->lock);
}
