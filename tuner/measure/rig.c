/* Sets a problem up, and runs a configuration on it. */
#include "tuner/measure/rig.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t whole_pages(size_t bytes) {
    return (bytes + 4095) / 4096 * 4096;
}

static bool is_compared(const space *s, const buffer *b) {
    return buffer_is_output(b) && (s->reference != REFERENCE_EXPECTED || b->expected);
}

static bool map_store(rig *r, const prepare_request *request, kerf_error *err) {
    const space *s = r->problem.space;
    size_t offsets[MAX_BUFFERS] = {0},
           total = request->given_end ? request->given_end : WATCH_BYTES;
    for (size_t i = 0; i < s->buffer_count; i++) {
        if (!buffer_is_external(&s->buffers[i]))
            continue;
        if (!problem_buffer_bytes(&r->problem, &s->buffers[i], &r->buffers[i].bytes, err))
            return false;
        offsets[i] = is_compared(s, &s->buffers[i]) ? total : 0;
        total += offsets[i] ? whole_pages(r->buffers[i].bytes) : 0;
    }
    void *store = ftruncate(WORKER_STORE, (off_t)total) == 0
                      ? mmap(NULL, total, PROT_READ | PROT_WRITE, MAP_SHARED, WORKER_STORE, 0)
                      : MAP_FAILED;
    if (store == MAP_FAILED)
        return fail(err, KERF_NO_MEMORY, "no room on the host for the expected outputs: %m");
    r->store = store;
    r->store_bytes = total;
    for (size_t i = 0; i < s->buffer_count; i++)
        r->buffers[i].expected_output = offsets[i] ? (char *)store + offsets[i] : NULL;
    return true;
}

static bool make_input(rig *r, size_t index, const prepare_request *request, kerf_error *err) {
    const buffer *b = &r->problem.space->buffers[index];
    rig_buffer *own = &r->buffers[index];
    if (!(own->input = aligned_alloc(4096, whole_pages(own->bytes))))
        return fail(err, KERF_NO_MEMORY, "no room on the host for the buffer %s", b->name);
    madvise(own->input, own->bytes, MADV_HUGEPAGE); /* page faults cost more than the filling */
    if (!request->given_input[index])
        return fill_generate(&r->problem, b, &b->fill, r->tools->decode_image, own->input,
                             own->bytes, err);
    memcpy(own->input, (char *)r->store + request->given_input[index], own->bytes);
    return true;
}

bool rig_set_up(rig *r, const prepare_request *request, kerf_error *err) {
    const space *s = r->problem.space;
    void *queue = r->helpers->queue;
    r->pool = (guarded_pool){.ctx = r->ctx, .queue = queue};
    r->allocator = guarded_pool_allocator(&r->pool);
    if (!map_store(r, request, err))
        return false;
    for (size_t i = 0; i < s->buffer_count; i++) {
        const buffer *b = &s->buffers[i];
        rig_buffer *own = &r->buffers[i];
        uint32_t poison = type_is_float(b->type) ? POISON_FLOAT : POISON_INTEGER;
        if ((buffer_is_external(b) &&
             !guarded_create(r->ctx, queue, own->bytes, poison, &own->live, err)) ||
            (b->role == ROLE_INOUT &&
             !guarded_create(r->ctx, queue, own->bytes, poison, &own->pristine, err)) ||
            (own->expected_output &&
             !guarded_create(r->ctx, queue, own->bytes, poison, &own->expected, err)) ||
            (buffer_is_input(b) && !make_input(r, i, request, err)))
            return false;
        r->live[i] = own->live.data;
    }
    return true;
}

void rig_take_down(rig *r) {
    for (rig_buffer *own = r->buffers; own < r->buffers + MAX_BUFFERS; own++) {
        guarded_destroy(r->ctx, &own->live);
        guarded_destroy(r->ctx, &own->pristine);
        guarded_destroy(r->ctx, &own->expected);
        if (own->pinned.data)
            r->ctx->backend->release_host(r->ctx, own->pinned);
        free(own->input);
    }
    guarded_pool_free(&r->pool);
    if (r->store)
        munmap(r->store, r->store_bytes);
}

