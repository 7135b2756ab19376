/* A thread for each worker process, all fed from one queue. */
#include "tuner/executor/compile_pool.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/map.h"
#include "tuner/compile/cache.h"
#include "tuner/compile/transfer.h"
#include "tuner/executor/replies.h"

#include <stdlib.h>
#include <sys/resource.h>

enum { FIRST_CONTEXTS = 2 };

typedef struct compile_job {
    build build;
    const device_info *device;
    uint64_t key, shapes; /* the latter: a hash of the launch shapes that it is for */
    int helper;
    text program; /* while it waits or runs */
    bool active;  /* waiting or running */
    atomic_bool cancelled;
    struct compile_job *next;
} compile_job;

typedef struct slot {
    compile_pool *pool;
    pthread_t thread;
    compile_job *running;
    bool has_process, has_context;
    uint64_t shapes; /* those that its process was first given */
} slot;

typedef struct device_totals {
    const device_info *device;
    compile_totals totals;
} device_totals;

struct compile_pool {
    const worker_program *worker;
    double timeout_s;
    wakeup *on_done;

    pthread_mutex_t lock; /* guards all below */
    pthread_cond_t has_work, has_news;
    arena memory;
    map jobs;
    compile_job *first, **last;
    size_t running;
    size_t contexts, contexts_coming;
    bool paused, closing, gives_up_contexts;
    device_totals totals[MAX_DEVICES];
    size_t slot_count;
    slot slots[];
};

static bool is_cancelled(void *job) {
    return ((compile_job *)job)->cancelled;
}

static call_result compile(slot *own, child *worker, compile_job *job, compile_reply *reply) {
    cancel_check cancel = {is_cancelled, job};
    *reply = (compile_reply){0};
    /* PoCL reads the launch shapes to compile for once, so other ones need a new process. */
    if (job->device->compiles_per_block && (job->shapes != own->shapes || job->helper != NO_HELPER))
        child_kill(worker);
    own->shapes = job->shapes;
    bool is_new = !worker->pid;
    call_result result = child_start(worker, cancel, &reply->err);
    if (result != CALL_ANSWERED)
        return result;
    /* Below the run worker and the controller, which every trial waits for. On a CPU device they
     * take turns anyway, and other programs would starve it. */
    if (is_new && !job->device->model.is_cpu)
        setpriority(PRIO_PROCESS, (id_t)worker->pid, getpriority(PRIO_PROCESS, 0) + 5);
    compile_request request = {*job->device, job->helper};
    message_start(&worker->message, REQUEST_COMPILE, &request, sizeof request);
    text_append(&worker->message.bytes, job->program.data, job->program.length);
    result = child_call(worker, own->pool->timeout_s, cancel, &reply->err);
    if (result == CALL_ANSWERED && !reply_take_compile(&worker->message, reply)) {
        *reply = (compile_reply){0};
        result = child_reject_reply(worker, &reply->err);
    }
    return result;
}

static void settle(compile_pool *pool, compile_job *job, call_result result, compile_reply *reply) {
    build *b = &job->build;
    kerf_status code = reply->err.code;
    /* A device that allows one context refuses ours; the run worker then compiles for itself. */
    bool left_to_run_worker = result == CALL_ANSWERED && code == KERF_NO_DEVICE;
    if (result == CALL_TIMED_OUT)
        error_set(&reply->err, KERF_COMPILE_FAILED,
                  "compiling took more than %g s; see `compile_timeout`", pool->timeout_s);
    else if (result != CALL_ANSWERED)
        error_prefix(&reply->err, "while compiling");
    b->failed = code != KERF_OK && !left_to_run_worker;
    b->transient = code == KERF_NO_MEMORY || code == KERF_IO_ERROR || code == KERF_NO_COMPILER;
    b->status = result == CALL_TIMED_OUT ? TRIAL_TIMEOUT : TRIAL_COMPILE_ERROR;
    b->binary_hash = left_to_run_worker ? job->key : reply->binary_hash;
    b->compile_ms = result == CALL_TIMED_OUT ? 1e3 * pool->timeout_s : reply->ms;
    const char *words = b->failed ? reply->err.message : reply->note;
    b->message = *words ? arena_string(&pool->memory, words) : "";
    if (!b->message) {
        b->message = "out of memory";
        b->failed = b->transient = true;
    }
    b->done = true;
}

static compile_totals *totals_of(compile_pool *pool, const device_info *device) {
    device_totals *own = pool->totals;
    while (own->device && own->device != device)
        own++;
    own->device = device;
    return &own->totals;
}

