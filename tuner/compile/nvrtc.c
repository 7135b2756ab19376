/* NVRTC: CUDA source to CUBIN. It needs no GPU and no driver. */
#include "base/embedded.h"
#include "base/hash.h"
#include "tuner/compile/compiler.h"
#include "tuner/compile/nvrtc_library.h"
#include "tuner/compile/preamble.h"
#include "tuner/compile/precompiled.h"

typedef struct string_list {
    const char **items;
    size_t count;
    bool failed;
} string_list;

static bool nvrtc_identify(const device_info *device, char out[128], kerf_error *err) {
    const nvrtc *rtc = nvrtc_choose(device, err);
    if (rtc)
        snprintf(out, 128, "NVRTC %d.%d", rtc->version / 1000, rtc->version % 1000 / 10);
    return rtc;
}

static void add(arena *memory, string_list *list, const char *item) {
    const char **items = arena_grow(memory, list->items, list->count, sizeof *items);
    list->failed |= !items || !item;
    if (list->failed)
        return;
    list->items = items;
    list->items[list->count++] = item;
}

static void add_lines(arena *memory, string_list *list, const char *lines) {
    for (size_t length; *lines; lines += length + 1) {
        length = strcspn(lines, "\n");
        add(memory, list, arena_copy(memory, lines, length));
    }
}

static void add_toolkit_headers(arena *memory, string_list *options, const nvrtc *rtc) {
    text lines = {0};
    nvrtc_write_header_options(rtc, &lines);
    options->failed |= lines.failed;
    if (!lines.failed)
        add_lines(memory, options, text_string(&lines));
    text_free(&lines);
}

static void list_options(arena *memory, string_list *options, const nvrtc *rtc,
                         const gpu_context *ctx, const program *source) {
    bool includes = strstr(source->source, "include");
    if (!options_name_arch(source->options))
        add(memory, options, arena_printf(memory, "-arch=%s", ctx->device.model.arch));
    add(memory, options, "-default-device");
    if (rtc->version >= 12090) /* its own cache would start the driver */
        add(memory, options, "--no-cache");
    if (rtc->version >= 12040)
        add(memory, options, "-modify-stack-limit=false");
    /* A fifth quicker, without the texture functions and the device runtime. */
    if (rtc->version >= 12040 && !includes && !strstr(source->source, "cuda") &&
        !strstr(source->source, "tex") && !strstr(source->source, "surf"))
        add(memory, options, "-minimal");
    if (includes)
        add_toolkit_headers(memory, options, rtc);
    add_lines(memory, options, source->options);
}

/* Stand-ins for the standard headers that NVRTC lacks. <cstdint> is stdint.h, and so on. */
static void list_headers(arena *memory, string_list *names, string_list *texts) {
    static const char folder[] = "tuner/compile/headers/";
    static const char *const built_in[] = {"cuda_runtime.h", "cuda_runtime_api.h",
                                           "device_launch_parameters.h"};
    static const char *const in_libcudacxx[] = {"type_traits", "limits", "utility",
                                                "array",       "tuple",  "complex"};
    static const char algorithm[] =
        "#pragma once\nnamespace std {\n"
        "template <class T> constexpr const T &min(const T &a, const T &b) { return b < a ? b : a; }\n"
        "template <class T> constexpr const T &max(const T &a, const T &b) { return a < b ? b : a; }\n"
        "}\n";
    for (const embedded_file *file = EMBEDDED_FILES; file->path; file++) {
        if (strncmp(file->path, folder, strlen(folder)) != 0)
            continue;
        const char *base = file->path + strlen(folder);
        int stem = (int)strcspn(base, ".");
        add(memory, names, arena_printf(memory, "%.*s.h", stem, base));
        add(memory, names, arena_printf(memory, "c%.*s", stem, base));
        add(memory, texts, file->data);
        add(memory, texts, file->data);
    }
    for (size_t i = 0; i < COUNT_OF(built_in); i++) {
        add(memory, names, built_in[i]);
        add(memory, texts, "\n");
    }
    add(memory, names, "algorithm");
    add(memory, texts, algorithm);
    for (size_t i = 0; i < COUNT_OF(in_libcudacxx); i++) {
        add(memory, names, in_libcudacxx[i]);
        add(memory, texts,
            arena_printf(memory,
                         "#include <cuda/std/%s>\nnamespace std { using namespace ::cuda::std; }\n",
                         in_libcudacxx[i]));
    }
}

static char *fetch(arena *memory, void *unit, int (*get_size)(void *, size_t *),
                   int (*get)(void *, char *), size_t *bytes) {
    char *data = get_size(unit, bytes) == 0 ? arena_array(memory, *bytes + 1, 1) : NULL;
    return data && (*bytes == 0 || get(unit, data) == 0) ? data : NULL;
}

