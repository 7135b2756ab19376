/* Sets a problem up, and runs a configuration on it. */
#include "tuner/measure/testbed.h"

#include "base/must.h"
#include "tuner/compile/compile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool testbed_open(testbed *t, gpu_context *ctx, const worker_tools *tools,
                  const open_request *settings, kerf_error *err) {
    *t = (testbed){.ctx = ctx, .tools = tools, .settings = *settings};
    t->helpers = must(malloc(sizeof *t->helpers));
    *t->helpers = (helpers){.ctx = ctx, .compiler = t->compiler};
    return compiler_identify(&ctx->device, t->compiler, err) &&
           ctx->backend->create_queue(ctx, &t->helpers->queue, err);
}

static size_t whole_pages(size_t bytes) {
    return (bytes + 4095) / 4096 * 4096;
}

static bool is_compared(const space *s, const buffer *b) {
    return buffer_is_output(b) && (s->reference != REFERENCE_EXPECTED || b->expected);
}

static bool map_store(testbed *t, const prepare_request *request, kerf_error *err) {
    const space *s = t->problem.space;
    size_t offsets[MAX_BUFFERS] = {0},
           total = request->given_end ? request->given_end : WATCH_BYTES;
    for (size_t i = 0; i < s->buffer_count; i++) {
        if (!buffer_is_external(&s->buffers[i]))
            continue;
        if (!problem_buffer_bytes(&t->problem, &s->buffers[i], &t->buffers[i].bytes, err))
            return false;
        offsets[i] = is_compared(s, &s->buffers[i]) ? total : 0;
        total += offsets[i] ? whole_pages(t->buffers[i].bytes) : 0;
    }
    void *store = ftruncate(WORKER_STORE, (off_t)total) == 0
                      ? mmap(NULL, total, PROT_READ | PROT_WRITE, MAP_SHARED, WORKER_STORE, 0)
                      : MAP_FAILED;
    if (store == MAP_FAILED)
        return fail(err, KERF_NO_MEMORY, "no room on the host for the expected outputs: %m");
    t->store = store;
    t->store_bytes = total;
    for (size_t i = 0; i < s->buffer_count; i++)
        t->buffers[i].expected_output = offsets[i] ? (char *)store + offsets[i] : NULL;
    return true;
}

static bool make_input(testbed *t, size_t index, const prepare_request *request, kerf_error *err) {
    const buffer *b = &t->problem.space->buffers[index];
    testbed_buffer *own = &t->buffers[index];
    if (!(own->input = aligned_alloc(4096, whole_pages(own->bytes))))
        return fail(err, KERF_NO_MEMORY, "no room on the host for the buffer %s", b->name);
    madvise(own->input, own->bytes, MADV_HUGEPAGE); /* page faults cost more than the filling */
    if (!request->given_input[index])
        return fill_generate(&t->problem, b, &b->fill, t->tools->decode_image, own->input,
                             own->bytes, err);
    memcpy(own->input, (char *)t->store + request->given_input[index], own->bytes);
    return true;
}

bool testbed_set_up(testbed *t, const prepare_request *request, kerf_error *err) {
    const space *s = t->problem.space;
    void *queue = t->helpers->queue;
    t->pool = (guarded_pool){.ctx = t->ctx, .queue = queue};
    t->allocator = guarded_pool_allocator(&t->pool);
    if (!map_store(t, request, err))
        return false;
    for (size_t i = 0; i < s->buffer_count; i++) {
        const buffer *b = &s->buffers[i];
        testbed_buffer *own = &t->buffers[i];
        uint32_t poison = type_is_float(b->type) ? POISON_FLOAT : POISON_INTEGER;
        if ((buffer_is_external(b) &&
             !guarded_create(t->ctx, queue, own->bytes, poison, &own->live, err)) ||
            (b->role == ROLE_INOUT &&
             !guarded_create(t->ctx, queue, own->bytes, poison, &own->pristine, err)) ||
            (own->expected_output &&
             !guarded_create(t->ctx, queue, own->bytes, poison, &own->expected, err)) ||
            (buffer_is_input(b) && !make_input(t, i, request, err)))
            return false;
        t->live[i] = own->live.data;
    }
    return true;
}

