#include "tuner/worker/nvcc.h"

#include "tuner/space/code_text.h"
#include "tuner/worker/subprocess.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_WORDS = 512, MAX_OUTPUT_BYTES = 256000000 };
/* The variables that hold the addresses of the kernels and symbols, and the file they seem to be
 * in. */
#define ENTRY "kerf_entry_"

static struct {
    char path[PATH_MAX], version[32];
    kerf_error why_not;
} installed;

static bool is_in(const char *folder, size_t length, const char *tail) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/%s", (int)length, folder, tail);
    return length && access(path, X_OK) == 0 && realpath(path, installed.path);
}

static bool find_program(void) {
    const char *roots[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH")};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (roots[i] && is_in(roots[i], strlen(roots[i]), "bin/nvcc"))
            return true;
    for (const char *at = getenv("PATH"); at && *(at += strspn(at, ":")); at += strcspn(at, ":"))
        if (is_in(at, strcspn(at, ":"), "nvcc"))
            return true;
    return false;
}

static void look_for_nvcc(void) {
    kerf_error *err = &installed.why_not;
    text log = {0};
    bool succeeded;
    if (!find_program()) {
        error_set(
            err, KERF_NO_COMPILER,
            "nvcc is not on the path or under CUDA_HOME; install the CUDA toolkit, or point CUDA_HOME at it");
    } else if (subprocess_run((const char *[]){installed.path, "--version", NULL}, NULL, &log,
                              &succeeded, err)) {
        const char *version = strstr(text_string(&log), ", V");
        if (!version || sscanf(version, ", V%31[0-9.]", installed.version) != 1)
            error_set(err, KERF_NO_COMPILER, "%s does not tell its version", installed.path);
    }
    text_free(&log);
}

static bool nvcc_identify(const device_info *device, char out[COMPILER_NAME_BYTES],
                          kerf_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_for_nvcc);
    if (installed.why_not.code != KERF_OK)
        return fail(err, installed.why_not.code, "%s", installed.why_not.message);
    int driver_major = device->driver_version / 1000;
    if (driver_major && strtol(installed.version, NULL, 10) > driver_major)
        return fail(
            err, KERF_NO_COMPILER,
            "nvcc %s is too new for this driver; update the driver, or point CUDA_HOME at CUDA %d",
            installed.version, driver_major);
    snprintf(out, COMPILER_NAME_BYTES, "nvcc %s", installed.version);
    return true;
}

/* The host's preprocessor, which nvcc uses, expands no macro in a #pragma. */
static void write_code(FILE *file, const char *code) {
    fputs("#define KERF_PRAGMA_TEXT(...) _Pragma(#__VA_ARGS__)\n"
          "#define KERF_PRAGMA(...) KERF_PRAGMA_TEXT(__VA_ARGS__)\n",
          file);
    for (const char *line = code; *line; line = code_next_line(line)) {
        const char *pragma = code_directive(line, "pragma");
        if (pragma && strncmp(pragma, "unroll", 6) == 0)
            fprintf(file, "KERF_PRAGMA(%.*s)\n", (int)strcspn(pragma, "\n"), pragma);
        else
            fwrite(line, 1, (size_t)(code_next_line(line) - line), file);
    }
}

/* Taking an address instantiates a template, and shows the mangled name in the PTX. */
static void write_entries(FILE *file, const char *names, size_t *count) {
    for (const char *line = names; *line; line = code_next_line(line))
        fprintf(file,
                "extern \"C\" { __device__ const void *" ENTRY "%zu = (const void *)&%.*s; }\n",
                (*count)++, (int)strcspn(line, "\n"), line);
}

/* CUDA 13 dropped these, but older host code that calls them must still parse. */
static const char RETIRED_CALLS[] = "#if __CUDACC_VER_MAJOR__ >= 13\n"
                                    "#define cudaThreadSynchronize cudaDeviceSynchronize\n"
                                    "#define cudaThreadExit cudaDeviceReset\n"
                                    "#endif\n";

static bool write_unit(const char *path, const program *source, kerf_error *err) {
    FILE *file = fopen(path, "we");
    if (!file)
        return fail(err, KERF_IO_ERROR, "cannot write %s: %m", path);
    size_t count = 0;
    fputs(RETIRED_CALLS, file);
    fputs(source->prologue, file);
    write_code(file, source->source);
    fputs("\n#line 1 \"" ENTRY "\"\n", file);
    write_entries(file, source->kernels, &count);
    write_entries(file, source->symbols, &count);
    bool written = !ferror(file);
    return (fclose(file) == 0 && written) || fail(err, KERF_IO_ERROR, "cannot write %s: %m", path);
}

static bool is_flag(const char *word, const char *flags) {
    char spaced[64];
    snprintf(spaced, sizeof spaced, " %.*s ", (int)strcspn(word, "="), word);
    return strstr(flags, spaced);
}

/* nvcc hands its options to a shell, and a space may come from someone else's database. */
static bool check_option(const char *word, kerf_error *err) {
    static const char refused[] =
        " -ccbin --compiler-bindir -optf --options-file -run --run -o --output-file -odir "
        "--output-directory -keep-dir --keep-dir -MF --dependency-output -time --time ";
    bool plain = true;
    for (const char *at = word; *at; at++)
        plain &= code_in_word(*at) || strchr("-=.,+", *at);
    return (plain && !is_flag(word, refused)) ||
           fail(err, KERF_COMPILE_FAILED,
                "kerf does not give nvcc the option %s; for another host compiler, set NVCC_CCBIN",
                word);
}

