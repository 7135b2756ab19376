/* The driver loads this library as it starts, and CUPTI then reports each launch. That reaches a
 * program with a static CUDA runtime too. */
#include "capture/cuda/api.h"
#include "capture/interpose.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DOMAIN_DRIVER = 1, DOMAIN_RESOURCE = 3, MOST_CALLBACKS = 2048, HAS_A_SUBSCRIBER = 39 };
enum { CONTEXT_ENDING = 2, MODULE_LOADED = 6, MODULE_UNLOADING = 7 };

/* The starts of CUpti_CallbackData, CUpti_ResourceData and CUpti_ModuleResourceData. */
typedef struct driver_call {
    int is_exit;
    const char *function_name;
    const void *parameters;
    const int *status;
    const char *kernel_name;
} driver_call;

typedef struct resource_news {
    void *context, *stream;
    const struct {
        uint32_t id;
        size_t bytes;
        const char *code;
    } * module;
} resource_news;

/* The parameters of cuLaunchKernel; cuLaunchCooperativeKernel's lack the last. */
typedef struct plain_launch {
    void *function;
    uint32_t grid[3], block[3], shared_bytes;
    void *stream, **arguments, **extra;
} plain_launch;

typedef struct extended_launch {
    const launch_config *config;
    void *function, **arguments, **extra;
} extended_launch;

typedef enum call_kind {
    CALL_OTHER,
    CALL_LAUNCH,
    CALL_COOPERATIVE_LAUNCH,
    CALL_EXTENDED_LAUNCH,
    CALL_GRAPH_CAPTURE,
    CALL_WAIT
} call_kind;

struct cuda_functions driver;
static call_kind kinds[MOST_CALLBACKS];

static call_kind kind_of(const char *name) {
    static const struct {
        const char *start;
        call_kind kind;
    } known[] = {{"cuLaunchKernelEx", CALL_EXTENDED_LAUNCH},
                 {"cuLaunchKernel", CALL_LAUNCH},
                 {"cuLaunchCooperativeKernelMulti", CALL_OTHER},
                 {"cuLaunchCooperativeKernel", CALL_COOPERATIVE_LAUNCH},
                 {"cuStreamBeginCapture", CALL_GRAPH_CAPTURE},
                 {"cuMemcpyDtoH_", CALL_WAIT},
                 {"cuMemcpy_", CALL_WAIT},
                 {"cuMemFree_", CALL_WAIT}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strncmp(name, known[i].start, strlen(known[i].start)) == 0)
            return known[i].kind;
    return strstr(name, "Synchronize") || strcmp(name, "cuMemcpy") == 0 ? CALL_WAIT : CALL_OTHER;
}

static cuda_launch read_launch(call_kind kind, const driver_call *call) {
    cuda_launch launch = {.name = call->kernel_name,
                          .is_cooperative = kind == CALL_COOPERATIVE_LAUNCH};
    if (kind == CALL_EXTENDED_LAUNCH) {
        const extended_launch *given = call->parameters;
        launch.function = given->function;
        launch.config = given->config ? *given->config : (launch_config){0};
        launch.arguments = given->arguments;
        launch.extra = given->extra;
    } else {
        const plain_launch *given = call->parameters;
        launch.function = given->function;
        memcpy(launch.config.grid, given->grid, sizeof given->grid);
        memcpy(launch.config.block, given->block, sizeof given->block);
        launch.config.shared_bytes = given->shared_bytes;
        launch.config.stream = given->stream;
        launch.arguments = given->arguments;
        launch.extra = kind == CALL_LAUNCH ? given->extra : NULL;
    }
    if (!launch.config.stream && strstr(call->function_name, "_ptsz"))
        launch.config.stream = (void *)2; /* CU_STREAM_PER_THREAD */
    return launch;
}

