/* A compile worker's request: one program, into the disk cache. */
#include "base/clock.h"
#include "base/must.h"
#include "tuner/compile/cache.h"
#include "tuner/compile/compile.h"
#include "tuner/compile/precompiled.h"
#include "tuner/compile/surroundings.h"
#include "tuner/measure/helpers.h"
#include "tuner/worker/worker.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

/* PoCL makes code for each block size at its first launch, unless asked to put it in the binary. */
static void ask_for_block_sizes(const char *blocks) {
    text sizes = {0};
    for (const char *line = blocks; *line; line = strchr(line, '\n') + 1) {
        int length = (int)strcspn(line, "\n");
        text_printf(&sizes, "%s%.*s", sizes.length ? "," : "", length, line);
    }
    setenv("POCL_BINARY_SPECIALIZE_WG", text_string(&sizes), 1);
    text_free(&sizes);
}

static bool open_to_compile(gpu_context *ctx, device_info *device, kerf_error *err) {
    if (ctx->handle && ctx->device.ordinal == device->ordinal &&
        model_same(&ctx->device.model, &device->model))
        return true;
    context_close(ctx);
    if ((!compiler_needs_context(device->model.backend) || worker_find_device(device, err)) &&
        context_open_to_compile(ctx, device, err))
        return true;
    err->code = KERF_NO_DEVICE;
    return false;
}

/* A compiler frees its memory after each program, and would fault it all in again for the next. */
static void keep_freed_memory(void) {
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
}

static program find_helper(arena *memory, const compile_request *request) {
    int which = request->helper;
    if (which == INSPECTING_HELPER)
        which = HELPER_INSPECT;
    else if (which == SCRUBBING_HELPER)
        which = HELPER_SCRUB;
    return helpers_program(memory, &request->device.model, which);
}

static bool build(device_info *device, const program *source, binary *code, compile_reply *reply) {
    static gpu_context ctx;
    char compilers[COMPILER_NAME_BYTES];
    if (!compiler_identify(device, compilers, &reply->err))
        return false;
    if (cache_get(cache_key(device, source), compilers, code))
        return true;
    if (device->compiles_per_block)
        ask_for_block_sizes(source->blocks);
    keep_freed_memory();
    precompiled_allow();
    if (!open_to_compile(&ctx, device, &reply->err))
        return false;
    double start = clock_now();
    bool ok = cache_compile(&ctx, source, code, &reply->err);
    reply->ms = 1e3 * (clock_now() - start);
    if (!ok)
        surroundings_take_blame(&reply->err);
    return ok;
}

void serve_compile(message *m) {
    compile_request request;
    arena memory = {0};
    program source;
    message_take(m, &request, sizeof request);
    if (request.helper == NO_HELPER)
        must_succeed(program_read(m->bytes.data + m->read, m->bytes.length - m->read, &source));
    else
        source = find_helper(&memory, &request);
    compile_reply reply = {0};
    binary code = {0};
    if (build(&request.device, &source, &code, &reply)) {
        reply.err = (kerf_error){0};
        reply.binary_hash = binary_hash(&code);
        snprintf(reply.note, sizeof reply.note, "%s", text_string(&code.note));
    }
    binary_free(&code);
    arena_free(&memory);
    message_start(m, REQUEST_COMPILE, &reply, sizeof reply);
}