static bool upload_one(rig *r, const guarded *to, const void *from, finding *sum, kerf_error *err) {
    return guarded_poison(r->ctx, r->helpers->queue, to, err) &&
           r->ctx->backend->upload(r->helpers->queue, to->data, from, to->bytes, err) &&
           helpers_inspect(r->helpers, to, true, sum, err);
}

bool rig_upload(rig *r, kerf_error *err) {
    worker_announce(PHASE_HOST, INFINITY);
    for (rig_buffer *own = r->buffers; own < r->buffers + r->problem.space->buffer_count; own++) {
        finding input = {0}, expected = {0};
        bool ok = (!own->input || upload_one(r, own->pristine.block ? &own->pristine : &own->live,
                                             own->input, &input, err)) &&
                  (!own->expected.block ||
                   upload_one(r, &own->expected, own->expected_output, &expected, err));
        if (!helpers_collect(r->helpers, err) || !ok)
            return false;
        own->input_checksum = input.checksum;
        own->expected_checksum = expected.checksum;
    }
    return true;
}

bool rig_prepare_host(rig *r, kerf_error *err) {
    for (size_t i = 0; i < r->problem.space->buffer_count; i++) {
        rig_buffer *own = &r->buffers[i];
        bool fresh = own->live.block && !own->pinned.data;
        if (fresh && !r->ctx->backend->allocate_host(r->ctx, own->bytes, &own->pinned, err))
            return false;
        r->pinned[i] = own->pinned.data;
        if (own->input && (fresh || own->pristine.block))
            memcpy(own->pinned.data, own->input, own->bytes);
    }
    return true;
}

bool entrant_load(rig *r, const value_index *config, bool as_reference, entrant *out,
                  kerf_error *err) {
    bool own_launches = as_reference && r->problem.space->reference == REFERENCE_LAUNCHES;
    plan_params params = {r->helpers->compiler, &r->allocator, r->tools->decode_image, r->queues};
    *out = (entrant){.first_run_allowance_s = r->settings.timeouts.compile_s};
    worker_announce(PHASE_COMPILING, r->settings.timeouts.compile_s);
    return (own_launches ? recipe_make_reference : recipe_make)(&r->problem, config, &out->recipe,
                                                                err) &&
           plan_create(r->ctx, &out->recipe, &params, &out->plan, err);
}

void entrant_unload(entrant *e) {
    plan_destroy(e->plan);
    recipe_free(&e->recipe);
    e->plan = NULL;
}

bool rig_time_on_device(rig *r, entrant *e, bool hold, double *ms, kerf_error *err) {
    const backend *gpu = r->ctx->backend;
    void *queue = r->helpers->queue;
    if (!gpu->start_timer(r->ctx, queue, hold, err))
        return false;
    kerf_error later;
    bool ok = plan_run(e->plan, r->live, queue, err);
    return gpu->stop_timer(r->ctx, queue, ms, ok ? err : &later) && ok;
}

bool rig_run_clean(rig *r, entrant *e, kerf_error *err) {
    const space *s = r->problem.space;
    void *queue = r->helpers->queue;
    bool may_compile = s->backend == BACKEND_OPENCL;
    worker_announce(PHASE_RUNNING,
                    r->settings.timeouts.run_s + (may_compile ? e->first_run_allowance_s : 0));
    for (size_t i = 0; i < s->buffer_count; i++) {
        const rig_buffer *own = &r->buffers[i];
        if ((buffer_is_output(&s->buffers[i]) && !guarded_poison(r->ctx, queue, &own->live, err)) ||
            (own->pristine.block && !r->ctx->backend->copy(r->ctx, queue, own->live.data,
                                                           own->pristine.data, own->bytes, err)))
            return false;
    }
    for (size_t i = 0; i < r->pool.count; i++)
        if (r->pool.blocks[i].lent && !guarded_poison(r->ctx, queue, &r->pool.blocks[i], err))
            return false;
    bool ok = rig_time_on_device(r, e, false, &e->first_run_ms, err);
    worker_announce(PHASE_HOST, INFINITY);
    return ok;
}
