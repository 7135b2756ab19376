#include "tuner/compile/compile.h"

#include "base/hash.h"
#include "tuner/compile/cache.h"
#include "tuner/compile/surroundings.h"
#include "tuner/space/source.h"

static const compiler_table *const FIRST_CHOICE[BACKEND_COUNT] = {&NVRTC_COMPILER,
                                                                  &OPENCL_COMPILER};

static bool nvcc_is_out_of_reach(const device_info *device, char out[COMPILER_NAME_BYTES],
                                 kerf_error *err) {
    (void)device;
    *out = '\0';
    return fail(
        err, KERF_NO_COMPILER,
        "libkerf starts no nvcc, and neither the compile cache nor the database has a binary of this configuration for this device; tune it where nvcc is installed, and use that database");
}

static const compiler_table NO_NVCC = {.identify = nvcc_is_out_of_reach};
static const compiler_table *nvcc = &NO_NVCC;

void compilers_add_nvcc(const compiler_table *added) {
    nvcc = added;
}

static bool has_second_compiler(const device_info *device) {
    return !BACKEND_TRAITS[device->model.backend].driver_compiles;
}

bool compiler_identify(const device_info *device, char out[COMPILER_NAME_BYTES], kerf_error *err) {
    char second[COMPILER_NAME_BYTES];
    kerf_error ignored;
    bool found = FIRST_CHOICE[device->model.backend]->identify(device, out, err);
    if (!has_second_compiler(device) || !nvcc->identify(device, second, &ignored))
        return found;
    size_t used = found ? strlen(out) : 0;
    snprintf(out + used, COMPILER_NAME_BYTES - used, "%s%s", found ? ", " : "", second);
    return true;
}

static bool lacks_instruction(const kerf_error *err) {
    return err->code == KERF_COMPILE_FAILED && strstr(err->message, "ptxas") &&
           (strstr(err->message, "supported on .target") ||
            strstr(err->message, "requires .target"));
}

/* Some instructions exist only for a target such as sm_90a, whose code runs on no later device. So
 * that one is used only where the source or the assembler asks for it. */
static bool compile_for_arch(const compiler_table *with, const gpu_context *ctx,
                             const program *source, binary *out, kerf_error *err) {
    const device_model *model = &ctx->device.model;
    gpu_context plain = *ctx, specific = *ctx;
    int capability = model_compute_capability(model);
    bool has_specific = capability >= 90 && !options_name_arch(source->options);
    snprintf(specific.device.model.arch, sizeof model->arch, "sm_%da", capability);
    bool asks = has_specific && source_asks_for_specific_arch(source->source);
    if (with->compile(asks ? &specific : &plain, source, out, err))
        return true;
    if (!asks && has_specific && lacks_instruction(err) &&
        with->compile(&specific, source, out, err))
        return true;
    if (lacks_instruction(err)) {
        *strchrnul(err->message, '\n') = '\0';
        error_prefix(
            err,
            "%s uses an instruction that %s lacks; rule that out with device.compute_capability in the space's \"requires\" or \"constraints\"",
            source->source_name, model->arch);
    }
    return false;
}

static bool compile_with(const compiler_table *with, gpu_context *ctx, const program *source,
                         binary *out, kerf_error *err) {
    char name[COMPILER_NAME_BYTES];
    if (!with->identify(&ctx->device, name, err))
        return false;
    if (has_second_compiler(&ctx->device) ? compile_for_arch(with, ctx, source, out, err)
                                          : with->compile(ctx, source, out, err)) {
        text_add(&out->compiler, name);
        return true;
    }
    binary_free(out);
    /* A driver that built the program, and then could not hand it over. */
    if (err->code == KERF_LAUNCH_FAILED && !surroundings_explain(err))
        err->code = KERF_COMPILE_FAILED;
    return false;
}

/* ---- "auto" ---- */

/* What "auto" found for a source is kept in the cache, for all its variants and for every process:
 * as an entry with no code, whose note is empty if NVRTC serves. */
