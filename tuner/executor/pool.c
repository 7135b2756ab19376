/* A thread for each worker process, all fed from one queue. */
#include "tuner/executor/pool.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/must.h"
#include "tuner/compile/cache.h"
#include "tuner/compile/compile.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

typedef struct job {
    build build;
    const device_info *device;
    program source; /* its strings are in `strings` while it waits or runs */
    char *strings;
    atomic_size_t *compiled;
    bool active; /* waiting or running */
    _Atomic bool cancelled;
    struct job *next;
} job;

typedef struct slot {
    pool *pool;
    pthread_t thread;
    job *running;
    uint64_t shapes; /* a hash of those that its process was first given */
} slot;

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_news;
    arena memory;
    map jobs;
    job *first, **last;
    slot *slots;
    size_t slot_count, running;
    double timeout_s;
    bool paused, closing;
    uint64_t news;
    double busy_s;
};

static bool is_cancelled(void *context) {
    return ((job *)context)->cancelled;
}

static void write_request(message *m, const job *j) {
    message_start(m, REQUEST_COMPILE, j->device, sizeof *j->device);
    program_write(&j->source, &m->bytes);
}

static call_result compile(slot *own, child *worker, job *j, compile_reply *reply) {
    /* PoCL reads the launch shapes to compile for once, so other ones need a new process. */
    uint64_t shapes = hash_string(0, j->source.blocks);
    if (j->device->compiles_per_block && shapes != own->shapes)
        child_kill(worker);
    own->shapes = shapes;
    if (!worker->watch && !child_init(worker, &reply->err))
        return CALL_KILLED;
    /* Below the run worker and the controller, which every trial waits for. */
    if (!worker->pid && child_start(worker, &reply->err))
        setpriority(PRIO_PROCESS, (id_t)worker->pid, getpriority(PRIO_PROCESS, 0) + 5);
    write_request(&worker->message, j);
    call_result result =
        child_call(worker, own->pool->timeout_s, (patience){is_cancelled, j}, &reply->err);
    if (result == CALL_ANSWERED)
        message_take(&worker->message, reply, sizeof *reply);
    return result;
}

static void settle(pool *p, job *j, call_result result, compile_reply *reply) {
    build *b = &j->build;
    /* A device that allows one context refuses ours; the run worker then compiles for itself. */
    bool left_to_run_worker = result == CALL_ANSWERED && reply->err.code == KERF_NO_DEVICE;
    if (result == CALL_TIMED_OUT)
        error_set(&reply->err, KERF_COMPILE_FAILED,
                  "compiling took more than %g s; see --compile-timeout", p->timeout_s);
    else if (result != CALL_ANSWERED)
        error_prefix(&reply->err, "while compiling");
    b->failed = reply->err.code != KERF_OK && !left_to_run_worker;
    b->transient = result == CALL_KILLED || reply->err.code == KERF_NO_MEMORY;
    b->status = result == CALL_TIMED_OUT ? TRIAL_TIMEOUT : TRIAL_COMPILE_ERROR;
    b->message = b->failed ? must(arena_string(&p->memory, reply->err.message)) : "";
    b->binary_hash = left_to_run_worker ? cache_key(j->device, &j->source) : reply->binary_hash;
    b->compile_ms = result == CALL_TIMED_OUT ? 1e3 * p->timeout_s : reply->ms;
    if (j->compiled)
        ++*j->compiled;
    b->done = true;
}

static void retire(job *j) {
    free(j->strings);
    j->strings = NULL;
    j->active = false;
}

static void enqueue(pool *p, job *j) {
    j->next = NULL;
    *p->last = j;
    p->last = &j->next;
    pthread_cond_signal(&p->has_work);
}

static void *serve(void *context) {
    slot *own = context;
    pool *p = own->pool;
    child worker = {0};
    pthread_mutex_lock(&p->lock);
    while (!p->closing) {
        if (!p->first || p->paused) {
            pthread_cond_wait(&p->has_work, &p->lock);
            continue;
        }
        job *j = own->running = p->first;
        if (!(p->first = j->next))
            p->last = &p->first;
        p->running++;
        pthread_mutex_unlock(&p->lock);
        compile_reply reply = {0};
        double start = clock_now();
        call_result result = compile(own, &worker, j, &reply);
        if (result == CALL_KILLED) /* perhaps while it was idle */
            result = compile(own, &worker, j, &reply);
        pthread_mutex_lock(&p->lock);
        p->busy_s += clock_now() - start;
        if (result != CALL_ABANDONED)
            settle(p, j, result, &reply);
        if (result == CALL_ABANDONED && !j->cancelled) /* asked for again meanwhile */
            enqueue(p, j);
        else
            retire(j);
        own->running = NULL;
        p->running--;
        p->news++;
        pthread_cond_broadcast(&p->has_news);
    }
    pthread_mutex_unlock(&p->lock);
    child_free(&worker);
    return NULL;
}

