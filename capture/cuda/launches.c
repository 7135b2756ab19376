/* Launches: all are counted, some are timed, and a few are taken. */
#include "capture/cuda/api.h"
#include "capture/handles.h"

static handle_table activities = HANDLE_TABLE;
static _Atomic bool makes_graphs;

/* The launch that this thread is in the middle of. */
static _Thread_local struct {
    launch_orders orders;
    void *stream, *start;
    take *take;
    bool is_sound;
    int capture_mode;
} current;

void note_graph_capture(void) {
    makes_graphs = true;
}

void forget_functions(void) {
    handles_clear(&activities);
}

static kernel_activity *activity_of(const cuda_launch *launch) {
    kernel_activity *activity = handles_get(&activities, launch->function);
    if (!activity && launch->name && (activity = session_find_kernel(BACKEND_CUDA, launch->name)))
        handles_put(&activities, launch->function, activity);
    return activity;
}

static bool goes_into_a_graph(void *stream) {
    int status = 0;
    return makes_graphs && (driver.cuStreamIsCapturing(stream, &status) || status);
}

/* The driver would otherwise load it in the middle of its timing. NULL if it is unknown. */
static void *load_function(void *handle) {
    void *module, *function = handle;
    if (driver.cuFuncGetModule(&module, handle) && driver.cuKernelGetFunction(&function, handle))
        return NULL;
    driver.cuFuncLoad(function);
    return function;
}

void launch_begins(const cuda_launch *launch) {
    enum { RELAXED = 2 }; /* so that another thread's graph capture is not spoilt */
    const launch_config *config = &launch->config;
    kernel_activity *activity = activity_of(launch);
    current.orders = (launch_orders){0};
    if (!activity)
        return;
    thread_shape shape;
    for (int axis = 0; axis < 3; axis++) {
        shape.block[axis] = config->block[axis];
        shape.threads[axis] = (uint64_t)config->block[axis] * config->grid[axis];
    }
    bool is_in_graph = goes_into_a_graph(config->stream);
    current.orders = session_count_launch(
        activity, &shape, is_in_graph ? "it runs inside a CUDA graph; run without graphs" : NULL);
    if (is_in_graph)
        current.orders.sample_weight = 0;
    if (!current.orders.sample_weight)
        return;
    current.capture_mode = RELAXED;
    driver.cuThreadExchangeStreamCaptureMode(&current.capture_mode);
    void *function = load_function(launch->function);
    current.stream = config->stream;
    current.take =
        current.orders.take ? take_begin(&current.orders, &CUDA_MEMORY, config->stream) : NULL;
    if (current.take) {
        current.take->launch.shape = shape;
        current.is_sound = snapshot_launch(current.take, launch, function);
    }
    current.start = time_start(config->stream);
}

void launch_ends(int status) {
    const launch_orders *orders = &current.orders;
    if (orders->kernel && status)
        session_uncount_launch(orders);
    if (!orders->sample_weight)
        return;
    time_stop(current.start, current.stream, status ? NULL : orders);
    take *t = current.take;
    if (t && current.is_sound && status)
        current.is_sound =
            fail(&t->err, KERF_LAUNCH_FAILED, "the driver refused it: CUDA error %d", status);
    if (t)
        take_end(t, current.is_sound && snapshot_wait(t) && take_save_after(t));
    times_collect();
    driver.cuThreadExchangeStreamCaptureMode(&current.capture_mode);
}
