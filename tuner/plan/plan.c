#include "tuner/compile/cache.h"
#include "tuner/compile/surroundings.h"
#include "tuner/plan/plan_parts.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

static bool load(gpu_context *ctx, const plan_params *params, const binary *code, void **module,
                 kerf_error *err) {
    const module_loader *loader = &params->loader;
    return loader->owner ? loader->load(loader->owner, ctx, code, module, err)
                         : ctx->backend->load(ctx, code, module, err);
}

static bool load_or_compile(gpu_context *ctx, const program *source, const plan_params *params,
                            binary *code, void **module, kerf_error *err) {
    uint64_t key = cache_key(&ctx->device, source);
    if (cache_get(key, params->compiler, code) && load(ctx, params, code, module, err))
        return true;
    binary_free(code); /* missing, or one that this driver refuses */
    if (params->stored && params->stored->find(params->stored->owner, source, code) &&
        load(ctx, params, code, module, err))
        return true;
    binary_free(code);
    *module = NULL;
    if (!cache_compile(ctx, source, code, err))
        return false;
    if (load(ctx, params, code, module, err))
        return true;
    if (ctx->backend->traits->driver_compiles)
        surroundings_explain(err);
    return false;
}

bool program_load(gpu_context *ctx, const program *source, const char *compiler, binary *code,
                  void **module, kerf_error *err) {
    return load_or_compile(ctx, source, &(plan_params){.compiler = compiler}, code, module, err);
}

static const char *entry_name(plan *p, const binary *code, size_t index) {
    const char *line = nth_line(text_string(&code->entries), index);
    return line ? arena_copy(&p->memory, line, strcspn(line, " \n")) : NULL;
}

void plan_find_demand(const recipe *r, size_t index, size_t entry, uint64_t *threads,
                      uint64_t *shared) {
    *threads = *shared = 0;
    for (const schedule *s = r->schedules; s < r->schedules + r->schedule_count; s++)
        for (const operation *op = s->operations; op < s->operations + s->count; op++) {
            if (op->kind != STEP_LAUNCH || op->program != index || op->entry != entry)
                continue;
            uint64_t own = op->launch.block[0] * op->launch.block[1] * op->launch.block[2];
            uint64_t bytes = op->launch.shared_bytes + op->local_bytes;
            *threads = own > *threads ? own : *threads;
            *shared = bytes > *shared ? bytes : *shared;
        }
}

static bool find_kernel(plan *p, size_t index, const binary *code, kerf_error *err) {
    loaded_program *loaded = &p->programs[index];
    size_t entry = loaded->kernel_count;
    const char *name = entry_name(p, code, entry);
    if (!name ||
        !(loaded->kernels = arena_grow(&p->memory, loaded->kernels, entry, sizeof(kernel)))) {
        loaded->kernel_count = 0;
        return fail_memory(err);
    }
    uint64_t threads, shared;
    plan_find_demand(p->recipe, index, entry, &threads, &shared);
    kernel *found = &loaded->kernels[entry];
    if (!p->ctx->backend->find_kernel(p->ctx, loaded->module, name, shared, found, err))
        return false;
    loaded->kernel_count++;
    found->shared_bytes = (found->shared_bytes > 0 ? found->shared_bytes : 0) + (int64_t)shared;
    const char *unmangled = nth_line(p->recipe->programs[index].kernels, entry);
    int length = (int)strcspn(unmangled, "\n");
    bool is_too_large = found->max_threads > 0 && threads > (uint64_t)found->max_threads;
    if (is_too_large && p->params.thread_limit)
        *p->params.thread_limit = found->max_threads;
    if (is_too_large)
        return fail(err, KERF_LAUNCH_FAILED,
                    "%.*s: a block of %llu threads, but the kernel allows %lld", length, unmangled,
                    (unsigned long long)threads, (long long)found->max_threads);
    if (found->shared_bytes > p->ctx->device.model.max_shared)
        return fail(err, KERF_LAUNCH_FAILED,
                    "%.*s: %lld bytes of shared memory, but the device allows %lld", length,
                    unmangled, (long long)found->shared_bytes,
                    (long long)p->ctx->device.model.max_shared);
    return true;
}

/* To ask the driver for what is not there would be an error in an application's sanitizer log. */
static bool surely_lacks(const text *code, const char *name) {
    bool is_plain = code->length >= SELFMAG && memcmp(code->data, ELFMAG, SELFMAG) == 0;
    return is_plain && !memmem(code->data, code->length, name, strlen(name));
}