static uint64_t decision_key(const device_info *device, const program *source) {
    char name[COMPILER_NAME_BYTES] = "";
    kerf_error ignored;
    NVRTC_COMPILER.identify(device, name, &ignored);
    return hash_string(hash_string(source->source_hash, device->model.arch), name);
}

static bool lacks_header(const kerf_error *err) {
    return strstr(err->message, "open source file");
}

static bool has_host_code(const program *source, const kerf_error *refusal) {
    /* A guard may cover only part of it. */
    return strstr(source->source, "<<<") &&
           (!strstr(source->source, "__CUDACC_RTC__") || strstr(refusal->message, "<<<") ||
            strstr(refusal->message, "\"cudaM"));
}

static void write_reason(const program *source, const kerf_error *refusal, text *out) {
    text_printf(out, "%s is compiled by nvcc, which is slower, since NVRTC cannot compile it: %.*s",
                source->source_name, (int)strcspn(refusal->message, "\n"), refusal->message);
}

/* `err` is NVRTC's, and `second` is why nvcc did no better. */
static bool fail_both(const program *source, const kerf_error *second, kerf_error *err) {
    bool is_missing = second->code == KERF_NO_COMPILER;
    if (!is_missing &&
        (second->code != KERF_COMPILE_FAILED || !strstr(source->source, "__CUDACC_RTC__"))) {
        *err = *second;
    } else if (is_missing && err->code == KERF_COMPILE_FAILED &&
               (has_host_code(source, err) || lacks_header(err))) {
        /* An application has the source that was tuned, so there the fault is not the source's. */
        err->code = nvcc == &NO_NVCC ? KERF_NO_COMPILER : KERF_COMPILE_FAILED;
        error_prefix(err, "%s has host code or headers that need nvcc, but %s. NVRTC says",
                     source->source_name, second->message);
    }
    return false;
}

static bool compile_with_either(gpu_context *ctx, const program *source, binary *decision,
                                binary *out, kerf_error *err) {
    uint64_t key = decision_key(&ctx->device, source);
    bool is_decided = nvcc != &NO_NVCC && cache_get(key, NULL, decision);
    char name[COMPILER_NAME_BYTES];
    kerf_error second;
    if (decision->note.length && nvcc->identify(&ctx->device, name, &second))
        return compile_with(nvcc, ctx, source, out, err);
    text_clear(&decision->note);
    if (!compile_with(&NVRTC_COMPILER, ctx, source, out, err)) {
        bool may_help = err->code == KERF_NO_COMPILER ||
                        (err->code == KERF_COMPILE_FAILED && !strstr(err->message, "ptxas") &&
                         (!is_decided || lacks_header(err)));
        if (!may_help)
            return false;
        if (!compile_with(nvcc, ctx, source, out, &second))
            return fail_both(source, &second, err);
        write_reason(source, err, &decision->note);
    }
    if (!is_decided && nvcc != &NO_NVCC)
        cache_put(key, decision);
    return true;
}

bool compile_program(gpu_context *ctx, const program *source, binary *out, kerf_error *err) {
    if (source->compiler == COMPILER_NONE)
        return compile_with(&PREBUILT_COMPILER, ctx, source, out, err);
    if (!has_second_compiler(&ctx->device) || source->compiler == COMPILER_NVRTC)
        return compile_with(FIRST_CHOICE[ctx->device.model.backend], ctx, source, out, err);
    if (source->compiler == COMPILER_NVCC)
        return compile_with(nvcc, ctx, source, out, err) ||
               (err->code == KERF_NO_COMPILER &&
                fail_at(err, "the space has \"compiler\": \"nvcc\" for %s", source->source_name));
    binary decision = {0};
    bool ok = compile_with_either(ctx, source, &decision, out, err);
    if (ok)
        text_add(&out->note, text_string(&decision.note));
    binary_free(&decision);
    return ok;
}

bool cache_compile(gpu_context *ctx, const program *source, binary *out, kerf_error *err) {
    if (!compile_program(ctx, source, out, err))
        return false;
    cache_put(cache_key(&ctx->device, source), out);
    return true;
}
