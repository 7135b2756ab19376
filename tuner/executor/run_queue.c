#include "tuner/executor/run_queue.h"

#include "base/clock.h"
#include "tuner/executor/checked_run.h"

#include <stdlib.h>

static const double HEALTH_EVERY_S = 3;

typedef struct device_thread {
    run_queue *queue;
    int device; /* its index, or CHECKER_DEVICE */
    pthread_t thread;
    runner runner; /* not for the checker */
    double health_read_at;
    bool holds_cores;
    queued_run *running; /* under the queue's lock */
} device_thread;

typedef struct run_list {
    queued_run *first, **end;
} run_list;

struct run_queue {
    run_queue_settings settings;
    checked_runner checked;

    pthread_mutex_t lock; /* guards the lists and `closing` */
    pthread_cond_t has_work;
    run_list waiting, finished;
    bool closing;

    size_t thread_count;
    device_thread threads[];
};

static void append(run_list *list, queued_run *run) {
    run->next = NULL;
    *list->end = run;
    list->end = &run->next;
}

static queued_run *unlink_run(run_list *list, queued_run **link) {
    queued_run *run = *link;
    *link = run->next;
    if (!*link)
        list->end = link;
    return run;
}

queued_run *queued_run_make(uint64_t ticket, const run_order *order) {
    size_t count = order->request ? order->request->count : 1;
    queued_run *run = calloc(1, sizeof *run + count * sizeof *run->results);
    if (!run)
        return NULL;
    run->ticket = ticket;
    run->order = *order;
    run->order.on = &run->on;
    run->order.request = &run->request;
    if (order->on)
        run->on = *order->on;
    if (order->request)
        run->request = *order->request;
    run->report =
        (run_report){.outcome = RUN_ABANDONED, .device = order->device, .results = run->results};
    return run;
}

void queued_run_free(queued_run *run) {
    text_free(&run->returned);
    free(run);
}

static bool is_abandoned(void *run) {
    return ((queued_run *)run)->abandoned;
}

static run_outcome run_checked(checked_runner *checked, queued_run *run) {
    kerf_error *err = &run->report.error;
    checked->cancel = (cancel_check){is_abandoned, run};
    if (run->order.kind == RUN_OPEN)
        return checked_open(checked, run->order.checker, run->on.problem.space, err);
    return checked_measure(checked, run->order.checker, (run_input){&run->on, run->arrays},
                           &run->request, run->results, err);
}

static run_outcome run_on_device(runner *r, queued_run *run) {
    kerf_error *err = &run->report.error;
    run_input input = {&run->on, run->arrays};
    if (run->order.new_worker)
        child_kill(&r->worker);
    switch (run->order.kind) {
    case RUN_OPEN:
        return runner_open(r, err);
    case RUN_LIMITS:
        return runner_measure_limits(r, &run->limits, err);
    case RUN_PREPARE:
        return runner_prepare(r, input, run->results, err);
    default:
        return runner_measure(r, input, &run->request, run->results, err);
    }
}

static void read_health_if_due(device_thread *own, queued_run *run) {
    double now = clock_now();
    if (run->order.device != ANY_DEVICE || own->runner.settings.request.device.model.is_cpu ||
        !own->runner.worker.pid || now < own->health_read_at + HEALTH_EVERY_S)
        return;
    kerf_error ignored;
    if (own->health_read_at && runner_read_health(&own->runner, &run->health, &ignored) != RUN_DONE)
        run->health = (health_reply){0};
    own->health_read_at = now;
}

/* A CPU device is timed with the cores to itself, for as long as runs keep coming. */
static bool hold_cores(device_thread *own, const queued_run *run) {
    if (!own->runner.settings.request.device.model.is_cpu || run->order.kind == RUN_OPEN ||
        own->holds_cores)
        return true;
    own->holds_cores = pool_pause(own->queue->settings.pool, own->runner.cancel);
    return own->holds_cores;
}

static void carry_out(device_thread *own, queued_run *run) {
    run_report *report = &run->report;
    runner *r = &own->runner;
    report->device = own->device;
    if (own->device == CHECKER_DEVICE) {
        report->outcome = run_checked(&own->queue->checked, run);
        return;
    }
    r->cancel = (cancel_check){is_abandoned, run};
    r->lost_worker = false;
    if (!hold_cores(own, run))
        return;
    double start = clock_now();
    report->outcome = run_on_device(r, run);
    if (r->settings.request.sweep.samples && report->outcome == RUN_DONE)
        runner_take_returned(r, &run->returned);
    report->seconds = clock_now() - start;
    report->notes = r->notes;
    report->worker_lost = r->lost_worker;
    run->had_to_wait = r->lock.contended;
    read_health_if_due(own, run);
}

static bool may_go_to(const queued_run *run, int device) {
    return run->order.device == device ||
           (run->order.device == ANY_DEVICE && device != CHECKER_DEVICE);
}

static queued_run *take_waiting(run_queue *queue, int device) {
    queued_run **chosen = NULL;
    for (queued_run **link = &queue->waiting.first; *link; link = &(*link)->next)
        if (may_go_to(*link, device) &&
            (!chosen || ((*link)->order.urgent && !(*chosen)->order.urgent)))
            chosen = link;
    return chosen ? unlink_run(&queue->waiting, chosen) : NULL;
}