/* A table's array may be compiled out of a configuration, so a missing one is no error. */
static bool find_symbol(plan *p, size_t index, const binary *code, size_t table, kerf_error *err) {
    loaded_program *loaded = &p->programs[index];
    const char *name = p->recipe->problem.space->buffers[table].symbol, *line;
    for (size_t i = 0, length = strlen(name);
         (line = nth_line(p->recipe->programs[index].symbols, i)); i++)
        if (strncmp(line, name, length) == 0 && line[length] == '\n') {
            if (!(name = entry_name(p, code, loaded->kernel_count + i)))
                return fail_memory(err);
            break;
        }
    size_t room, bytes = p->recipe->schedules[0].store_bytes[table];
    if (surely_lacks(&code->code, name) ||
        !p->ctx->backend->find_symbol(loaded->module, name, &loaded->symbols[table], &room))
        loaded->symbols[table] = NULL;
    else if (room < bytes)
        return fail_input(err, "the __constant__ array %s has %zu bytes, but its table has %zu",
                          name, room, bytes);
    return true;
}

static bool load_program(plan *p, size_t index, kerf_error *err) {
    const program *source = &p->recipe->programs[index];
    const space *s = p->recipe->problem.space;
    binary code = {0};
    bool ok = load_or_compile(p->ctx, source, &p->params, &code, &p->programs[index].module, err) &&
              recipe_check_arguments(p->recipe, index, &code, err);
    while (ok && nth_line(source->kernels, p->programs[index].kernel_count))
        ok = find_kernel(p, index, &code, err);
    for (size_t i = 0; ok && p->ctx->backend->find_symbol && i < s->buffer_count; i++)
        ok = !s->buffers[i].symbol || find_symbol(p, index, &code, i, err);
    if (code.portable.length)
        p->programs[index].code = code;
    else
        binary_free(&code);
    return ok;
}

bool plan_take(plan *p, size_t bytes, void **memory, kerf_error *err) {
    if (*memory)
        return true;
    void **taken = arena_grow(&p->memory, p->taken, p->taken_count, sizeof *taken);
    if (!taken)
        return fail_memory(err);
    p->taken = taken;
    const allocator *from = p->params.allocator;
    void **next = &taken[p->taken_count];
    bytes += bytes == 0;
    if (from ? !from->take(from->owner, bytes, next, err)
             : !p->ctx->backend->allocate(p->ctx, bytes, next, err))
        return false;
    *memory = taken[p->taken_count++];
    return true;
}

static bool upload_table(plan *p, size_t index, const void *data, kerf_error *err) {
    const backend *gpu = p->ctx->backend;
    size_t bytes = p->recipe->schedules[0].store_bytes[index];
    if (bytes == 0)
        return true;
    if (!p->whole.queue && !gpu->create_queue(p->ctx, &p->whole.queue, err))
        return false;
    memset(p->pointed_at, 0, sizeof p->pointed_at);
    bool ok = gpu->upload(p->whole.queue, p->whole.stores[index], data, bytes, err);
    for (size_t i = 0; ok && i < p->recipe->program_count; i++)
        ok = !p->programs[i].symbols[index] ||
             gpu->upload(p->whole.queue, p->programs[i].symbols[index], data, bytes, err);
    kerf_error later;
    return gpu->finish(p->whole.queue, ok ? err : &later) && ok;
}

bool plan_set_table(plan *p, size_t index, const void *data, kerf_error *err) {
    size_t bytes = p->recipe->schedules[0].store_bytes[index];
    void **copy = &p->given_tables[index];
    if (!*copy && !(*copy = arena_array(&p->memory, bytes, 1)))
        return fail_memory(err);
    return upload_table(p, index, memcpy(*copy, data, bytes), err);
}

bool plan_fill_table(plan *p, size_t index, kerf_error *err) {
    const problem *prob = &p->recipe->problem;
    const buffer *b = &prob->space->buffers[index];
    size_t bytes = p->recipe->schedules[0].store_bytes[index];
    void *data = malloc(bytes + 1);
    bool ok = (data || fail_memory(err)) &&
              fill_generate(prob, b, &b->fill, p->params.decode_image, data, bytes, err) &&
              upload_table(p, index, data, err);
    free(data);
    return ok;
}

static bool make_table(plan *p, size_t index, kerf_error *err) {
    const allocator *from = p->params.allocator;
    size_t bytes = p->recipe->schedules[0].store_bytes[index];
    void *memory;
    bytes += bytes == 0;
    if (from && from->take_table ? !from->take_table(from->owner, bytes, &memory, err)
                                 : !p->ctx->backend->allocate(p->ctx, bytes, &memory, err))
        return false;
    p->whole.stores[index] = memory;
    return plan_fill_table(p, index, err);
}

