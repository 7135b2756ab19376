/* Queues a schedule, and binds each launch's arguments to the memory that it runs on. */
#include "tuner/plan/plan_parts.h"

#include <string.h>

bool plan_check_offsets(const device_info *device, const schedule *s, kerf_error *err) {
    for (const operation *op = s->operations;
         device->view_alignment && op < s->operations + s->count; op++)
        for (const binding *b = op->bindings; b < op->bindings + op->binding_count; b++)
            if (b->offset % device->view_alignment)
                return fail(
                    err, KERF_LAUNCH_FAILED,
                    "%s: an offset of %zu bytes, but OpenCL on %s needs a multiple of %llu; pass the offset as a number",
                    op->kernel, b->offset, device->model.name,
                    (unsigned long long)device->view_alignment);
    return true;
}

bool plan_make_resources(plan *p, stream *on, size_t index, kerf_error *err) {
    const backend *gpu = p->ctx->backend;
    const schedule *s = &p->recipe->schedules[index];
    if (!on->resources && !(on->resources = arena_array(&p->memory, p->recipe->schedule_count,
                                                        sizeof *on->resources)))
        return fail_memory(err);
    if (!on->resources[index] &&
        !(on->resources[index] = arena_array(&p->memory, s->resource_count, sizeof(device_image))))
        return fail_memory(err);
    for (size_t i = 0; i < s->resource_count; i++) {
        const resource *wanted = &s->resources[i];
        device_image *made = &on->resources[index][i];
        if (made->storage || made->argument)
            continue;
        if (wanted->kind == ARG_SAMPLER
                ? !gpu->create_sampler(p->ctx, wanted->format.sampling, &made->argument, err)
                : !gpu->create_image(p->ctx, &wanted->format, made, err))
            return false;
    }
    return plan_check_offsets(&p->ctx->device, s, err);
}

void plan_release_resources(plan *p, const stream *of) {
    for (size_t index = 0; of->resources && index < p->recipe->schedule_count; index++) {
        const schedule *s = &p->recipe->schedules[index];
        for (size_t i = 0; of->resources[index] && i < s->resource_count; i++) {
            device_image made = of->resources[index][i];
            if (made.storage)
                p->ctx->backend->release_image(&s->resources[i].format, made);
            else if (made.argument)
                p->ctx->backend->release_sampler(made.argument);
        }
    }
}

typedef struct run {
    gpu_context *ctx;
    const schedule *schedule;
    void *const *stores;
    const device_image *resources;
    void *queue;
    kerf_error *err;
} run;

static bool copy_image(const run *r, const binding *b, bool to_image) {
    return r->ctx->backend->copy_image(
        r->ctx, r->queue, &r->schedule->resources[b->resource].format, r->resources[b->resource],
        r->stores[b->store], to_image, r->err);
}

static bool bind(const run *r, const binding *b) {
    const backend *gpu = r->ctx->backend;
    void *handle = r->stores[b->store];
    if (b->kind == ARG_TENSOR_MAP)
        return gpu->encode_tensor_map(b->tensor, handle, b->at, r->err);
    if (b->offset && !gpu->view(handle, b->offset, r->schedule->store_bytes[b->store] - b->offset,
                                &handle, r->err))
        return false;
    if (b->kind != ARG_BUFFER)
        handle = r->resources[b->resource].argument;
    memcpy(b->at, &handle, sizeof handle);
    bool is_image = b->kind == ARG_TEXTURE || b->kind == ARG_SURFACE;
    return !is_image || b->is_up_to_date || copy_image(r, b, true);
}

/* The driver keeps a view for as long as a launch that is queued needs it. */
static void release_view(const backend *gpu, const binding *b) {
    void *view;
    if (!b->offset || !gpu->release_view)
        return;
    memcpy(&view, b->at, sizeof view);
    gpu->release_view(view);
}

static bool enqueue_launch(const run *r, const operation *op, void *function) {
    const backend *gpu = r->ctx->backend;
    size_t bound = 0;
    while (bound < op->binding_count && bind(r, &op->bindings[bound]))
        bound++;
    bool ok =
        bound == op->binding_count && gpu->launch(r->ctx, r->queue, function, &op->launch, r->err);
    for (const binding *b = op->bindings; b < op->bindings + bound; b++) {
        release_view(gpu, b);
        ok = ok && (b->kind != ARG_SURFACE || copy_image(r, b, false));
    }
    return ok || fail_at(r->err, "%s", op->kernel);
}

/* As two fills, which need no host memory and which a graph can capture. */
static bool write_address(const run *r, void *memory, size_t at, uint64_t address) {
    const backend *gpu = r->ctx->backend;
    return gpu->fill(r->ctx, r->queue, (char *)memory + at, (uint32_t)address, 4, 4, r->err) &&
           gpu->fill(r->ctx, r->queue, (char *)memory + at + 4, (uint32_t)(address >> 32), 4, 4,
                     r->err);
}

static bool write_pointer(const plan *p, const run *r, size_t table, const table_pointer *pointer) {
    uint64_t address = (uintptr_t)r->stores[pointer->buffer] + pointer->offset_bytes;
    if (pointer->at + 8 > r->schedule->store_bytes[table])
        return fail_input(r->err, "buffers: %s: pointers: %zu is past its end",
                          p->recipe->problem.space->buffers[table].name, pointer->at);
    bool ok = write_address(r, r->stores[table], pointer->at, address);
    for (size_t i = 0; ok && i < p->recipe->program_count; i++)
        ok = !p->programs[i].symbols[table] ||
             write_address(r, p->programs[i].symbols[table], pointer->at, address);
    return ok;
}

/* Only those whose buffers have moved, so that repeated runs pay nothing. */
static bool update_pointers(plan *p, const run *r) {
    const space *s = p->recipe->problem.space;
    for (size_t i = 0; i < s->buffer_count; i++)
        for (size_t j = 0; j < s->buffers[i].pointer_count; j++) {
            const table_pointer *own = &s->buffers[i].pointers[j];
            if (p->pointed_at[own->buffer] != r->stores[own->buffer] &&
                !write_pointer(p, r, i, own))
                return false;
        }
    memcpy(p->pointed_at, r->stores, s->buffer_count * sizeof *p->pointed_at);
    return true;
}

bool plan_enqueue(plan *p, size_t index, const stream *on, void *queue, kerf_error *err) {
    const backend *gpu = p->ctx->backend;
    const schedule *s = &p->recipe->schedules[index];
    const run r = {p->ctx, s, on->stores, on->resources[index], queue, err};
    bool ok = update_pointers(p, &r);
    for (const operation *op = s->operations; ok && op < s->operations + s->count; op++) {
        if (op->kind == STEP_FILL)
            ok = gpu->fill(p->ctx, queue, on->stores[op->store], op->pattern, op->pattern_bytes,
                           op->bytes, err);
        else if (op->kind == STEP_COPY)
            ok = gpu->copy(p->ctx, queue, on->stores[op->store], on->stores[op->from], op->bytes,
                           err);
        else
            ok = enqueue_launch(&r, op, p->programs[op->program].kernels[op->entry].handle);
    }
    return ok;
}
