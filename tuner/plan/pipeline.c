/* Host memory to host memory. Bands take turns on the streams, so that one's upload, another's
 * kernels and a third's download overlap. Without a pipeline there is one band. */
#include "tuner/plan/plan_parts.h"

#include <string.h>

static const space *space_of(const plan *p) {
    return p->recipe->problem.space;
}

static size_t whole_bytes(const plan *p, size_t index) {
    return p->recipe->schedules[0].store_bytes[index];
}

/* Whether a store holds the same for every band, so that the streams share one. */
static bool is_shared(const plan *p, size_t store) {
    const space *s = space_of(p);
    if (store >= s->buffer_count)
        return false;
    const buffer *b = &s->buffers[store];
    return b->role == ROLE_TABLE || (b->role == ROLE_IN && s->pipelined && !b->banded);
}

static size_t largest_for_a_band(const recipe *r, size_t store) {
    size_t most = 0;
    for (size_t i = 0; i < r->band_count; i++) {
        const schedule *s = &r->schedules[r->bands[i].schedule];
        if (store < s->store_count && s->store_bytes[store] > most)
            most = s->store_bytes[store];
    }
    return most;
}

static bool prepare_stream(plan *p, stream *own, kerf_error *err) {
    const space *s = space_of(p);
    void **queue = p->params.queues ? &p->params.queues[own - p->streams] : &own->queue;
    if (!*queue && !p->ctx->backend->create_queue(p->ctx, queue, err))
        return false;
    own->queue = *queue;
    for (size_t i = 0; i < MAX_STORES; i++) {
        size_t bytes = largest_for_a_band(p->recipe, i);
        if (i < s->buffer_count && s->buffers[i].role == ROLE_TABLE)
            own->stores[i] = p->whole.stores[i];
        else if (is_shared(p, i) && own != p->streams)
            own->stores[i] = p->streams[0].stores[i];
        else if ((bytes || i < s->buffer_count) && !plan_take(p, bytes, &own->stores[i], err))
            return false;
    }
    const recipe *r = p->recipe;
    for (size_t i = (size_t)(own - p->streams); i < r->band_count; i += r->stream_count)
        if (!plan_make_resources(p, own, r->bands[i].schedule, err))
            return false;
    return true;
}

static bool prepare_streams(plan *p, kerf_error *err) {
    if (!p->streams &&
        !(p->streams = arena_array(&p->memory, p->recipe->stream_count, sizeof(stream))))
        return fail_memory(err);
    for (size_t i = 0; i < p->recipe->stream_count; i++)
        if (!prepare_stream(p, &p->streams[i], err))
            return false;
    return p->streams_are_ready = true;
}

static bool overlap(const plan *p, void *const *buffers, size_t one, size_t other) {
    uintptr_t a = (uintptr_t)buffers[one], b = (uintptr_t)buffers[other];
    return a < b + whole_bytes(p, other) && b < a + whole_bytes(p, one);
}

static bool is_overwritten(const plan *p, void *const *buffers, size_t input) {
    const space *s = space_of(p);
    for (size_t i = 0; i < s->buffer_count; i++)
        if (buffer_is_output(&s->buffers[i]) && overlap(p, buffers, i, input))
            return true;
    return false;
}

/* Sets where each input is uploaded from. Shared ones go up now, before any band starts. */
static bool prepare_inputs(plan *p, void *const *buffers, const char **inputs, kerf_error *err) {
    const backend *gpu = p->ctx->backend;
    const space *s = space_of(p);
    const recipe *r = p->recipe;
    bool has_halo = r->bands[0].count > r->bands[0].own_count;
    for (size_t i = 0; i < s->buffer_count; i++) {
        /* An output's padding goes up too, so that it comes back as it was. */
        const buffer *b = &s->buffers[i];
        inputs[i] = buffer_is_input(b) || (buffer_is_output(b) && b->pitch) ? buffers[i] : NULL;
        if (inputs[i] && is_shared(p, i) && r->band_count > 1) {
            if (!gpu->upload(p->streams[0].queue, p->streams[0].stores[i], inputs[i],
                             whole_bytes(p, i), err) ||
                !gpu->finish(p->streams[0].queue, err))
                return false;
            inputs[i] = NULL;
        }
        /* In place, one band's result would land on rows that another has yet to upload. */
        bool in_place_is_safe = s->buffers[i].role == ROLE_INOUT && !has_halo;
        if (inputs[i] && r->band_count > 1 && !in_place_is_safe && is_overwritten(p, buffers, i)) {
            if (!p->staging[i].data &&
                !gpu->allocate_host(p->ctx, whole_bytes(p, i), &p->staging[i], err))
                return false;
            inputs[i] = memcpy(p->staging[i].data, inputs[i], whole_bytes(p, i));
        }
    }
    return true;
}

