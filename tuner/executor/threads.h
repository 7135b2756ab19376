/* The library's own threads, and how they wake the calling one. */
#pragma once

#include "base/error.h"

#include <pthread.h>

/* The thread takes none of the host's signals, and runs in the "C" locale. */
bool thread_start(pthread_t *thread, void *(*body)(void *), void *context, kerf_error *err);
/* Waits for the condition, or for 20 ms. */
void condition_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock);

typedef struct wakeup {
    pthread_mutex_t lock;
    pthread_cond_t condition;
    bool is_due;
} wakeup;

#define WAKEUP_INITIALIZER                                                                         \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .condition = PTHREAD_COND_INITIALIZER }

void wakeup_signal(wakeup *w);
/* Returns at once if it was signalled since the last wait, and else after at most 20 ms. */
void wakeup_wait(wakeup *w);
