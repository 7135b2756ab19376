/* kerf_plan: a lookup, a context and a plan, owned together. */
#include "base/call.h"
#include "tuner/api/answer.h"
#include "tuner/api/race.h"
#include "tuner/api/record.h"
#include "tuner/api/request.h"
#include "tuner/plan/plan.h"
#include "tuner/plan/stored_binaries.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct kerf_plan {
    arena strings;
    space *space; /* shared with other plans */
    device_info device;
    problem problem;
    value_index config[MAX_PARAMETERS];
    kerf_answer *answer;
    gpu_context ctx;
    recipe recipe;
    plan *plan;
    race_field field;            /* with KERF_MEASURE */
    const binary_finder *stored; /* only while it is being made */
    kept_devices *kept;          /* likewise; or NULL */
    int64_t thread_limit;        /* of a kernel that refused its block */
    bool has_callers_context;
    size_t externals[MAX_BUFFERS], external_count;
    host_memory pinned[MAX_BUFFERS];
};

static bool enter(kerf_plan *p) {
    return p->ctx.handle && p->ctx.backend->enter && p->ctx.backend->enter(&p->ctx);
}

static void leave(kerf_plan *p, bool entered) {
    if (entered)
        p->ctx.backend->leave(&p->ctx);
}

static bool copy_space(const space *s, space **out, kerf_error *err) {
    text bundle = {0};
    space_write_bundle(s, &bundle);
    bool ok = (!bundle.failed || fail_memory(err)) &&
              space_from_bundle(bundle.data, s->folder, s->backend, s->objective, out, err);
    text_free(&bundle);
    return ok;
}

/* The caller's buffers have the size that it meant, so an empty image must not become the space's.
 */
static bool check_sizes_given(const kerf_request *request, const space *s, kerf_error *err) {
    for (size_t i = 0; i < s->sizes.count; i++) {
        bool given = request->size[i];
        for (size_t j = 0; j < request->setting_count; j++)
            given |= strcmp(request->settings[j].name, s->sizes.items[i].name) == 0;
        if (!given)
            return fail_input(err, "%s: a plan needs a %s above 0", s->name,
                              s->sizes.items[i].name);
    }
    return true;
}

/* The caller's memory holds one type, which no winner may change. */
static bool check_types_given(const problem *p, kerf_error *err) {
    const space *s = p->space;
    for (const buffer *b = s->buffers; b < s->buffers + s->buffer_count; b++)
        if (buffer_is_external(b) && buffer_type_is_tuned(b) &&
            p->pins[space_find_parameter(s, b->type_name->source)] == NO_VALUE)
            return fail_input(err, "%s: a plan needs a setting for %s, the type of the buffer %s",
                              s->name, b->type_name->source, b->name);
    return true;
}

static bool look_up(kerf_db *h, const kerf_request *request, void *out, kerf_error *err) {
    kerf_plan *p = out;
    held_space *held;
    held_view *view;
    if (!handle_find_space(h, request->space, &held, err) ||
        !request_find_present(h, request, held->backends, &p->device, err) ||
        !handle_find_view(h, held, p->device.model.backend, request->objective, &view, err) ||
        !check_sizes_given(request, view->space, err) ||
        !request_make_problem(request, view->space, &p->device.model, &p->strings, &p->problem,
                              err) ||
        !check_types_given(&p->problem, err))
        return false;
    record_request(h, request, &p->problem);
    if (!answer_for_plan(h, view, &p->problem, p->device.driver, request->flags, p->config,
                         &p->answer, err))
        return false;
    if (request->flags & KERF_MEASURE && kerf_answer_match(p->answer) != KERF_MATCH_EXACT &&
        kerf_answer_match(p->answer) != KERF_MATCH_DEFAULT &&
        !choose_to_race(&view->stored, &p->problem, &p->field, err))
        return false;
    if (!view->for_plans && !copy_space(view->space, &view->for_plans, err))
        return false;
    p->space = view->for_plans;
    p->space->sharers++;
    return request_make_problem(request, p->space, &p->device.model, &p->strings, &p->problem, err);
}

typedef struct stored_search {
    kerf_db *handle;
    const kerf_request *request;
    const kerf_plan *plan;
    const program *source;
    binary *out;
} stored_search;

static bool search_database(kerf_db *h, const kerf_request *request, void *context,
                            kerf_error *err) {
    const stored_search *search = context;
    const kerf_plan *p = search->plan;
    (void)request, (void)err;
    if (h->file && p->space->compiler != COMPILER_NVRTC && !p->ctx.backend->traits->driver_compiles)
        stored_binary_find(h->file, p->space, &p->device.model, search->source, search->out);
    return true;
}

static bool find_stored(void *owner, const program *source, binary *out) {
    stored_search *search = owner;
    kerf_error ignored;
    search->source = source;
    search->out = out;
    return with_handle(search->handle, search->request, search_database, search, &ignored) &&
           out->code.length;
}

