/* Times launches with events, and reads those later, so that the program never waits for them. */
#include "capture/cuda/api.h"

enum { MOST_PENDING = 512 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pending_time {
    void *start, *stop;
    launch_orders orders;
} pending[MOST_PENDING];
static _Atomic size_t pending_count;

void *time_start(void *stream) {
    void *event = NULL;
    if (driver.cuEventCreate(&event, 0))
        return NULL;
    driver.cuEventRecord(event, stream);
    return event;
}

static void release(const struct pending_time *time) {
    if (time->start)
        driver.cuEventDestroy_v2(time->start);
    if (time->stop)
        driver.cuEventDestroy_v2(time->stop);
}

void time_stop(void *start, void *stream, const launch_orders *orders) {
    struct pending_time time = {.start = start, .stop = time_start(stream)};
    pthread_mutex_lock(&lock);
    if (orders && time.start && time.stop && pending_count < MOST_PENDING) {
        time.orders = *orders;
        pending[pending_count++] = time;
    } else {
        release(&time);
    }
    pthread_mutex_unlock(&lock);
}

void times_collect(void) {
    if (pending_count == 0)
        return;
    pthread_mutex_lock(&lock);
    size_t done = 0;
    for (; done < pending_count; done++) {
        const struct pending_time *time = &pending[done];
        float ms;
        if (driver.cuEventQuery(time->stop) == CUDA_NOT_READY)
            break;
        if (driver.cuEventElapsedTime(&ms, time->start, time->stop) == 0)
            session_add_time(time->orders.shape, ms, time->orders.sample_weight);
        release(time);
    }
    for (size_t i = done; i < pending_count; i++)
        pending[i - done] = pending[i];
    pending_count -= done;
    pthread_mutex_unlock(&lock);
}