/* Those for host code are dropped, since none is built, and so are those that only NVRTC has. */
static bool add_options(char *options, const char **argv, size_t count, kerf_error *err) {
    char *rest;
    for (char *word = strtok_r(options, " \n", &rest); word; word = strtok_r(NULL, " \n", &rest)) {
        if (is_flag(word, " -Xcompiler --compiler-options -Xlinker --linker-options ")) {
            if (!strchr(word, '='))
                strtok_r(NULL, " \n", &rest);
        } else if (
            !is_flag(word,
                     " -default-device --device-as-default-execution-space -minimal --minimal ")) {
            if (!check_option(word, err))
                return false;
            if (count + 1 == MAX_WORDS)
                return fail(err, KERF_COMPILE_FAILED, "the options have over %d words", MAX_WORDS);
            argv[count++] = word;
        }
    }
    return true;
}

static bool explain_failure(const program *source, const char *log, kerf_error *err) {
    static const char *const unfit[] = {"Failed to preprocess host compiler",
                                        "unsupported GNU version", "unsupported clang version",
                                        "Unsupported gpu architecture", "cannot execute 'cc1plus'"};
    compiler_fail(log, err);
    for (size_t i = 0; err->code == KERF_COMPILE_FAILED && i < COUNT_OF(unfit); i++)
        if (strstr(log, unfit[i]))
            return fail(
                err, KERF_NO_COMPILER,
                "nvcc %s cannot work here; it needs a g++ and a GPU that it supports: %.500s",
                installed.version, log);
    if (strncmp(err->message, ENTRY, strlen(ENTRY)) == 0)
        error_prefix(err, "%s lacks a kernel that the space names", source->source_name);
    return false;
}

static bool run_nvcc(arena *memory, const char *folder, const char *arch, const program *source,
                     kerf_error *err) {
    const char *argv[MAX_WORDS] = {
        installed.path,      "-cubin", "--keep", "-w", "--expt-relaxed-constexpr",
        "--extended-lambda", "unit.cu"};
    size_t count = 0;
    while (argv[count])
        count++;
    if (!options_name_arch(source->options)) {
        argv[count++] = "-arch";
        argv[count++] = arch;
    }
    char *options = arena_string(memory, source->options);
    text log = {0};
    bool succeeded;
    bool ok = (options || fail_memory(err)) && add_options(options, argv, count, err) &&
              subprocess_run(argv, folder, &log, &succeeded, err) &&
              (succeeded || explain_failure(source, text_string(&log), err));
    text_free(&log);
    return ok;
}

/* From ".global .u64 kerf_entry_0 = _Z1kPf;", or "... = generic(_ZN2ns1cE);" for a symbol. */
static const char *find_mangled(arena *memory, const char *ptx, size_t index) {
    char start[64];
    snprintf(start, sizeof start, " " ENTRY "%zu = ", index);
    const char *at = strstr(ptx, start);
    if (!at)
        return NULL;
    at += strlen(start);
    at += strncmp(at, "generic(", 8) == 0 ? 8 : 0;
    return arena_copy(memory, at, strcspn(at, ");"));
}

static bool list_entries(arena *memory, const program *source, binary *out, kerf_error *err) {
    const char *lists[] = {source->kernels, source->symbols}, *ptx = text_string(&out->portable);
    size_t index = 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const char *line = lists[i]; *line; line = code_next_line(line)) {
            const char *name = find_mangled(memory, ptx, index++);
            if (!name)
                return fail(err, KERF_COMPILE_FAILED, "the source has no %.*s",
                            (int)strcspn(line, "\n"), line);
            text_add(&out->entries, name);
            if (lists[i] == source->kernels)
                ptx_write_parameters(ptx, name, &out->entries);
            text_add(&out->entries, "\n");
        }
    return !out->entries.failed || fail_memory(err);
}

static bool read_output(const char *folder, const char *name, text *out, kerf_error *err) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    if (!file_exists(path))
        return fail(err, KERF_COMPILE_FAILED,
                    "the options give no machine code; name one real architecture, sm_XX");
    if (file_read(path, MAX_OUTPUT_BYTES, out, err))
        return true;
    err->code = KERF_IO_ERROR;
    return false;
}

static bool nvcc_compile(gpu_context *ctx, const program *source, binary *out, kerf_error *err) {
    scratch_folder folder;
    if (!scratch_open(&folder, err))
        return false;
    arena memory = {0};
    const char *unit = arena_printf(&memory, "%s/unit.cu", folder.path);
    bool ok = (unit || fail_memory(err)) && write_unit(unit, source, err) &&
              run_nvcc(&memory, folder.path, ctx->device.model.arch, source, err) &&
              read_output(folder.path, "unit.cubin", &out->code, err) &&
              read_output(folder.path, "unit.ptx", &out->portable, err) &&
              list_entries(&memory, source, out, err);
    arena_free(&memory);
    scratch_close(&folder);
    return ok;
}

const compiler_table NVCC_COMPILER = {.identify = nvcc_identify, .compile = nvcc_compile};