static bool overlaps_another(const plan *p, void *const *buffers, size_t index) {
    const space *s = space_of(p);
    for (size_t i = 0; i < s->buffer_count; i++)
        if (i != index && buffer_is_external(&s->buffers[i]) && overlap(p, buffers, i, index))
            return true;
    return false;
}

/* A device that shares the host's memory can work in the caller's buffers, with no copy. */
static void borrow_buffers(plan *p, void *const *buffers, void **borrowed) {
    const backend *gpu = p->ctx->backend;
    const space *s = space_of(p);
    for (size_t i = 0; gpu->borrow_host && p->recipe->band_count == 1 && i < s->buffer_count; i++)
        if (buffer_is_external(&s->buffers[i]) && !overlaps_another(p, buffers, i))
            gpu->borrow_host(p->ctx, buffers[i], whole_bytes(p, i), &borrowed[i]);
}

static bool enqueue_band(plan *p, const band *b, const stream *own, const char *const *inputs,
                         void *const *outputs, void *const *borrowed, kerf_error *err) {
    const backend *gpu = p->ctx->backend;
    const space *s = space_of(p);
    stream on = *own;
    for (size_t i = 0; i < s->buffer_count; i++) {
        size_t row = whole_bytes(p, i) / p->recipe->rows;
        if (borrowed[i])
            on.stores[i] = borrowed[i];
        else if (inputs[i] && !gpu->upload(on.queue, on.stores[i], inputs[i] + b->first * row,
                                           b->count * row, err))
            return false;
    }
    if (!plan_enqueue(p, b->schedule, &on, on.queue, err))
        return false;
    for (size_t i = 0; i < s->buffer_count; i++) {
        size_t row = whole_bytes(p, i) / p->recipe->rows;
        if (!buffer_is_output(&s->buffers[i]))
            continue;
        if (borrowed[i]
                ? !gpu->publish(on.queue, borrowed[i], whole_bytes(p, i), err)
                : !gpu->download(on.queue, (char *)outputs[i] + b->own_first * row, on.stores[i],
                                 (b->own_first - b->first) * row, b->own_count * row, err))
            return false;
    }
    if (gpu->submit)
        gpu->submit(on.queue);
    return true;
}

bool plan_run_host(plan *p, void *const *buffers, kerf_error *err) {
    const recipe *r = p->recipe;
    const char *inputs[MAX_BUFFERS] = {0};
    if ((!p->streams_are_ready && !prepare_streams(p, err)) ||
        !prepare_inputs(p, buffers, inputs, err))
        return false;
    void *borrowed[MAX_BUFFERS] = {0};
    borrow_buffers(p, buffers, borrowed);
    bool ok = true;
    for (size_t i = 0; ok && i < r->band_count; i++)
        ok = enqueue_band(p, &r->bands[i], &p->streams[i % r->stream_count], inputs, buffers,
                          borrowed, err);
    kerf_error later; /* after a failure too, nothing may still be using the caller's memory */
    for (size_t i = 0; i < r->stream_count; i++)
        ok = p->ctx->backend->finish(p->streams[i].queue, ok ? err : &later) && ok;
    for (size_t i = 0; i < MAX_BUFFERS; i++)
        if (borrowed[i])
            p->ctx->backend->release(borrowed[i]);
    return ok;
}