static bool build(kerf_plan *p, kerf_error *err) {
    plan_params params = {
        .stored = p->stored, .loader = {p->kept, kept_load}, .thread_limit = &p->thread_limit};
    p->thread_limit = 0;
    return recipe_make(&p->problem, p->config, &p->recipe, err) &&
           plan_create(&p->ctx, &p->recipe, &params, &p->plan, err);
}

static bool build_default(kerf_db *h, kerf_plan *p, const char *refused, kerf_error *err) {
    kerf_error refusal = *err;
    error_prefix(&refusal, "this device refuses %s", refused);
    kerf_answer_free(p->answer);
    p->answer = NULL;
    recipe_free(&p->recipe);
    p->thread_limit = 0;
    return answer_default_for_plan(h, &p->problem, refusal.message, p->config, &p->answer, err) &&
           build(p, err);
}

/* Another device's winner may need more registers than this one has, or another compiler. And a
 * kernel may allow smaller blocks than its device does, which shows only once it is compiled. */
static bool fall_back_to_default(kerf_db *h, kerf_plan *p, kerf_error *err) {
    bool ok = kerf_answer_match(p->answer) != KERF_MATCH_DEFAULT &&
              (err->code == KERF_LAUNCH_FAILED || err->code == KERF_COMPILE_FAILED) &&
              build_default(h, p, "the stored one", err);
    kerf_error first = *err;
    while (!ok && p->thread_limit && p->thread_limit < p->problem.device.max_threads) {
        problem_limit_threads(&p->problem, p->thread_limit);
        ok = build_default(h, p, "the usual one", err);
    }
    if (!ok)
        *err = first;
    return ok;
}

/* With every parameter pinned, a lookup gives that configuration and what is known of it. */
static bool look_up_pinned(kerf_db *h, const kerf_request *request, void *out, kerf_error *err) {
    kerf_plan *p = out;
    held_space *held;
    held_view *view;
    kerf_answer *answer;
    problem pinned = p->problem;
    if (!handle_find_space(h, request->space, &held, err) ||
        !handle_find_view(h, held, p->device.model.backend, request->objective, &view, err))
        return false;
    if (strcmp(view->space->fingerprint.string, p->space->fingerprint.string) != 0)
        return fail_input(err, "%s changed while its plan was being made", p->space->name);
    pinned.space = view->space;
    memcpy(pinned.pins, p->config, p->space->parameter_count * sizeof *p->config);
    if (!answer_for_plan(h, view, &pinned, p->device.driver, 0, p->config, &answer, err))
        return false;
    kerf_answer_free(p->answer);
    p->answer = answer;
    answer->reason = arena_printf(&answer->memory, "the quickest of %zu when timed here; %s",
                                  p->field.count, answer->reason);
    return answer->reason || fail_memory(err);
}

/* A race that cannot be run leaves the lookup's answer in place. */
static bool measure(kerf_db *h, kerf_plan *p, const kerf_request *request, kerf_error *err) {
    size_t winner;
    if (!race_configs(&p->ctx, &p->problem, &p->field, p->stored, &winner, err))
        return err->code != KERF_DEVICE_LOST;
    memcpy(p->config, p->field.configs[winner], sizeof p->config);
    return with_handle(h, request, look_up_pinned, p, err);
}

static bool make_runnable(kerf_db *h, kerf_plan *p, const kerf_request *request, kerf_error *err) {
    if (request->cl_context && !BACKEND_TRAITS[p->device.model.backend].takes_callers_context)
        return fail_input(
            err, "the request has a cl_context, but %s was chosen through CUDA; set cl_device too",
            p->device.model.name);
    p->kept = h ? &h->kept : NULL;
    if (!kept_open_context(p->kept, &p->ctx, &p->device, request->cl_context, err))
        return false;
    p->has_callers_context = request->cl_context;
    stored_search search = {.handle = h, .request = request, .plan = p};
    const binary_finder stored = {&search, find_stored};
    p->stored = &stored;
    bool entered = enter(p);
    bool ok = measure(h, p, request, err) &&
              (build(p, err) ||
               (!(request->flags & KERF_REQUIRE_EXACT) && fall_back_to_default(h, p, err)));
    leave(p, entered);
    p->stored = NULL;
    p->kept = NULL;
    for (size_t i = 0; i < p->space->buffer_count; i++)
        if (buffer_is_external(&p->space->buffers[i]))
            p->externals[p->external_count++] = i;
    return ok;
}

static bool create(kerf_db *h, const kerf_request *request, kerf_plan **out, kerf_error *err) {
    kerf_plan *p = calloc(1, sizeof *p);
    bool ok = (p || fail_memory(err)) && with_handle(h, request, look_up, p, err) &&
              make_runnable(h, p, request, err);
    if (!ok)
        kerf_plan_destroy(p);
    *out = ok ? p : NULL;
    return ok;
}