static void retire(compile_job *job) {
    text_free(&job->program);
    job->active = false;
}

static void enqueue(compile_pool *pool, compile_job *job) {
    job->next = NULL;
    *pool->last = job;
    pool->last = &job->next;
    pthread_cond_broadcast(&pool->has_work); /* some of those that wait may not start yet */
}

static bool others_have_processes(const compile_pool *pool, const slot *own) {
    for (const slot *other = pool->slots; other < pool->slots + pool->slot_count; other++)
        if (other != own && other->has_process)
            return true;
    return false;
}

/* Returns false if this slot should take no more work. */
static bool finish(slot *own, compile_job *job, call_result result, compile_reply *reply) {
    compile_pool *pool = own->pool;
    /* Under a limit on descriptors or processes, fewer workers can still do the work. */
    bool is_one_too_many = result == CALL_HINDERED && others_have_processes(pool, own);
    bool is_unfinished = result == CALL_ABANDONED || is_one_too_many;
    if (!is_unfinished) {
        settle(pool, job, result, reply);
        bool was_compiled = job->build.compile_ms > 0 || job->build.failed;
        totals_of(pool, job->device)->programs += was_compiled && job->helper == NO_HELPER;
    }
    if (is_unfinished && !job->cancelled) /* or it was asked for again meanwhile */
        enqueue(pool, job);
    else
        retire(job);
    return !is_one_too_many;
}

static bool needs_context(const compile_job *job) {
    return BACKEND_TRAITS[job->device->model.backend].driver_compiles && !job->device->model.is_cpu;
}

/* A GPU's driver makes contexts one after another, and the run worker's must not queue behind them
 * all. So each worker that has got one lets two more start. */
static bool may_start(const slot *own) {
    const compile_pool *pool = own->pool;
    return pool->first && !pool->paused &&
           (own->has_context || !needs_context(pool->first) ||
            pool->contexts_coming < FIRST_CONTEXTS + pool->contexts);
}

static void close_context_if_asked(slot *own, child *worker) {
    if (!own->has_context || !own->pool->gives_up_contexts)
        return;
    child_kill(worker);
    own->has_context = own->has_process = false;
}

/* Unlocks the pool while it compiles. Returns false if this slot should take no more work. */
static bool do_first_job(slot *own, child *worker) {
    compile_pool *pool = own->pool;
    compile_job *job = own->running = pool->first;
    if (!(pool->first = job->next))
        pool->last = &pool->first;
    bool is_wanted = !(pool->gives_up_contexts && needs_context(job));
    bool opens_context = is_wanted && needs_context(job) && !own->has_context;
    compile_reply reply = {.err.code = KERF_NO_DEVICE};
    call_result result = CALL_ANSWERED;
    pool->running++;
    pool->contexts_coming += opens_context;
    own->has_process = true;
    pthread_mutex_unlock(&pool->lock);
    double start = clock_now();
    if (is_wanted)
        result = compile(own, worker, job, &reply);
    if (result == CALL_HINDERED) /* perhaps killed while it was idle */
        result = compile(own, worker, job, &reply);
    pthread_mutex_lock(&pool->lock);
    totals_of(pool, job->device)->seconds += clock_now() - start;
    pool->running--;
    pool->contexts_coming -= opens_context;
    pool->contexts += opens_context;
    pool->gives_up_contexts |= error_is_taken(&reply.err);
    own->has_context |= opens_context;
    own->has_process = worker->pid != 0;
    own->running = NULL;
    if (opens_context)
        pthread_cond_broadcast(&pool->has_work);
    return finish(own, job, result, &reply);
}

static void *serve(void *context) {
    slot *own = context;
    compile_pool *pool = own->pool;
    child worker = {.program = pool->worker};
    pthread_mutex_lock(&pool->lock);
    for (bool goes_on = true; goes_on && !pool->closing;) {
        close_context_if_asked(own, &worker);
        if (!may_start(own)) {
            pthread_cond_wait(&pool->has_work, &pool->lock);
            continue;
        }
        goes_on = do_first_job(own, &worker);
        pthread_cond_broadcast(&pool->has_news);
        wakeup_signal(pool->on_done);
    }
    own->has_process = false;
    pthread_mutex_unlock(&pool->lock);
    child_free(&worker);
    return NULL;
}

