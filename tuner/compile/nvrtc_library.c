#include "tuner/compile/nvrtc_library.h"

#include "tuner/backend/driver.h"

#include <dlfcn.h>
#include <glob.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const char *const SONAMES[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"};
enum { NEWEST_MAJOR = 13 };

/* Where a toolkit may be, in the order tried. */
typedef enum place {
    IN_CUDA_HOME,
    IN_CUDA_PATH,
    ON_LOADERS_PATH,
    IN_USUAL_FOLDER,
    IN_CONDA,
    BESIDE_THIS_WHEEL,
    IN_CONDAS_WHEELS,
    IN_VIRTUAL_ENVIRONMENT,
    PLACE_COUNT
} place;

#define WHEELS "/nvidia/{cu13,cuda_nvrtc,cuda_runtime}"

static void write_own_site(text *out) {
    Dl_info own;
    char path[PATH_MAX];
    const char *site =
        dladdr(SONAMES, &own) && realpath(own.dli_fname, path) ? strstr(path, "-packages/") : NULL;
    if (site)
        text_printf(out, "%.*s-packages" WHEELS, (int)(site - path), path);
}

/* A pattern for glob(), or nothing. */
static void write_place(place which, text *out) {
    static const struct {
        const char *variable, *tail;
    } places[PLACE_COUNT] = {
        [IN_CUDA_HOME] = {"CUDA_HOME", ""},
        [IN_CUDA_PATH] = {"CUDA_PATH", ""},
        [IN_CONDA] = {"CONDA_PREFIX", ""},
        [IN_CONDAS_WHEELS] = {"CONDA_PREFIX", "/lib/python3*/site-packages" WHEELS},
        [IN_VIRTUAL_ENVIRONMENT] = {"VIRTUAL_ENV", "/lib/python3*/site-packages" WHEELS}};
    const char *root = places[which].variable ? getenv(places[which].variable) : NULL;
    if (root && *root)
        text_printf(out, "%s%s", root, places[which].tail);
    else if (which == IN_USUAL_FOLDER)
        text_add(out, "/usr/local/cuda");
    else if (which == BESIDE_THIS_WHEEL)
        write_own_site(out);
}

static bool find_first(const char *root, const char *tail, char out[PATH_MAX]) {
    glob_t found = {0};
    snprintf(out, PATH_MAX, "%s/%s", root, tail);
    bool exists = *root && glob(out, GLOB_BRACE, NULL, &found) == 0;
    if (exists)
        snprintf(out, PATH_MAX, "%s", found.gl_pathv[0]);
    globfree(&found);
    return exists;
}

static bool find_in_place(place which, const char *tail, char out[PATH_MAX]) {
    text root = {0};
    write_place(which, &root);
    bool exists = find_first(text_string(&root), tail, out);
    text_free(&root);
    return exists;
}

static void load(nvrtc *rtc, const char *path) {
#define SYMBOL(name, parameters) {#name, offsetof(nvrtc, name), false},
    static const driver_symbol symbols[] = {NVRTC_FUNCTIONS(SYMBOL)};
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    kerf_error ignored;
    int major, minor;
    Dl_info found;
    if (!library || !driver_bind(library, symbols, COUNT_OF(symbols), rtc, &ignored) ||
        rtc->nvrtcVersion(&major, &minor) != 0 || !dladdr(dlsym(library, "nvrtcVersion"), &found) ||
        !realpath(found.dli_fname, rtc->folder))
        return;
    *strrchr(rtc->folder, '/') = '\0';
    rtc->version = 1000 * major + 10 * minor;
    /* NVRTC opens this by name, and would not find it outside the loader's path. */
    char builtins[PATH_MAX];
    snprintf(builtins, sizeof builtins, "%s/libnvrtc-builtins.so.%d.%d", rtc->folder, major, minor);
    dlopen(builtins, RTLD_LAZY | RTLD_LOCAL);
}

