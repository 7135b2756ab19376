#include "tuner/compile/compile.h"

#include <string.h>

bool compiler_identify(const device_info *device, char out[128], kerf_error *err) {
    return BACKENDS[device->model.backend]->compiler(device, out, err);
}

bool compiler_needs_context(backend_id which) {
    return BACKENDS[which]->compiler_needs_context;
}

bool compile_program(gpu_context *ctx, const program *source, binary *out, kerf_error *err) {
    return ctx->backend->compile(ctx, source, out, err);
}

void program_write(const program *source, text *out) {
    const char *const strings[] = {source->source_name, source->source,  source->prologue,
                                   source->options,     source->kernels, source->symbols,
                                   source->blocks};
    text_append(out, &source->source_hash, sizeof source->source_hash);
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        text_append(out, strings[i], strlen(strings[i]) + 1);
}

bool program_read(const char *bytes, size_t length, program *out) {
    const char **strings[] = {&out->source_name, &out->source,  &out->prologue, &out->options,
                              &out->kernels,     &out->symbols, &out->blocks};
    size_t at = sizeof out->source_hash;
    if (length < at)
        return false;
    memcpy(&out->source_hash, bytes, at);
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        const char *end = memchr(bytes + at, '\0', length - at);
        if (!end)
            return false;
        *strings[i] = bytes + at;
        at = (size_t)(end + 1 - bytes);
    }
    return true;
}
