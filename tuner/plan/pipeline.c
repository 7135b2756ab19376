/* Host memory to host memory. Bands take turns on the streams, so that one's upload, another's
 * kernels and a third's download overlap. Without a pipeline there is one band. */
#include "tuner/plan/plan_parts.h"

#include <string.h>

static const space *space_of(const plan *p) {
    return p->recipe->problem.space;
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

static bool overlaps(const plan *p, void *const *buffers, size_t one, size_t other) {
    return layouts_overlap(buffers[one], &p->layouts[one], buffers[other], &p->layouts[other]);
}

static bool is_overwritten(const plan *p, void *const *buffers, size_t input) {
    const space *s = space_of(p);
    for (size_t i = 0; i < s->buffer_count; i++)
        if (buffer_is_output(&s->buffers[i]) && overlaps(p, buffers, i, input))
            return true;
    return false;
}

/* Part of a buffer, counted along the pipeline's split. */
typedef struct transfer {
    size_t index;
    void *host; /* where the whole buffer starts */
    size_t on_host, on_device, count;
    bool to_device;
} transfer;

static bool move(const plan *p, const stream *on, transfer what, kerf_error *err) {
    const backend *gpu = p->ctx->backend;
    const buffer_layout *layout = &p->layouts[what.index];
    size_t whole = p->recipe->rows, element = type_bytes(layout->type);
    size_t stride = layout->bytes / whole;
    size_t bytes = what.count == whole ? layout->bytes : what.count * stride;
    size_t pitch = layout->pitch * element, offset = what.on_device * stride;
    void *host = (char *)what.host + what.on_host * stride, *device = on->stores[what.index];
    if (layout->pitch > layout->row_length) {
        padded_rows rows = {
            host, device, offset / pitch, bytes / pitch, layout->row_length * element, pitch};
        return gpu->move_rows(on->queue, &rows, what.to_device, err);
    }
    return what.to_device ? gpu->upload(on->queue, device, host, bytes, err)
                          : gpu->download(on->queue, host, device, offset, bytes, err);
}

/* Sets where each input is uploaded from. Shared ones go up now, before any band starts. */
static bool prepare_inputs(plan *p, void *const *buffers, void **inputs, kerf_error *err) {
    const backend *gpu = p->ctx->backend;
    const space *s = space_of(p);
    const recipe *r = p->recipe;
    bool has_halo = r->bands[0].count > r->bands[0].own_count;
    for (size_t i = 0; i < s->buffer_count; i++) {
        inputs[i] = buffer_is_input(&s->buffers[i]) ? buffers[i] : NULL;
        if (!inputs[i] || r->band_count == 1)
            continue;
        if (is_shared(p, i)) {
            if (!move(p, p->streams, (transfer){i, inputs[i], 0, 0, r->rows, true}, err) ||
                !gpu->finish(p->streams[0].queue, err))
                return false;
            inputs[i] = NULL;
        }
        /* In place, one band's result would land on rows that another has yet to upload. */
        bool in_place_is_safe = s->buffers[i].role == ROLE_INOUT && !has_halo;
        if (inputs[i] && !in_place_is_safe && is_overwritten(p, buffers, i)) {
            if (!p->staging[i].data &&
                !gpu->allocate_host(p->ctx, p->layouts[i].bytes, &p->staging[i], err))
                return false;
            inputs[i] = memcpy(p->staging[i].data, inputs[i], layout_reach(&p->layouts[i]));
        }
    }
    return true;
}

static bool may_be_borrowed(const plan *p, void *const *buffers, size_t index) {
    const space *s = space_of(p);
    bool may = buffer_is_external(&s->buffers[index]) &&
               p->layouts[index].pitch == p->layouts[index].row_length;
    for (size_t i = 0; may && i < s->buffer_count; i++)
        may = i == index || !buffer_is_external(&s->buffers[i]) || !overlaps(p, buffers, i, index);
    return may;
}

/* A device that shares the host's memory can work in the caller's buffers, with no copy. */
static void borrow_buffers(plan *p, void *const *buffers, void **borrowed) {
    const backend *gpu = p->ctx->backend;
    const space *s = space_of(p);
    for (size_t i = 0; gpu->borrow_host && p->recipe->band_count == 1 && i < s->buffer_count; i++)
        if (may_be_borrowed(p, buffers, i))
            gpu->borrow_host(p->ctx, buffers[i], p->layouts[i].bytes, &borrowed[i]);
}

static bool enqueue_band(plan *p, const band *b, const stream *own, void *const *inputs,
                         void *const *outputs, void *const *borrowed, kerf_error *err) {
    const backend *gpu = p->ctx->backend;
    const space *s = space_of(p);
    stream on = *own;
    bool ok = true;
    for (size_t i = 0; ok && i < s->buffer_count; i++)
        if (borrowed[i])
            on.stores[i] = borrowed[i];
        else if (inputs[i])
            ok = move(p, &on, (transfer){i, inputs[i], b->first, 0, b->count, true}, err);
    ok = ok && plan_enqueue(p, b->schedule, &on, on.queue, err);
    for (size_t i = 0; ok && i < s->buffer_count; i++) {
        transfer back = {i, outputs[i], b->own_first, b->own_first - b->first, b->own_count, false};
        if (buffer_is_output(&s->buffers[i]))
            ok = borrowed[i] ? gpu->publish(on.queue, borrowed[i], p->layouts[i].bytes, err)
                             : move(p, &on, back, err);
    }
    if (gpu->submit)
        gpu->submit(on.queue);
    return ok;
}

bool plan_run_host(plan *p, void *const *buffers, kerf_error *err) {
    const recipe *r = p->recipe;
    void *inputs[MAX_BUFFERS] = {0};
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