static bool prepare_whole(plan *p, kerf_error *err) {
    const schedule *whole = &p->recipe->schedules[0];
    const space *s = p->recipe->problem.space;
    for (size_t i = 0; i < whole->store_count; i++)
        if ((i >= s->buffer_count || s->buffers[i].role == ROLE_SCRATCH) &&
            !plan_take(p, whole->store_bytes[i], &p->whole.stores[i], err))
            return false;
    return p->whole_is_ready = plan_make_resources(p, &p->whole, 0, err);
}

bool plan_create(gpu_context *ctx, recipe *r, const plan_params *params, plan **out,
                 kerf_error *err) {
    plan *p = malloc(sizeof *p);
    if (!p)
        return fail_memory(err);
    *p = (plan){.ctx = ctx, .recipe = r, .params = *params};
    const space *s = r->problem.space;
    bool ok = (p->programs = arena_array(&p->memory, r->program_count, sizeof *p->programs)) ||
              fail_memory(err);
    for (size_t i = 0; ok && i < r->program_count; i++)
        ok = load_program(p, i, err);
    for (size_t i = 0; ok && i < s->buffer_count; i++)
        ok = s->buffers[i].role != ROLE_TABLE || make_table(p, i, err);
    for (size_t i = 0; ok && i < s->buffer_count; i++)
        ok = !buffer_is_external(&s->buffers[i]) ||
             problem_buffer_layout(&r->problem, &s->buffers[i], &p->layouts[i], err);
    /* A pipelined plan may never run the whole problem at once. */
    if (!ok || (!s->pipelined && !prepare_whole(p, err))) {
        plan_destroy(p);
        return false;
    }
    p->params.stored = NULL;
    p->params.loader.owner = NULL;
    p->params.thread_limit = NULL;
    p->shaping_scalars = space_shaping_scalars(s);
    *out = p;
    return true;
}

static void unload_programs(plan *p) {
    const backend *gpu = p->ctx->backend;
    for (size_t i = 0; p->programs && i < p->recipe->program_count; i++) {
        for (size_t k = 0; gpu->release_kernel && k < p->programs[i].kernel_count; k++)
            gpu->release_kernel(p->programs[i].kernels[k].handle);
        if (p->programs[i].module)
            gpu->unload(p->programs[i].module);
        binary_free(&p->programs[i].code);
    }
}

static void give_back(const backend *gpu, const allocator *to, void *memory) {
    if (to)
        to->give_back(to->owner, memory);
    else
        gpu->release(memory);
}

void plan_destroy(plan *p) {
    if (!p)
        return;
    const backend *gpu = p->ctx->backend;
    const allocator *from = p->params.allocator;
    const space *s = p->recipe->problem.space;
    for (size_t i = 0; i < p->taken_count; i++)
        give_back(gpu, from, p->taken[i]);
    plan_release_resources(p, &p->whole);
    for (size_t i = 0; p->streams && i < p->recipe->stream_count; i++)
        plan_release_resources(p, &p->streams[i]);
    for (size_t i = 0; i < s->buffer_count; i++) {
        if (s->buffers[i].role == ROLE_TABLE && p->whole.stores[i])
            give_back(gpu, from && from->take_table ? from : NULL, p->whole.stores[i]);
        if (p->staging[i].data)
            gpu->release_host(p->ctx, p->staging[i]);
    }
    for (size_t i = 0; p->streams && !p->params.queues && i < p->recipe->stream_count; i++)
        if (p->streams[i].queue)
            gpu->destroy_queue(p->streams[i].queue);
    if (p->whole.queue)
        gpu->destroy_queue(p->whole.queue);
    unload_programs(p);
    arena_free(&p->memory);
    free(p);
}

plan_usage plan_get_usage(const plan *p) {
    plan_usage most = {-1, -1, -1};
    for (const loaded_program *l = p->programs; l < p->programs + p->recipe->program_count; l++)
        for (const kernel *k = l->kernels; k < l->kernels + l->kernel_count; k++) {
            most.registers = k->registers > most.registers ? k->registers : most.registers;
            most.shared_bytes =
                k->shared_bytes > most.shared_bytes ? k->shared_bytes : most.shared_bytes;
            most.spill_bytes =
                k->spill_bytes > most.spill_bytes ? k->spill_bytes : most.spill_bytes;
        }
    return most;
}

const buffer_layout *plan_layout(const plan *p, size_t index) {
    return &p->layouts[index];
}

bool plan_run(plan *p, void *const *buffers, void *queue, kerf_error *err) {
    const space *s = p->recipe->problem.space;
    if (!p->whole_is_ready && !prepare_whole(p, err))
        return false;
    for (size_t i = 0; i < s->buffer_count; i++)
        if (buffer_is_external(&s->buffers[i]))
            p->whole.stores[i] = buffers[i];
    return plan_enqueue(p, 0, &p->whole, queue, err);
}