/* A context that a fault has spoilt must not outlive its plans. */
static bool create_in_new_context(kerf_db *h, const kerf_request *request, kerf_plan **out,
                                  kerf_error *err) {
    bool may_be_spoilt = err->code == KERF_DEVICE_LOST || err->code == KERF_LAUNCH_FAILED;
    return h && may_be_spoilt && kept_release(&h->kept) && create(h, request, out, err);
}

/* NVIDIA's driver comes with OpenCL but without NVRTC, and that is all that most machines have. */
static bool create_without_nvrtc(kerf_db *h, const kerf_request *request, kerf_plan **out,
                                 const kerf_error *failure) {
    if (failure->code != KERF_NO_COMPILER || request->device || request->backend)
        return false;
    kerf_request through_opencl = *request;
    through_opencl.backend = BACKEND_NAMES[BACKEND_OPENCL];
    kerf_error ignored;
    return create(h, &through_opencl, out, &ignored);
}

kerf_status kerf_plan_create(kerf_db *h, const kerf_request *request, kerf_plan **out,
                             kerf_error *err) {
    api_call call;
    call_begin(&call);
    if (!out)
        return call_end(&call, fail_input(&call.err, "kerf_plan_create: `out` is NULL"), err);
    saved_signals signals;
    signals_save(&signals);
    bool ok = create(h, request, out, &call.err) ||
              create_in_new_context(h, request, out, &call.err) ||
              create_without_nvrtc(h, request, out, &call.err);
    signals_restore(&signals);
    return call_end(&call, ok, err);
}

void kerf_plan_destroy(kerf_plan *p) {
    if (!p)
        return;
    bool entered = enter(p);
    plan_destroy(p->plan);
    for (size_t i = 0; i < p->external_count; i++)
        if (p->pinned[i].data)
            p->ctx.backend->release_host(&p->ctx, p->pinned[i]);
    leave(p, entered);
    context_close(&p->ctx);
    recipe_free(&p->recipe);
    kerf_answer_free(p->answer);
    space_close(p->space);
    arena_free(&p->strings);
    free(p);
}

const kerf_answer *kerf_plan_answer(const kerf_plan *p) {
    return p->answer;
}

const char *kerf_plan_buffer_name(const kerf_plan *p, size_t index) {
    return index < p->external_count ? p->space->buffers[p->externals[index]].name : NULL;
}

const char *kerf_plan_buffer_type(const kerf_plan *p, size_t index) {
    if (index >= p->external_count)
        return NULL;
    return TYPE_NAMES[problem_buffer_type(&p->recipe.problem,
                                          &p->space->buffers[p->externals[index]])];
}

size_t kerf_plan_buffer_bytes(const kerf_plan *p, size_t index) {
    return index < p->external_count ? p->recipe.schedules[0].store_bytes[p->externals[index]] : 0;
}

/* From the caller's list to one entry for each of the space's buffers. */
static bool place_buffers(const kerf_plan *p, void *const *buffers, size_t count, void **placed,
                          kerf_error *err) {
    if (!p || !buffers)
        return fail_input(err, "the %s is NULL", p ? "list of buffers" : "plan");
    if (count != p->external_count)
        return fail_input(err, "%s takes %zu buffers, not %zu", p->space->name, p->external_count,
                          count);
    for (size_t i = 0; i < count; i++)
        if (!(placed[p->externals[i]] = buffers[i]))
            return fail_input(err, "the buffer %s is NULL", kerf_plan_buffer_name(p, i));
    return true;
}

static bool check_queue(const kerf_plan *p, const void *queue, kerf_error *err) {
    if (!p->ctx.backend->traits->takes_callers_context)
        return true;
    if (!p->has_callers_context)
        return fail_input(
            err,
            "this plan is OpenCL's, in a context of its own, so it runs on host memory only; give the request a cl_context, or name a CUDA device");
    return queue || fail_input(err, "OpenCL needs a command queue");
}

/* No configuration was verified in place, and a kernel would run past a buffer that is too short.
 */
static bool check_device_buffer(const kerf_plan *p, void *const *buffers, size_t index,
                                kerf_error *err) {
    size_t (*memory_bytes)(void *) = p->ctx.backend->memory_bytes;
    const char *name = kerf_plan_buffer_name(p, index);
    const buffer_layout *layout = plan_layout(p->plan, p->externals[index]);
    if (memory_bytes && memory_bytes(buffers[index]) < layout_reach(layout))
        return fail_input(err, "the buffer %s has %zu bytes, but needs %zu", name,
                          memory_bytes(buffers[index]), layout_reach(layout));
    if (!memory_bytes && (uintptr_t)buffers[index] % layout->alignment)
        return fail_input(err, "the buffer %s is not aligned to %zu bytes", name,
                          layout->alignment);
    if (!buffer_is_output(&p->space->buffers[p->externals[index]]))
        return true;
    for (size_t i = 0; i < p->external_count; i++) {
        const buffer_layout *other = plan_layout(p->plan, p->externals[i]);
        if (i != index &&
            (memory_bytes ? buffers[i] == buffers[index]
                          : layouts_overlap(buffers[index], layout, buffers[i], other)))
            return fail_input(err, "the output %s shares memory with %s", name,
                              kerf_plan_buffer_name(p, i));
    }
    return true;
}

