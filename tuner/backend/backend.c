#include "tuner/backend/driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

const backend *const BACKENDS[BACKEND_COUNT] = {&CUDA_BACKEND, &OPENCL_BACKEND};

bool context_open(gpu_context *ctx, const device_info *device, void *shared, kerf_error *err) {
    *ctx = (gpu_context){
        .backend = BACKENDS[device->model.backend], .device = *device, .handle = shared};
    if (ctx->backend->open(ctx, err))
        return true;
    ctx->handle = NULL;
    return fail_at(err, "cannot open %s", device->model.name);
}

bool context_open_to_compile(gpu_context *ctx, const device_info *device, kerf_error *err) {
    *ctx = (gpu_context){.backend = BACKENDS[device->model.backend], .device = *device};
    return !ctx->backend->traits->driver_compiles || context_open(ctx, device, NULL, err);
}

void context_close(gpu_context *ctx) {
    if (ctx->handle)
        ctx->backend->close(ctx);
    ctx->handle = NULL;
}

bool error_is_watchdog(const kerf_error *err) {
    return err->code == KERF_DEVICE_LOST && strstr(err->message, WATCHDOG_MESSAGE);
}

bool error_is_taken(const kerf_error *err) {
    return err->code == KERF_NO_DEVICE && strstr(err->message, TAKEN_MESSAGE);
}

void binary_free(binary *code) {
    text_free(&code->code);
    text_free(&code->entries);
    text_free(&code->options);
    text_free(&code->compiler);
    text_free(&code->note);
    text_free(&code->portable);
}

short_text launch_shape(const launch *how) {
    bool small = true;
    for (int axis = 0; axis < 3; axis++)
        small &= how->grid[axis] * how->block[axis] < 65535;
    short_text shape;
    snprintf(shape.string, sizeof shape.string, "%u-%u-%u-goffs0%s", (unsigned)how->block[0],
             (unsigned)how->block[1], (unsigned)how->block[2], small ? "-smallgrid" : "");
    return shape;
}

bool driver_bind(void *library, const driver_symbol *symbols, size_t count, void *table,
                 kerf_error *err) {
    for (const driver_symbol *symbol = symbols; symbol < symbols + count; symbol++) {
        void *address = dlsym(library, symbol->name);
        memcpy((char *)table + symbol->offset, &address, sizeof address);
        if (!address && !symbol->optional)
            return fail(err, KERF_NO_DEVICE, "it is too old, and lacks %s", symbol->name);
    }
    return true;
}

void driver_format_uuid(const unsigned char bytes[16], char out[33]) {
    for (size_t i = 0; i < 16; i++)
        snprintf(out + 2 * i, 3, "%02x", bytes[i]);
}