static void take_call(call_kind kind, const driver_call *call) {
    if (kind == CALL_GRAPH_CAPTURE) {
        note_graph_capture();
    } else if (kind == CALL_WAIT) {
        if (call->is_exit)
            times_collect();
    } else if (call->is_exit) {
        launch_ends(*call->status);
    } else {
        cuda_launch launch = read_launch(kind, call);
        launch_begins(&launch);
    }
}

static void on_callback(void *unused, int domain, uint32_t id, const void *data) {
    static _Thread_local bool is_inside; /* so the call is this library's own */
    (void)unused;
    if (domain == DOMAIN_RESOURCE && id == MODULE_LOADED) {
        const resource_news *news = data;
        module_keep(news->module->code, news->module->bytes);
    } else if (domain == DOMAIN_RESOURCE) {
        forget_functions();
    } else if (!is_inside && id < MOST_CALLBACKS) {
        is_inside = true;
        take_call(kinds[id], data);
        is_inside = false;
    }
}

static bool bind_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    bool ok = library != NULL;
#define BIND(name, parameters) ok = ok && (*(void **)&driver.name = dlsym(library, #name));
    CUDA_FUNCTIONS(BIND)
    return ok;
}

/* One that the program has loaded goes first, since a process can hold only one. */
static void *open_cupti(void) {
    static const char *const names[] = {"libcupti.so.13", "libcupti.so.12"};
    static const char *const places[] = {"lib64", "lib", "extras/CUPTI/lib64"};
    const char *roots[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), "/usr/local/cuda"};
    void *library = NULL;
    for (size_t i = 0; !library && i < 2 * COUNT_OF(names); i++)
        library =
            dlopen(names[i % COUNT_OF(names)], RTLD_LAZY | (i < COUNT_OF(names) ? RTLD_NOLOAD : 0));
    for (size_t root = 0; root < COUNT_OF(roots); root++)
        for (size_t i = 0; !library && roots[root] && i < COUNT_OF(places); i++) {
            char path[PATH_MAX];
            snprintf(path, sizeof path, "%s/%s/libcupti.so", roots[root], places[i]);
            library = dlopen(path, RTLD_LAZY);
        }
    return library;
}

static void subscribe_through(void *cupti) {
    int (*subscribe)(void **, __typeof__(on_callback) *, void *) = dlsym(cupti, "cuptiSubscribe");
    int (*enable)(uint32_t, void *, int, uint32_t) = dlsym(cupti, "cuptiEnableCallback");
    int (*get_name)(int, uint32_t, const char **) = dlsym(cupti, "cuptiGetCallbackName");
    void *subscriber;
    int status = subscribe && enable && get_name ? subscribe(&subscriber, on_callback, NULL) : -1;
    if (status == HAS_A_SUBSCRIBER)
        session_report("a profiler is attached to it already, and CUPTI takes only one");
    else if (status)
        session_report("CUPTI did not start: error %d", status);
    if (status)
        return;
    for (uint32_t id = 1; id < MOST_CALLBACKS; id++) {
        const char *name = NULL;
        if (get_name(DOMAIN_DRIVER, id, &name) == 0 && name && (kinds[id] = kind_of(name)))
            enable(1, subscriber, DOMAIN_DRIVER, id);
    }
    enable(1, subscriber, DOMAIN_RESOURCE, CONTEXT_ENDING);
    enable(1, subscriber, DOMAIN_RESOURCE, MODULE_LOADED);
    enable(1, subscriber, DOMAIN_RESOURCE, MODULE_UNLOADING);
}

EXPORTED int InitializeInjection(void);
int InitializeInjection(void) {
    if (!session_join())
        return 1;
    void *cupti = open_cupti();
    if (!cupti)
        session_report("CUDA's libcupti was not found; install the toolkit, or set CUDA_HOME");
    else if (!bind_driver())
        session_report("capture needs the driver of CUDA 12.4 or later");
    else
        subscribe_through(cupti);
    return 1;
}
