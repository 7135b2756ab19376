/* Sets a problem up: its memory on the host and the device, and its inputs. */
#include "tuner/measure/testbed.h"

#include "base/clock.h"
#include "base/must.h"
#include "tuner/compile/compile.h"
#include "tuner/measure/inputs.h"
#include "tuner/measure/sorting.h"
#include "tuner/measure/tolerance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool testbed_open(testbed *t, gpu_context *ctx, const worker_tools *tools,
                  const open_request *settings, kerf_error *err) {
    *t = (testbed){.ctx = ctx, .tools = tools, .settings = *settings};
    t->helpers = must(malloc(sizeof *t->helpers));
    *t->helpers = (helpers){.ctx = ctx};
    helpers *h = t->helpers;
    if (!compiler_identify(&ctx->device, h->compiler, err) ||
        !ctx->backend->create_queue(ctx, &h->queue, err))
        return false;
    return settings->under_checker || stopwatch_open(&h->stopwatch, ctx, h->queue, err);
}

static size_t whole_pages(size_t bytes) {
    return (bytes + 4095) / 4096 * 4096;
}

static bool is_compared(const testbed *t, size_t index) {
    const space *s = t->problem.space;
    if (t->settings.under_checker || !buffer_is_output(&s->buffers[index]))
        return false;
    if (is_answer_given(t))
        return t->request.given_expected[index] != 0;
    return s->reference != REFERENCE_EXPECTED || s->buffers[index].expected;
}

bool testbed_lay_out(testbed *t, size_t index, kerf_error *err) {
    testbed_buffer *own = &t->buffers[index];
    if (!problem_buffer_layout(&t->problem, &t->problem.space->buffers[index], &own->layout, err))
        return false;
    own->type = type_component(own->layout.type);
    own->bytes = own->layout.bytes;
    return true;
}