void testbed_take_down(testbed *t) {
    for (testbed_buffer *own = t->buffers; own < t->buffers + MAX_BUFFERS; own++) {
        guarded_destroy(t->ctx, &own->live);
        guarded_destroy(t->ctx, &own->pristine);
        guarded_destroy(t->ctx, &own->expected);
        if (own->pinned.data)
            t->ctx->backend->release_host(t->ctx, own->pinned);
        free(own->input);
    }
    guarded_pool_free(&t->pool);
    if (t->store)
        munmap(t->store, t->store_bytes);
    t->store = NULL;
    memset(t->buffers, 0, sizeof t->buffers);
}

static bool upload_one(testbed *t, const guarded *to, const void *from, finding *sum,
                       kerf_error *err) {
    return guarded_poison(t->ctx, t->helpers->queue, to, err) &&
           t->ctx->backend->upload(t->helpers->queue, to->data, from, to->bytes, err) &&
           helpers_inspect(t->helpers, to, true, sum, err);
}

bool testbed_upload(testbed *t, kerf_error *err) {
    worker_announce(PHASE_HOST, INFINITY);
    for (testbed_buffer *own = t->buffers; own < t->buffers + t->problem.space->buffer_count;
         own++) {
        finding input = {0}, expected = {0};
        bool ok = (!own->input || upload_one(t, own->pristine.block ? &own->pristine : &own->live,
                                             own->input, &input, err)) &&
                  (!own->expected.block ||
                   upload_one(t, &own->expected, own->expected_output, &expected, err));
        if (!helpers_collect(t->helpers, err) || !ok)
            return false;
        own->input_checksum = input.checksum;
        own->expected_checksum = expected.checksum;
    }
    return true;
}

bool testbed_prepare_host(testbed *t, kerf_error *err) {
    for (size_t i = 0; i < t->problem.space->buffer_count; i++) {
        testbed_buffer *own = &t->buffers[i];
        bool fresh = own->live.block && !own->pinned.data;
        if (fresh && !t->ctx->backend->allocate_host(t->ctx, own->bytes, &own->pinned, err))
            return false;
        t->pinned[i] = own->pinned.data;
        if (own->input && (fresh || own->pristine.block))
            memcpy(own->pinned.data, own->input, own->bytes);
    }
    return true;
}

bool config_load(testbed *t, const value_index *config, bool as_reference, loaded_config *out,
                 kerf_error *err) {
    bool own_launches = as_reference && t->problem.space->reference == REFERENCE_LAUNCHES;
    plan_params params = {t->helpers->compiler, &t->allocator, t->tools->decode_image, t->queues};
    *out = (loaded_config){.first_run_allowance_s = t->settings.timeouts.compile_s};
    worker_announce(PHASE_COMPILING, t->settings.timeouts.compile_s);
    return (own_launches ? recipe_make_reference : recipe_make)(&t->problem, config, &out->recipe,
                                                                err) &&
           plan_create(t->ctx, &out->recipe, &params, &out->plan, err);
}

void config_unload(loaded_config *c) {
    plan_destroy(c->plan);
    recipe_free(&c->recipe);
    c->plan = NULL;
}

bool testbed_time_on_device(testbed *t, loaded_config *c, bool hold, double *ms, kerf_error *err) {
    const backend *gpu = t->ctx->backend;
    void *queue = t->helpers->queue;
    if (!gpu->start_timer(t->ctx, queue, hold, err))
        return false;
    kerf_error later;
    bool ok = plan_run(c->plan, t->live, queue, err);
    return gpu->stop_timer(t->ctx, queue, ms, ok ? err : &later) && ok;
}

bool testbed_run_clean(testbed *t, loaded_config *c, kerf_error *err) {
    const space *s = t->problem.space;
    void *queue = t->helpers->queue;
    bool may_compile = s->backend == BACKEND_OPENCL;
    worker_announce(PHASE_RUNNING,
                    t->settings.timeouts.run_s + (may_compile ? c->first_run_allowance_s : 0));
    for (size_t i = 0; i < s->buffer_count; i++) {
        const testbed_buffer *own = &t->buffers[i];
        if ((buffer_is_output(&s->buffers[i]) && !guarded_poison(t->ctx, queue, &own->live, err)) ||
            (own->pristine.block && !t->ctx->backend->copy(t->ctx, queue, own->live.data,
                                                           own->pristine.data, own->bytes, err)))
            return false;
    }
    for (size_t i = 0; i < t->pool.count; i++)
        if (t->pool.blocks[i].lent && !guarded_poison(t->ctx, queue, &t->pool.blocks[i], err))
            return false;
    bool ok = testbed_time_on_device(t, c, false, &c->first_run_ms, err);
    worker_announce(PHASE_HOST, INFINITY);
    return ok;
}