pool *pool_create(size_t jobs, double timeout_s) {
    pool *p = must(malloc(sizeof *p));
    *p = (pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                .has_work = PTHREAD_COND_INITIALIZER,
                .has_news = PTHREAD_COND_INITIALIZER,
                .last = &p->first,
                .slot_count = jobs,
                .timeout_s = timeout_s};
    p->slots = must(arena_array(&p->memory, jobs, sizeof *p->slots));
    for (slot *own = p->slots; own < p->slots + jobs; own++) {
        own->pool = p;
        must_succeed(pthread_create(&own->thread, NULL, serve, own) == 0);
    }
    return p;
}

void pool_destroy(pool *p) {
    if (!p)
        return;
    pool_cancel(p, NULL, true);
    pthread_mutex_lock(&p->lock);
    p->closing = true;
    pthread_cond_broadcast(&p->has_work);
    pthread_mutex_unlock(&p->lock);
    for (size_t i = 0; i < p->slot_count; i++)
        pthread_join(p->slots[i].thread, NULL);
    map_free(&p->jobs);
    arena_free(&p->memory);
    free(p);
}

size_t pool_jobs(const pool *p) {
    return p->slot_count;
}

double pool_busy_seconds(pool *p) {
    pthread_mutex_lock(&p->lock);
    double seconds = p->busy_s;
    pthread_mutex_unlock(&p->lock);
    return seconds;
}

static void keep_program(job *j, const program *source) {
    j->source = *source;
    const char **strings[] = {&j->source.prologue, &j->source.options, &j->source.kernels,
                              &j->source.symbols, &j->source.blocks};
    size_t bytes = 0;
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        bytes += strlen(*strings[i]) + 1;
    char *at = j->strings = must(malloc(bytes));
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        char *end = stpcpy(at, *strings[i]) + 1;
        *strings[i] = at;
        at = end;
    }
}

static bool find_in_cache(uint64_t key, const device_info *device, uint64_t *binary_hash) {
    char compiler[128];
    kerf_error ignored;
    binary code = {0};
    bool hit = compiler_identify(device, compiler, &ignored) && cache_get(key, compiler, &code);
    *binary_hash = hash_bytes(0, code.code.data, code.code.length);
    binary_free(&code);
    return hit;
}

const build *pool_submit(pool *p, const device_info *device, const program *source,
                         atomic_size_t *compiled) {
    uint64_t key = cache_key(device, source), binary_hash;
    pthread_mutex_lock(&p->lock);
    job *j = map_get(&p->jobs, key);
    if (!j || (j->build.done && j->build.failed && j->build.transient)) {
        j = must(arena_array(&p->memory, 1, sizeof *j));
        must_succeed(map_put(&p->jobs, key, j));
        if (find_in_cache(key, device, &binary_hash)) {
            j->build.binary_hash = binary_hash;
            j->build.done = true;
        }
    }
    j->cancelled = false;
    if (!j->build.done && !j->active) {
        j->active = true;
        j->device = device;
        j->compiled = compiled;
        keep_program(j, source);
        enqueue(p, j);
    }
    pthread_mutex_unlock(&p->lock);
    return &j->build;
}

static bool is_for(const job *j, const device_info *device) {
    return j && (!device || model_same(&j->device->model, &device->model));
}

void pool_cancel(pool *p, const device_info *device, bool running_too) {
    pthread_mutex_lock(&p->lock);
    for (p->last = &p->first; *p->last;) {
        job *j = *p->last;
        if (is_for(j, device)) {
            *p->last = j->next;
            retire(j);
        } else {
            p->last = &j->next;
        }
    }
    for (size_t i = 0; i < p->slot_count; i++)
        if (running_too && is_for(p->slots[i].running, device))
            p->slots[i].running->cancelled = true;
    pthread_mutex_unlock(&p->lock);
}

static void wait_briefly(pool *p) {
    double until = clock_now() + 0.02;
    struct timespec when = {(time_t)until, (long)(1e9 * (until - (double)(time_t)until))};
    pthread_cond_clockwait(&p->has_news, &p->lock, CLOCK_MONOTONIC, &when);
}

bool pool_pause(pool *p, patience wait) {
    bool holding = false, patient = true;
    pthread_mutex_lock(&p->lock);
    while (patient) {
        holding |= !p->paused;
        p->paused = true;
        if (holding && p->running == 0)
            break;
        wait_briefly(p);
        patient = !wait.has_run_out(wait.context);
    }
    pthread_mutex_unlock(&p->lock);
    if (holding && !patient)
        pool_resume(p);
    return patient;
}

void pool_resume(pool *p) {
    pthread_mutex_lock(&p->lock);
    p->paused = false;
    pthread_cond_broadcast(&p->has_work);
    pthread_cond_broadcast(&p->has_news);
    pthread_mutex_unlock(&p->lock);
}

uint64_t pool_news(pool *p) {
    pthread_mutex_lock(&p->lock);
    uint64_t news = p->news;
    pthread_mutex_unlock(&p->lock);
    return news;
}

void pool_wait(pool *p, uint64_t seen) {
    pthread_mutex_lock(&p->lock);
    if (p->news == seen)
        wait_briefly(p);
    pthread_mutex_unlock(&p->lock);
}

void pool_notify(pool *p) {
    pthread_mutex_lock(&p->lock);
    p->news++;
    pthread_cond_broadcast(&p->has_news);
    pthread_mutex_unlock(&p->lock);
}