static bool collect(arena *memory, const nvrtc *rtc, void *unit, const string_list *names,
                    size_t kernel_count, binary *out, kerf_error *err) {
    size_t ptx_bytes, bytes;
    const char *ptx = fetch(memory, unit, rtc->nvrtcGetPTXSize, rtc->nvrtcGetPTX, &ptx_bytes);
    const char *cubin = fetch(memory, unit, rtc->nvrtcGetCUBINSize, rtc->nvrtcGetCUBIN, &bytes);
    if (!ptx || !cubin)
        return fail_memory(err);
    if (bytes == 0)
        return fail(err, KERF_COMPILE_FAILED,
                    "the options give no machine code; name a real architecture, sm_XX");
    text_append(&out->code, cubin, bytes);
    for (size_t i = 0; i < names->count; i++) {
        const char *lowered;
        if (rtc->nvrtcGetLoweredName(unit, names->items[i], &lowered) != 0)
            return fail(err, KERF_COMPILE_FAILED, "the source has no %s", names->items[i]);
        text_add(&out->entries, lowered);
        if (i < kernel_count)
            ptx_write_parameters(ptx, lowered, &out->entries);
        text_add(&out->entries, "\n");
    }
    return !(out->code.failed || out->entries.failed) || fail_memory(err);
}

/* `header` may be NULL. */
static bool compile_in(arena *memory, const nvrtc *rtc, const gpu_context *ctx,
                       const program *source, const char *preamble, const precompiled *header,
                       binary *out, kerf_error *err) {
    string_list options = {0}, header_names = {0}, headers = {0}, names = {0};
    list_options(memory, &options, rtc, ctx, source);
    if (header) {
        add(memory, &options,
            arena_printf(memory, "--%s-pch=%s", header->is_made ? "use" : "create", header->path));
        add(memory, &options, "--pch-messages=false");
    }
    list_headers(memory, &header_names, &headers);
    add_lines(memory, &names, source->kernels);
    size_t kernel_count = names.count, bytes;
    add_lines(memory, &names, source->symbols);
    const char *whole =
        arena_printf(memory, "%s%s%s%s", preamble, header ? "#pragma nv_hdrstop\n" : "",
                     source->prologue, source->source);
    void *unit;
    /* Under a folder that does not exist, so that no #include finds a file in the current one. */
    if (!whole || options.failed || header_names.failed || headers.failed || names.failed ||
        rtc->nvrtcCreateProgram(&unit, whole, "/nonexistent/parameters", (int)headers.count,
                                headers.items, header_names.items) != 0)
        return fail_memory(err);
    for (size_t i = 0; i < names.count; i++)
        rtc->nvrtcAddNameExpression(unit, names.items[i]);
    bool ok = rtc->nvrtcCompileProgram(unit, (int)options.count, options.items) == 0;
    if (ok) {
        ok = collect(memory, rtc, unit, &names, kernel_count, out, err);
    } else {
        const char *log =
            fetch(memory, unit, rtc->nvrtcGetProgramLogSize, rtc->nvrtcGetProgramLog, &bytes);
        compiler_fail(log ? log : "", err);
        if (strncmp(err->message, "__nv_name_map", 13) == 0)
            error_prefix(err, "%s lacks a kernel that the space names", source->source_name);
    }
    rtc->nvrtcDestroyProgram(&unit);
    return ok;
}

/* A plan reads the preamble first too, so that it compiles the very text that was timed. Where that
 * fails, the source as it stands gives the verdict, with errors at the user's own lines. */
static bool compile_with_preamble(arena *memory, const nvrtc *rtc, const gpu_context *ctx,
                                  const program *source, binary *out, kerf_error *err) {
    enum { FIRST_WITH_PRECOMPILED_HEADERS = 12080 };
    text lines = {0};
    preamble_write(source, &lines);
    const char *preamble = text_finish(&lines, memory);
    if (!preamble)
        return fail_memory(err);
    precompiled *header = NULL;
    if (*preamble) {
        uint64_t key =
            hash_string(hash_string(hash_string((uintptr_t)rtc, preamble), source->options),
                        ctx->device.model.arch);
        header = rtc->version >= FIRST_WITH_PRECOMPILED_HEADERS ? precompiled_find(key) : NULL;
        bool is_known_good = header && header->is_made;
        bool ok = compile_in(memory, rtc, ctx, source, preamble, header, out, err);
        if (ok && header && !is_known_good)
            precompiled_settle(header, true);
        if (ok || is_known_good)
            return ok;
        binary_free(out);
    }
    bool ok = compile_in(memory, rtc, ctx, source, "", NULL, out, err);
    if (ok && header)
        precompiled_settle(header, false);
    return ok;
}

static bool nvrtc_compile(gpu_context *ctx, const program *source, binary *out, kerf_error *err) {
    const nvrtc *rtc = nvrtc_choose(&ctx->device, err);
    arena memory = {0};
    bool ok = rtc && compile_with_preamble(&memory, rtc, ctx, source, out, err);
    arena_free(&memory);
    return ok;
}

const compiler_table NVRTC_COMPILER = {.identify = nvrtc_identify, .compile = nvrtc_compile};
