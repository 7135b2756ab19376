#include "capture/session.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static session *shared;
static char address[128];

/* A program may clear its environment before it starts a driver. */
__attribute__((constructor)) static void remember_address(void) {
    const char *given = getenv(SESSION_VARIABLE);
    if (given)
        snprintf(address, sizeof address, "%s", given);
}

static void attach(void) {
    remember_address();
    char *path;
    uint64_t wanted[2] = {strtoull(address, &path, 16), PROTOCOL_BYTES}, found[2];
    int file = *path == ':' ? open(path + 1, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
    if (file < 0)
        return;
    if (pread(file, found, sizeof found, 0) == sizeof found &&
        memcmp(found, wanted, sizeof found) == 0) {
        void *mapped = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        shared = mapped == MAP_FAILED ? NULL : mapped;
    }
    close(file);
}

session *session_get(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, attach);
    return shared;
}

static void lock(void) {
    if (pthread_mutex_lock(&shared->lock) == EOWNERDEAD)
        pthread_mutex_consistent(&shared->lock);
}

static void unlock(void) {
    pthread_mutex_unlock(&shared->lock);
}

session *session_join(void) {
    if (!session_get())
        return NULL;
    lock();
    shared->process_count++;
    unlock();
    return shared;
}

void session_report(const char *format, ...) {
    va_list args;
    va_start(args, format);
    lock();
    if (!*shared->problem)
        vsnprintf(shared->problem, sizeof shared->problem, format, args);
    unlock();
    va_end(args);
}

/* A mangled name holds each identifier after its length. kerf makes the exact choice later. */
static bool may_be_named(const char *name, const char *wanted) {
    const char *end = wanted + strcspn(wanted, "<("), *start = end;
    while (start > wanted && start[-1] != ':')
        start--;
    char mangled[NAME_BYTES + 8];
    snprintf(mangled, sizeof mangled, "%d%.*s", (int)(end - start), (int)(end - start), start);
    return strcmp(name, wanted) == 0 || (strncmp(name, "_Z", 2) == 0 && strstr(name, mangled));
}

bool session_wants(const char *name) {
    for (uint32_t i = 0; i < shared->wanted_count; i++)
        if (may_be_named(name, shared->wanted[i]))
            return true;
    return shared->wanted_count == 0;
}

static kernel_activity *find_kernel(backend_id backend, const char *name) {
    kernel_activity *k = shared->kernels;
    for (; k < shared->kernels + shared->kernel_count; k++)
        if (k->backend == backend && strcmp(shared->names + k->name_at, name) == 0)
            return k;
    size_t bytes = strlen(name) + 1;
    if (shared->kernel_count == MAX_KERNELS || bytes > NAMES_BYTES - shared->names_used)
        return NULL;
    memcpy(shared->names + shared->names_used, name, bytes);
    *k = (kernel_activity){
        .backend = backend, .name_at = shared->names_used, .is_wanted = session_wants(name)};
    shared->names_used += (uint32_t)bytes;
    shared->kernel_count++;
    return k;
}

kernel_activity *session_find_kernel(backend_id backend, const char *name) {
    lock();
    kernel_activity *k = find_kernel(backend, name);
    unlock();
    if (!k)
        session_report("it launched more than %d different kernels; later ones were not counted",
                       MAX_KERNELS);
    return k;
}

static shape_activity *find_shape(kernel_activity *k, const thread_shape *shape) {
    for (shape_activity *s = k->shapes; s < k->shapes + k->shape_count; s++)
        if (memcmp(&s->shape, shape, sizeof *shape) == 0)
            return s;
    if (k->shape_count < MAX_SHAPES)
        k->shapes[k->shape_count++].shape = *shape;
    return &k->shapes[k->shape_count - 1];
}

static double count_threads(const thread_shape *shape) {
    return (double)shape->threads[0] * (double)shape->threads[1] * (double)shape->threads[2];
}

/* Which kernels take the time is known only at the end, and a program is run once. So every kernel
 * is taken until that gets costly, and from then on only one that has shown itself to matter. */
static bool is_worth_the_cost(const kernel_activity *k) {
    enum { FREE_TAKES = 48, LOOK_EVERY = 16 };
    static const double FREE_BYTES = 8e9, LEAST_SHARE = 0.05;
    if (shared->wanted_count ||
        (shared->take_count < FREE_TAKES && (double)shared->taken_bytes < FREE_BYTES))
        return true;
    if (k->launches > LOOK_EVERY && k->launches % (LOOK_EVERY * LOOK_EVERY))
        return false;
    double total_ms = 0;
    for (uint32_t i = 0; i < shared->kernel_count; i++)
        total_ms += kernel_total_ms(&shared->kernels[i]);
    return kernel_total_ms(k) > LEAST_SHARE * total_ms;
}

/* The first launch, until one comes that is much larger: many programs warm up on a small one. */
static bool is_to_be_taken(const kernel_activity *k, const thread_shape *shape) {
    enum { MOST_FAILURES = 3, MUCH_LARGER = 4 };
    if (!k->is_wanted || k->is_being_taken || shared->is_closed)
        return false;
    if (shared->wanted_launch)
        return k->launches == shared->wanted_launch;
    return k->failures < MOST_FAILURES && count_threads(shape) >= MUCH_LARGER * k->taken_threads &&
           is_worth_the_cost(k);
}

/* The gaps grow to a prime, so that they do not keep step with a program's loop. */
static uint64_t weigh_sample(shape_activity *s, bool is_taken) {
    enum { GROWTH = 16, WIDEST_GAP = 1021 };
    uint64_t gap = s->launches - s->launches_at_last_sample;
    if (!is_taken && gap < WIDEST_GAP && gap < s->launches / GROWTH)
        return 0;
    s->launches_at_last_sample = s->launches;
    return gap;
}

launch_orders session_count_launch(kernel_activity *k, const thread_shape *shape,
                                   const char *obstacle) {
    lock();
    launch_orders orders = {.kernel = k, .shape = find_shape(k, shape), .number = ++k->launches};
    orders.shape->launches++;
    bool is_due = is_to_be_taken(k, shape);
    if (is_due && obstacle) {
        snprintf(k->problem, sizeof k->problem, "%s", obstacle);
    } else if (is_due) {
        k->is_being_taken = true;
        k->taken_threads = count_threads(shape);
        orders.take = ++shared->take_count;
    }
    orders.sample_weight = weigh_sample(orders.shape, orders.take);
    unlock();
    return orders;
}

void session_uncount_launch(const launch_orders *orders) {
    lock();
    shape_activity *s = orders->shape;
    orders->kernel->launches--;
    s->launches--;
    if (s->launches_at_last_sample > s->launches)
        s->launches_at_last_sample = s->launches;
    unlock();
}

void session_add_time(shape_activity *shape, double ms, uint64_t weight) {
    lock();
    shape->weight += (double)weight;
    shape->weighted_ms += (double)weight * ms;
    unlock();
}

uint32_t session_end_take(const launch_orders *orders, uint64_t bytes, const char *problem) {
    kernel_activity *k = orders->kernel;
    lock();
    uint32_t unneeded = problem ? orders->take : k->take;
    if (problem) {
        k->failures++;
        k->taken_threads = k->take ? k->taken_threads : 0;
    } else {
        k->take = orders->take;
        shared->taken_bytes += bytes;
    }
    snprintf(k->problem, sizeof k->problem, "%s", problem ? problem : "");
    k->is_being_taken = false;
    unlock();
    return unneeded;
}
