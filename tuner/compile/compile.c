#include "tuner/compile/compile.h"

#include "tuner/compile/cache.h"

static const compiler_table *const FIRST_CHOICE[BACKEND_COUNT] = {&NVRTC_COMPILER,
                                                                  &OPENCL_COMPILER};
static const compiler_table *added_nvcc;

void compilers_add_nvcc(const compiler_table *nvcc) {
    added_nvcc = nvcc;
}

bool compiler_identify(const device_info *device, char out[COMPILER_NAME_BYTES], kerf_error *err) {
    return FIRST_CHOICE[device->model.backend]->identify(device, out, err);
}

bool compile_program(gpu_context *ctx, const program *source, binary *out, kerf_error *err) {
    const compiler_table *chosen = FIRST_CHOICE[ctx->device.model.backend];
    char name[COMPILER_NAME_BYTES];
    if (!chosen->identify(&ctx->device, name, err) || !chosen->compile(ctx, source, out, err))
        return false;
    text_add(&out->compiler, name);
    return true;
}

bool cache_compile(gpu_context *ctx, const program *source, binary *out, kerf_error *err) {
    if (!compile_program(ctx, source, out, err))
        return false;
    cache_put(cache_key(&ctx->device, source), out);
    return true;
}
