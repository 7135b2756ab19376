#include "tuner/api/kept.h"

#include "base/hash.h"

#include <stdlib.h>

enum { MOST_MODULES = 64 };

typedef struct kept_device {
    struct kept_device *next;
    gpu_context ctx;
    struct {
        uint64_t key;
        void *module;
    } modules[MOST_MODULES];
    size_t loads; /* the next replaces the oldest */
} kept_device;

static kept_device *find_device(const kept_devices *kept, const device_info *device) {
    for (kept_device *own = kept->first; own; own = own->next) {
        const device_info *other = &own->ctx.device;
        if (other->model.backend == device->model.backend && other->handle == device->handle &&
            other->ordinal == device->ordinal)
            return own;
    }
    return NULL;
}

static void *handle_to_share(const gpu_context *ctx) {
    return ctx->backend->traits->takes_callers_context ? ctx->handle : NULL;
}

/* A failure costs only speed. */
static void keep_context(kept_devices *kept, const gpu_context *ctx) {
    kept_device *added = calloc(1, sizeof *added);
    kerf_error ignored;
    if (!added || !context_open(&added->ctx, &ctx->device, handle_to_share(ctx), &ignored)) {
        free(added);
        return;
    }
    added->next = kept->first;
    kept->first = added;
}

bool kept_open_context(kept_devices *kept, gpu_context *ctx, const device_info *device,
                       void *callers, kerf_error *err) {
    if (!kept || callers)
        return context_open(ctx, device, callers, err);
    pthread_mutex_lock(&kept->lock);
    const kept_device *known = find_device(kept, device);
    bool ok = context_open(ctx, device, known ? handle_to_share(&known->ctx) : NULL, err);
    if (ok && !known && !ctx->was_current)
        keep_context(kept, ctx);
    pthread_mutex_unlock(&kept->lock);
    return ok;
}

/* With a module, keeps it. Without, returns the one that is kept, or NULL. */
static void *exchange(kept_devices *kept, const gpu_context *ctx, uint64_t key, void *module) {
    pthread_mutex_lock(&kept->lock);
    kept_device *own = find_device(kept, &ctx->device);
    bool is_kept = own && own->ctx.handle == ctx->handle;
    if (is_kept && module) {
        size_t place = own->loads++ % MOST_MODULES;
        if (own->modules[place].module)
            ctx->backend->unload(own->modules[place].module);
        own->modules[place].key = key;
        own->modules[place].module = module;
    }
    for (size_t i = 0; is_kept && !module && i < MOST_MODULES; i++)
        module = own->modules[i].key == key ? own->modules[i].module : NULL;
    if (is_kept && module)
        ctx->backend->share_module(module);
    pthread_mutex_unlock(&kept->lock);
    return module;
}

bool kept_load(void *kept, gpu_context *ctx, const binary *code, void **module, kerf_error *err) {
    if (!ctx->backend->share_module)
        return ctx->backend->load(ctx, code, module, err);
    uint64_t key =
        hash_string(hash_bytes(0, code->code.data, code->code.length), text_string(&code->options));
    if ((*module = exchange(kept, ctx, key, NULL)))
        return true;
    if (!ctx->backend->load(ctx, code, module, err))
        return false;
    exchange(kept, ctx, key, *module);
    return true;
}

bool kept_release(kept_devices *kept) {
    pthread_mutex_lock(&kept->lock);
    bool had_any = kept->first != NULL;
    for (kept_device *own; (own = kept->first);) {
        kept->first = own->next;
        for (size_t i = 0; i < MOST_MODULES && own->modules[i].module; i++)
            own->ctx.backend->unload(own->modules[i].module);
        context_close(&own->ctx);
        free(own);
    }
    pthread_mutex_unlock(&kept->lock);
    return had_any;
}