static void *serve(void *context) {
    device_thread *own = context;
    run_queue *queue = own->queue;
    pthread_mutex_lock(&queue->lock);
    while (!queue->closing) {
        queued_run *run = own->running = take_waiting(queue, own->device);
        if (!run && !own->holds_cores) {
            pthread_cond_wait(&queue->has_work, &queue->lock);
            continue;
        }
        pthread_mutex_unlock(&queue->lock);
        if (run) {
            carry_out(own, run);
        } else {
            pool_resume(queue->settings.pool);
            own->holds_cores = false;
        }
        pthread_mutex_lock(&queue->lock);
        own->running = NULL;
        if (run)
            append(&queue->finished, run);
        wakeup_signal(queue->settings.on_finished);
    }
    pthread_mutex_unlock(&queue->lock);
    if (own->holds_cores)
        pool_resume(queue->settings.pool);
    if (own->device == CHECKER_DEVICE) /* here, so that the workers end side by side */
        checked_close(&queue->checked);
    else
        runner_free(&own->runner);
    return NULL;
}

static bool start_thread(run_queue *queue, device_catalog *catalog, kerf_error *err) {
    const run_queue_settings *settings = &queue->settings;
    size_t index = queue->thread_count;
    bool is_checker = index == settings->device_count;
    device_thread *own = &queue->threads[index];
    open_request request = {.device = *settings->devices[is_checker ? 0 : index],
                            .timeouts = settings->timeouts,
                            .sweep = settings->sweep,
                            .warm_cache = settings->warm_cache};
    *own = (device_thread){.queue = queue, .device = is_checker ? CHECKER_DEVICE : (int)index};
    if (is_checker)
        queue->checked = (checked_runner){.worker = &catalog->worker,
                                          .settings = request,
                                          .thorough = settings->thorough_checkers};
    else
        runner_init(&own->runner, &(open_message){.request = request},
                    catalog_take_worker(catalog, request.device.model.backend));
    own->runner.pool = settings->pool;
    if (thread_start(&own->thread, serve, own, err)) {
        queue->thread_count++;
        return true;
    }
    if (!is_checker)
        runner_free(&own->runner);
    return false;
}

run_queue *run_queue_create(const run_queue_settings *settings, device_catalog *catalog,
                            kerf_error *err) {
    run_queue *queue =
        calloc(1, sizeof *queue + (settings->device_count + 1) * sizeof *queue->threads);
    if (!queue) {
        (void)fail_memory(err);
        return NULL;
    }
    *queue = (run_queue){.settings = *settings,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .has_work = PTHREAD_COND_INITIALIZER,
                         .waiting.end = &queue->waiting.first,
                         .finished.end = &queue->finished.first};
    while (queue->thread_count <= settings->device_count)
        if (!start_thread(queue, catalog, err)) {
            run_queue_destroy(queue);
            return NULL;
        }
    return queue;
}

void run_queue_destroy(run_queue *queue) {
    if (!queue)
        return;
    run_queue_abandon(queue, ANY_DEVICE);
    run_queue_abandon(queue, CHECKER_DEVICE);
    pthread_mutex_lock(&queue->lock);
    queue->closing = true;
    pthread_cond_broadcast(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
    for (size_t i = 0; i < queue->thread_count; i++)
        pthread_join(queue->threads[i].thread, NULL);
    for (queued_run *run; (run = run_queue_take_finished(queue));)
        queued_run_free(run);
    free(queue);
}

void run_queue_add(run_queue *queue, queued_run *run) {
    pthread_mutex_lock(&queue->lock);
    append(&queue->waiting, run);
    pthread_cond_broadcast(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
}

void run_queue_add_finished(run_queue *queue, queued_run *run) {
    pthread_mutex_lock(&queue->lock);
    append(&queue->finished, run);
    pthread_mutex_unlock(&queue->lock);
    wakeup_signal(queue->settings.on_finished);
}

queued_run *run_queue_take_finished(run_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queued_run *run = queue->finished.first;
    if (run)
        unlink_run(&queue->finished, &queue->finished.first);
    pthread_mutex_unlock(&queue->lock);
    return run;
}

static bool is_meant(int asked, int device) {
    return asked == device || (asked == ANY_DEVICE && device != CHECKER_DEVICE);
}

static void finish_waiting(run_queue *queue, int device, bool shared_only) {
    for (queued_run **link = &queue->waiting.first; *link;) {
        int own = (*link)->order.device;
        if (shared_only ? own == ANY_DEVICE && !(*link)->order.urgent : is_meant(device, own))
            append(&queue->finished, unlink_run(&queue->waiting, link));
        else
            link = &(*link)->next;
    }
    if (queue->finished.first)
        wakeup_signal(queue->settings.on_finished);
}

void run_queue_drop_waiting(run_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    finish_waiting(queue, ANY_DEVICE, true);
    pthread_mutex_unlock(&queue->lock);
}

void run_queue_abandon(run_queue *queue, int device) {
    pthread_mutex_lock(&queue->lock);
    finish_waiting(queue, device, false);
    for (device_thread *own = queue->threads; own < queue->threads + queue->thread_count; own++)
        if (own->running && is_meant(device, own->device))
            own->running->abandoned = true;
    pthread_mutex_unlock(&queue->lock);
}