static bool map_store(testbed *t, kerf_error *err) {
    const space *s = t->problem.space;
    const prepare_request *request = &t->request;
    size_t offsets[MAX_BUFFERS] = {0},
           total = request->given_end ? request->given_end : WATCH_BYTES;
    for (size_t i = 0; i < s->buffer_count; i++) {
        if (!buffer_is_external(&s->buffers[i]))
            continue;
        if (!testbed_lay_out(t, i, err))
            return false;
        if (!is_compared(t, i))
            continue;
        bool is_given = request->given_expected[i] && !request->against_default;
        offsets[i] = is_given ? request->given_expected[i] : total;
        total += is_given ? 0 : whole_pages(t->buffers[i].bytes);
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

static bool fill_input(testbed *t, size_t index, kerf_error *err) {
    const buffer *b = &t->problem.space->buffers[index];
    testbed_buffer *own = &t->buffers[index];
    if (!own->input) {
        if (!(own->input = aligned_alloc(4096, whole_pages(own->bytes))))
            return fail(err, KERF_NO_MEMORY, "no room on the host for the buffer %s", b->name);
        madvise(own->input, own->bytes, MADV_HUGEPAGE); /* page faults cost more than the filling */
    }
    if (t->request.given_input[index]) {
        memcpy(own->input, (char *)t->store + t->request.given_input[index], own->bytes);
        return true;
    }
    fill seeded = b->fill;
    seeded.seed = t->request.seed;
    if (!fill_generate(&t->problem, b, &seeded, t->tools->decode_image, own->input, own->bytes,
                       err))
        return false;
    if (input_takes_signs(&t->problem, b))
        input_add_signs(own->type, t->inputs, t->request.seed, b->name, own->input, own->bytes);
    return true;
}

bool testbed_fill_inputs(testbed *t, input_kind kind, kerf_error *err) {
    const space *s = t->problem.space;
    double start = clock_now();
    t->inputs = kind;
    tolerance_forget_slack(t);
    for (size_t i = 0; i < s->buffer_count; i++)
        if (buffer_is_input(&s->buffers[i]) && !fill_input(t, i, err))
            return false;
    t->fill_s = clock_now() - start;
    return true;
}

bool testbed_allocate(testbed *t, size_t index, kerf_error *err) {
    const buffer *b = &t->problem.space->buffers[index];
    testbed_buffer *own = &t->buffers[index];
    void *queue = t->helpers->queue;
    uint32_t poison = usual_poison(own->type);
    if (!guarded_create(t->ctx, queue, own->bytes, poison, &own->live, err))
        return false;
    t->live[index] = own->live.data;
    return (b->role != ROLE_INOUT ||
            guarded_create(t->ctx, queue, own->bytes, poison, &own->pristine, err)) &&
           (!own->expected_output ||
            guarded_create(t->ctx, queue, own->bytes, poison, &own->expected, err));
}

bool testbed_set_up(testbed *t, const prepare_request *request, kerf_error *err) {
    const space *s = t->problem.space;
    t->request = *request;
    problem_bind(&t->problem, request->reference_config); /* which may name types */
    t->pool = (guarded_pool){.ctx = t->ctx, .queue = t->helpers->queue};
    if (!map_store(t, err))
        return false;
    for (size_t i = 0; i < s->buffer_count && !t->settings.under_checker; i++)
        if (buffer_is_external(&s->buffers[i]) && !testbed_allocate(t, i, err))
            return false;
    return testbed_fill_inputs(
        t, request->notes.stored ? request->notes.inputs : inputs_hardest(&t->problem, request),
        err);
}

void testbed_take_down(testbed *t) {
    testbed_discard_retyped(t);
    tolerance_forget_slack(t);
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

static bool upload_one(testbed *t, const guarded *to, const void *from, uint32_t *checksum,
                       kerf_error *err) {
    finding seen = {0};
    bool ok = guarded_poison(t->ctx, t->helpers->queue, to, err) &&
              t->ctx->backend->upload(t->helpers->queue, to->data, from, to->bytes, err) &&
              helpers_inspect(t->helpers, to, true, &seen, err);
    ok = helpers_collect(t->helpers, err) && ok;
    *checksum = seen.checksum;
    return ok;
}

bool testbed_upload_inputs(testbed *t, kerf_error *err) {
    worker_announce(PHASE_HOST, INFINITY);
    for (testbed_buffer *own = t->buffers; own < t->buffers + MAX_BUFFERS; own++)
        if (own->input && !upload_one(t, input_home(own), own->input, &own->input_checksum, err))
            return false;
    return true;
}

bool testbed_sort(const testbed *t, size_t index, void *contents, kerf_error *err) {
    const buffer *b = &t->problem.space->buffers[index];
    const testbed_buffer *own = &t->buffers[index];
    return !b->tolerance.any_order ||
           elements_sort(&own->layout, usual_poison(own->type), contents) ||
           fail(err, KERF_NO_MEMORY, "no room on the host to sort %s", b->name);
}

bool testbed_upload_expected(testbed *t, kerf_error *err) {
    for (size_t i = 0; i < MAX_BUFFERS; i++) {
        testbed_buffer *own = &t->buffers[i];
        if (own->expected.block &&
            (!testbed_sort(t, i, own->expected_output, err) ||
             !upload_one(t, &own->expected, own->expected_output, &own->expected_checksum, err)))
            return false;
    }
    return true;
}

bool testbed_change_input_guards(testbed *t, bool large, kerf_error *err) {
    const space *s = t->problem.space;
    for (size_t i = 0; i < s->buffer_count; i++)
        if (s->buffers[i].role == ROLE_IN)
            t->buffers[i].live.poison = large ? POISON_LARGE : usual_poison(t->buffers[i].type);
    return testbed_upload_inputs(t, err);
}

static bool was_damaged(const finding *seen, uint32_t checksum) {
    return seen->checksum != checksum || seen->wrote_before || seen->wrote_after;
}

bool testbed_repair(testbed *t, bool *repaired, kerf_error *err) {
    *repaired = false;
    for (size_t i = 0; i < t->problem.space->buffer_count; i++) {
        testbed_buffer *own = &t->buffers[i];
        finding input = {0}, expected = {0};
        bool ok =
            (!own->input || helpers_inspect(t->helpers, input_home(own), true, &input, err)) &&
            (!own->expected.block ||
             helpers_inspect(t->helpers, &own->expected, true, &expected, err));
        if (!helpers_collect(t->helpers, err) || !ok)
            return false;
        *repaired |= was_damaged(&input, own->input_checksum) ||
                     was_damaged(&expected, own->expected_checksum);
    }
    return !*repaired || (testbed_upload_inputs(t, err) && testbed_upload_expected(t, err));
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