/* NULL if that place has none. Each is tried once, and only when it is needed. */
static const nvrtc *find_library(size_t soname, place which) {
    static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;
    static nvrtc loaded[COUNT_OF(SONAMES)][PLACE_COUNT];
    static bool tried[COUNT_OF(SONAMES)][PLACE_COUNT];
    nvrtc *own = &loaded[soname][which];
    char tail[64], path[PATH_MAX];
    snprintf(tail, sizeof tail, "{lib64,lib}/%s", SONAMES[soname]);
    pthread_mutex_lock(&loading);
    if (!tried[soname][which] && which == ON_LOADERS_PATH)
        load(own, SONAMES[soname]);
    else if (!tried[soname][which] && find_in_place(which, tail, path))
        load(own, path);
    tried[soname][which] = true;
    pthread_mutex_unlock(&loading);
    return own->version ? own : NULL;
}

static bool supports(const nvrtc *rtc, const char *arch) {
    int count = 0, archs[128];
    if (rtc->nvrtcGetNumSupportedArchs(&count) != 0 || count > (int)COUNT_OF(archs) ||
        rtc->nvrtcGetSupportedArchs(archs) != 0 || strncmp(arch, "sm_", 3) != 0)
        return false;
    while (count--)
        if (archs[count] == strtol(arch + 3, NULL, 10))
            return true;
    return false;
}

/* Among the sonames in [first, end). With no `arch`, any will do. */
static const nvrtc *find_best(size_t first, size_t end, const char *arch) {
    for (size_t soname = first; soname < end && soname < COUNT_OF(SONAMES); soname++)
        for (place which = 0; which < PLACE_COUNT; which++) {
            const nvrtc *rtc = find_library(soname, which);
            if (rtc && (!arch || supports(rtc, arch)))
                return rtc;
        }
    return NULL;
}

const nvrtc *nvrtc_choose(const device_info *device, kerf_error *err) {
    int driver_major = device->driver_version ? device->driver_version / 1000 : NEWEST_MAJOR;
    size_t too_new = driver_major < NEWEST_MAJOR ? (size_t)(NEWEST_MAJOR - driver_major) : 0;
    const nvrtc *rtc = find_best(too_new, SIZE_MAX, device->model.arch);
    if (rtc)
        return rtc;
    if ((rtc = find_best(0, too_new, device->model.arch)))
        error_set(
            err, KERF_NO_COMPILER,
            "NVRTC %d is too new for this driver; update the driver, or point CUDA_HOME at CUDA %d",
            rtc->version / 1000, driver_major);
    else if (find_best(0, SIZE_MAX, NULL))
        error_set(err, KERF_NO_COMPILER,
                  "the installed NVRTC does not support %s; install a CUDA toolkit that does",
                  device->model.arch);
    else
        error_set(
            err, KERF_NO_COMPILER,
            "NVRTC (libnvrtc.so.%d or older) was not found; install the CUDA toolkit, or point CUDA_HOME at it",
            driver_major);
    return NULL;
}

/* First those that came with the library: a toolkit's, conda's, a wheel's, or Debian's. */
static bool find_headers(const nvrtc *rtc, char out[PATH_MAX]) {
    bool exists = find_first(rtc->folder,
                             "{..,../targets/*,../../cuda_runtime,../..}/include/cuda_fp16.h", out);
    for (place which = 0; !exists && which < PLACE_COUNT; which++)
        exists = find_in_place(which, "{.,targets/*}/include/cuda_fp16.h", out);
    if (exists)
        *strrchr(out, '/') = '\0';
    return exists;
}

void nvrtc_write_header_options(const nvrtc *rtc, text *out) {
    char folder[PATH_MAX], pattern[2 * PATH_MAX];
    if (!find_headers(rtc, folder))
        return;
    /* CUDA 12's wheels keep CUB and crt/ in packages of their own. */
    snprintf(pattern, sizeof pattern,
             "%s{,/cccl,/../../cuda_cccl/include,/../../cuda_nvcc/include}", folder);
    glob_t found = {0};
    if (glob(pattern, GLOB_BRACE | GLOB_ONLYDIR, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc; i++)
            text_printf(out, "-I%s\n", found.gl_pathv[i]);
    globfree(&found);
}
