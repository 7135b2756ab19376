#include "tuner/worker/worker.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/must.h"
#include "tuner/backend/devices.h"
#include "tuner/compile/cache.h"
#include "tuner/compile/compile.h"

#include <fcntl.h>
#include <malloc.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static watch *shared_watch;

void worker_announce(worker_phase phase, double seconds) {
    shared_watch->deadline = clock_now() + seconds;
    shared_watch->phase = phase;
}

void worker_announce_config(size_t index) {
    shared_watch->config_index = (int)index;
}

bool worker_find_device(device_info *device, kerf_error *err) {
    const device_info *list;
    size_t count;
    if (!devices_list(device->model.backend, &list, &count, err))
        return false;
    if ((size_t)device->ordinal >= count ||
        !model_same(&list[device->ordinal].model, &device->model))
        return fail(err, KERF_NO_DEVICE, "%s is no longer there", device->model.name);
    *device = list[device->ordinal];
    return true;
}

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

static void serve_compile(message *m) {
    static gpu_context ctx;
    device_info device;
    program source;
    message_take(m, &device, sizeof device);
    must_succeed(program_read(m->bytes.data + m->read, m->bytes.length - m->read, &source));
    if (device.compiles_per_block)
        ask_for_block_sizes(source.blocks);
    keep_freed_memory();
    compile_reply reply = {0};
    binary code = {0};
    bool ok = open_to_compile(&ctx, &device, &reply.err);
    double start = clock_now();
    if (ok && cache_compile(&ctx, &source, &code, &reply.err))
        reply = (compile_reply){.binary_hash = hash_bytes(0, code.code.data, code.code.length)};
    reply.ms = 1e3 * (clock_now() - start);
    binary_free(&code);
    message_start(m, REQUEST_COMPILE, &reply, sizeof reply);
}

/* The controller may be killed while a kernel hangs; its end of the socket closes either way. */
static void *die_with_controller(void *unused) {
    (void)unused;
    while (poll(&(struct pollfd){.fd = WORKER_SOCKET, .events = POLLRDHUP}, 1, -1) <= 0)
        continue;
    kill(-getpid(), SIGKILL); /* the group: a compiler may have started a linker */
    _exit(1);
}

void worker_main(const worker_tools *tools) {
    shared_watch = mmap(NULL, WATCH_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, WORKER_STORE, 0);
    if (shared_watch == MAP_FAILED) {
        fputs("kerf: " WORKER_ARGUMENT " is for kerf's own use\n", stderr);
        _exit(2);
    }
    prctl(PR_SET_NAME, "kerf");
    fcntl(WORKER_SOCKET, F_SETFD, FD_CLOEXEC);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* crashes are expected */
    pthread_t watcher;
    must_succeed(pthread_create(&watcher, NULL, die_with_controller, NULL) == 0);
    message m = {0};
    request_kind kind;
    for (bool alive = true; alive && message_receive(WORKER_SOCKET, &m, &kind);) {
        if (kind == REQUEST_COMPILE)
            serve_compile(&m);
        else
            alive = serve_run(tools, kind, &m);
        worker_announce(PHASE_HOST, INFINITY);
        alive = message_send(WORKER_SOCKET, &m) && alive;
    }
    _exit(0);
}