kerf_status kerf_plan_run(kerf_plan *p, void *const *buffers, size_t count, void *queue,
                          kerf_error *err) {
    kerf_error own;
    void *placed[MAX_BUFFERS];
    bool ok = place_buffers(p, buffers, count, placed, &own) && check_queue(p, queue, &own);
    for (size_t i = 0; ok && i < count; i++)
        ok = check_device_buffer(p, buffers, i, &own);
    if (!ok)
        return call_status(false, &own, err);
    bool entered = enter(p);
    ok = plan_run(p->plan, placed, queue, &own);
    leave(p, entered);
    return call_status(ok, &own, err);
}

kerf_status kerf_plan_run_host(kerf_plan *p, void *const *buffers, size_t count, kerf_error *err) {
    kerf_error own;
    void *placed[MAX_BUFFERS];
    if (!place_buffers(p, buffers, count, placed, &own))
        return call_status(false, &own, err);
    bool entered = enter(p), ok = plan_run_host(p->plan, placed, &own);
    leave(p, entered);
    return call_status(ok, &own, err);
}

kerf_status kerf_plan_wait(kerf_plan *p, kerf_error *err) {
    kerf_error own;
    if (!p)
        return call_status(fail_input(&own, "the plan is NULL"), &own, err);
    bool entered = enter(p), ok = p->ctx.backend->drain(&p->ctx, &own);
    leave(p, entered);
    return call_status(ok, &own, err);
}

kerf_status kerf_plan_host_buffer(kerf_plan *p, size_t index, void **out, kerf_error *err) {
    kerf_error own;
    if (out)
        *out = NULL;
    if (!p || !out || index >= p->external_count)
        return call_status(fail_input(&own, "the plan has no buffer %zu, or `out` is NULL", index),
                           &own, err);
    host_memory *pinned = &p->pinned[index];
    bool entered = enter(p);
    bool ok = pinned->data || p->ctx.backend->allocate_host(
                                  &p->ctx, kerf_plan_buffer_bytes(p, index), pinned, &own);
    leave(p, entered);
    *out = ok ? pinned->data : NULL;
    return call_status(ok, &own, err);
}

kerf_status kerf_plan_set_table(kerf_plan *p, const char *name, const void *data, size_t bytes,
                                kerf_error *err) {
    kerf_error own;
    int index = p && name && data ? space_find_buffer(p->space, name) : -1;
    if (index < 0 || p->space->buffers[index].role != ROLE_TABLE)
        return call_status(
            fail_input(&own, "the plan has no table \"%s\", or the data is NULL", name ? name : ""),
            &own, err);
    size_t wanted = p->recipe.schedules[0].store_bytes[index];
    if (bytes != wanted)
        return call_status(
            fail_input(&own, "the table %s has %zu bytes, not %zu", name, wanted, bytes), &own,
            err);
    bool entered = enter(p), ok = plan_set_table(p->plan, (size_t)index, data, &own);
    leave(p, entered);
    return call_status(ok, &own, err);
}

static bool set_scalar(kerf_plan *p, const char *name, value number, kerf_error *err) {
    if (!p || !name)
        return fail_input(err, "the %s is NULL", p ? "scalar's name" : "plan");
    int index = named_values_find(&p->space->scalars, name);
    if (index < 0)
        return fail_input(err,
                          "%s has no scalar \"%s\"; a size, constant or parameter needs a new plan",
                          p->space->name, name);
    bool entered = enter(p), ok = plan_set_scalar(&p->plan, p->config, (size_t)index, number, err);
    leave(p, entered);
    return ok || fail_at(err, "%s", name);
}

kerf_status kerf_plan_set_scalar(kerf_plan *p, const char *name, double number, kerf_error *err) {
    api_call call;
    call_begin(&call);
    /* A whole number counts as an integer, which has no -0. */
    value v = number == 0 && signbit(number) ? value_real(number) : value_from_number(number);
    return call_end(&call, set_scalar(p, name, v, &call.err), err);
}

kerf_status kerf_plan_set_integer(kerf_plan *p, const char *name, int64_t number, kerf_error *err) {
    api_call call;
    call_begin(&call);
    return call_end(&call, set_scalar(p, name, value_int(number), &call.err), err);
}