compile_pool *pool_create(const worker_program *worker, size_t jobs, double timeout_s,
                          wakeup *on_done, kerf_error *err) {
    compile_pool *pool = calloc(1, sizeof *pool + jobs * sizeof *pool->slots);
    if (!pool) {
        (void)fail_memory(err);
        return NULL;
    }
    *pool = (compile_pool){.worker = worker,
                           .timeout_s = timeout_s,
                           .on_done = on_done,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .has_work = PTHREAD_COND_INITIALIZER,
                           .has_news = PTHREAD_COND_INITIALIZER,
                           .last = &pool->first};
    pthread_mutex_lock(&pool->lock);
    for (; pool->slot_count < jobs; pool->slot_count++) {
        slot *own = &pool->slots[pool->slot_count];
        own->pool = pool;
        if (!thread_start(&own->thread, serve, own, err))
            break;
    }
    pthread_mutex_unlock(&pool->lock);
    if (pool->slot_count == jobs)
        return pool;
    pool_destroy(pool);
    return NULL;
}

void pool_destroy(compile_pool *pool) {
    if (!pool)
        return;
    pool_cancel(pool, NULL, true);
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->slot_count; i++)
        pthread_join(pool->slots[i].thread, NULL);
    map_free(&pool->jobs);
    arena_free(&pool->memory);
    free(pool);
}

compile_totals pool_take_totals(compile_pool *pool, const device_info *device) {
    pthread_mutex_lock(&pool->lock);
    compile_totals *own = totals_of(pool, device), taken = *own;
    *own = (compile_totals){0};
    pthread_mutex_unlock(&pool->lock);
    return taken;
}

static compile_job *find_job(compile_pool *pool, uint64_t key) {
    compile_job *job = map_get(&pool->jobs, key);
    if (job && !(job->build.done && job->build.failed && job->build.transient))
        return job;
    job = arena_array(&pool->memory, 1, sizeof *job);
    return job && map_put(&pool->jobs, key, job) ? job : NULL;
}

static const build *submit(compile_pool *pool, uint64_t key, const device_info *device, int helper,
                           const program *source) {
    pthread_mutex_lock(&pool->lock);
    compile_job *job = find_job(pool, key);
    if (job)
        job->cancelled = false;
    if (job && !job->build.done && !job->active) {
        job->device = device;
        job->key = key;
        job->helper = helper;
        job->shapes = source ? hash_string(0, source->blocks) : 0;
        if (source)
            program_write(source, &job->program);
        job->active = !job->program.failed;
        if (job->active) {
            enqueue(pool, job);
        } else {
            retire(job);
            job = NULL;
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return job ? &job->build : NULL;
}

const build *pool_submit(compile_pool *pool, const device_info *device, const program *source) {
    return submit(pool, cache_key(device, source), device, NO_HELPER, source);
}

const build *pool_submit_helper(compile_pool *pool, const device_info *device, int helper) {
    return submit(pool, hash_number((uintptr_t)device, (uint64_t)helper), device, helper, NULL);
}

static bool is_for(const compile_job *job, const device_info *device) {
    return job && (!device || job->device == device);
}

void pool_cancel(compile_pool *pool, const device_info *device, bool running_too) {
    pthread_mutex_lock(&pool->lock);
    for (pool->last = &pool->first; *pool->last;) {
        compile_job *job = *pool->last;
        if (is_for(job, device)) {
            *pool->last = job->next;
            retire(job);
        } else {
            pool->last = &job->next;
        }
    }
    for (size_t i = 0; i < pool->slot_count; i++)
        if (running_too && is_for(pool->slots[i].running, device))
            pool->slots[i].running->cancelled = true;
    pthread_mutex_unlock(&pool->lock);
}

void pool_give_up_contexts(compile_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->gives_up_contexts = true;
    pthread_cond_broadcast(&pool->has_work);
    pthread_mutex_unlock(&pool->lock);
}

bool pool_pause(compile_pool *pool, cancel_check cancel) {
    bool holding = false, cancelled = false;
    pthread_mutex_lock(&pool->lock);
    while (!cancelled) {
        holding |= !pool->paused;
        pool->paused = true;
        if (holding && pool->running == 0)
            break;
        condition_wait_briefly(&pool->has_news, &pool->lock);
        cancelled = cancel_is_due(cancel);
    }
    pthread_mutex_unlock(&pool->lock);
    if (holding && cancelled)
        pool_resume(pool);
    return !cancelled;
}

void pool_resume(compile_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->paused = false;
    pthread_cond_broadcast(&pool->has_work);
    pthread_cond_broadcast(&pool->has_news);
    pthread_mutex_unlock(&pool->lock);
}
