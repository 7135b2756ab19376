/* CUDA and OpenCL behind one table of functions. Drivers are opened when first needed.
 *
 * A failure's code tells what is left: KERF_LAUNCH_FAILED and KERF_NO_MEMORY leave the context
 * usable, KERF_DEVICE_LOST does not. Handles are the driver's own, so an application's serve too.
 */
#pragma once

#include "base/model.h"
#include "base/text.h"
#include "tuner/space/element.h"
#include "tuner/space/sampling.h"

enum { MAX_DEVICES = 64 };

/* One physical device. Plain data, apart from `handle`, so it can be sent to another process. */
typedef struct device_info {
    device_model model;
    int ordinal;        /* in its back end's list, or -1 */
    char uuid[33];      /* in hexadecimal; "" if unknown */
    char driver[128];   /* its name and version */
    int driver_version; /* CUDA's, as in 13000 */
    uint64_t memory_bytes, max_allocation, cache_bytes;
    uint64_t view_alignment; /* in bytes, of a view's offset; 0 for any */
    bool compiles_per_block; /* the driver makes separate code for each block size */
    bool shares_host_memory; /* a CPU, or a GPU with no memory of its own */
    bool is_exclusive;       /* one process at a time may open it */
    bool is_behind_mps;      /* its clients share one context, and so each other's faults */
    void *handle;            /* OpenCL's cl_device_id */
} device_info;

/* What to compile. Lists have a newline after each item. */
typedef struct program {
    const char *source_name, *source;
    uint64_t source_hash;
    compiler_choice compiler;
    const char *prologue; /* #define lines, put before the source */
    const char *options;
    const char *kernels; /* their names, as written in the space */
    const char *symbols; /* __constant__ arrays inside namespaces */
    const char *blocks;  /* a hint: the launch shapes it will run with, from launch_shape() */
} program;

/* A zeroed binary is empty. */
typedef struct binary {
    text code;
    /* A line for each kernel and then each symbol of the program: its name in the code, then for
     * each parameter a space, a parameter_kind and its size in bytes (0 if unknown). */
    text entries;
    text options;  /* that the driver must be given again when it loads the code */
    text compiler; /* its name and version */
    text note;     /* for the user: why that compiler was used, if it is not the first choice */
    /* From a compiler that libkerf cannot start: PTX, which a driver turns into code for other
     * devices too. */
    text portable;
} binary;

typedef enum parameter_kind {
    PARAMETER_BUFFER = 'p',
    PARAMETER_LOCAL = 'l',
    PARAMETER_INTEGER = 'i',
    PARAMETER_FLOAT = 'f',
    PARAMETER_OPAQUE = 'b', /* a struct, or anything else that only has a size */
    PARAMETER_IMAGE = 't',
    PARAMETER_SAMPLER = 's',
    PARAMETER_USES_TEXTURES = 'T', /* after the last: the kernel uses one, which is only a number */
    PARAMETER_UNKNOWN = '?'        /* the driver does not say */
} parameter_kind;

typedef struct kernel {
    void *handle;
    int64_t max_threads;
    int64_t registers, shared_bytes, spill_bytes; /* -1 if unknown */
} kernel;

typedef struct launch {
    uint64_t grid[3], block[3], shared_bytes;
    uint64_t cluster[3]; /* all 0 for none */
    bool cooperative;
    bool driver_block; /* only the product of grid and block counts, where the driver can choose */
    size_t arg_count;
    void **args; /* NULL for __local memory */
    size_t *arg_bytes;
} launch;

/* A texture or surface, and the rows in plain memory that it is copied from and to. */
typedef struct image_format {
    element_type type; /* of a channel */
    size_t channels, width, height, pitch_bytes;
    bool writable;
    sampling sampling;
} image_format;

typedef struct device_image {
    void *storage;
    void *argument; /* what a kernel is passed */
} device_image;

enum { TENSOR_MAP_BYTES = 128, TENSOR_MAP_ALIGNMENT = 64, TENSOR_MAP_AXES = 5 };

/* The fastest axis comes first. */
typedef struct tensor_layout {
    element_type type;
    uint32_t axis_count, swizzle_bytes, box[TENSOR_MAP_AXES];
    uint64_t lengths[TENSOR_MAP_AXES], stride_bytes[TENSOR_MAP_AXES];
} tensor_layout;

typedef struct host_memory {
    void *data, *handle;
} host_memory;

/* Rows that lie `pitch` bytes apart, on the host and on the device. */
typedef struct padded_rows {
    void *host, *device;
    size_t first; /* the device's row that the host's first one goes with */
    size_t count, bytes, pitch;
} padded_rows;

typedef struct gpu_context {
    const struct backend *backend;
    device_info device;
    void *handle;
    bool was_current; /* CUDA: it is the calling thread's, which nothing here keeps alive */
    void *state;      /* the back end's own */
} gpu_context;

typedef struct backend {
    const backend_traits *traits;
    /* Lists at most MAX_DEVICES. No driver or no device is KERF_NO_DEVICE, with the reason. */
    bool (*list)(device_info *out, size_t *count, kerf_error *err);
    /* Optional: describes a device from the driver's handle. */
    bool (*describe)(void *handle, device_info *out, kerf_error *err);

    /* ctx->device is set. ctx->handle is the caller's context to share, or NULL. */
    bool (*open)(gpu_context *ctx, kerf_error *err);
    void (*close)(gpu_context *ctx);
    /* Optional: bracket all calls below. `enter` says whether `leave` is needed. */
    bool (*enter)(gpu_context *ctx);
    void (*leave)(gpu_context *ctx);

    bool (*load)(gpu_context *ctx, const binary *code, void **module, kerf_error *err);
    void (*unload)(void *module);
    /* Optional, where a module holds no data: it then takes one more `unload`. */
    void (*share_module)(void *module);
    /* `shared_bytes` is the most dynamic shared memory that it will be launched with. */
    bool (*find_kernel)(gpu_context *ctx, void *module, const char *name, uint64_t shared_bytes,
                        kernel *out, kerf_error *err);
    void (*release_kernel)(void *handle); /* optional */
    /* Optional. False if the module has no such array. */
    bool (*find_symbol)(void *module, const char *name, void **memory, size_t *bytes);

    bool (*allocate)(gpu_context *ctx, size_t bytes, void **memory, kerf_error *err);
    void (*release)(void *memory);
    /* Optional: the size of an allocation, for a back end whose handles are no addresses. */
    size_t (*memory_bytes)(void *memory);
    /* Part of an allocation or of a view, from a multiple of the device's `view_alignment`. 4096 is
     * one. */
    bool (*view)(void *memory, size_t offset, size_t bytes, void **out, kerf_error *err);
    void (*release_view)(void *view); /* optional */
    bool (*allocate_host)(gpu_context *ctx, size_t bytes, host_memory *out, kerf_error *err);
    void (*release_host)(gpu_context *ctx, host_memory memory);
    /* Optional: device memory that is the host's own, until `release`. False if the device would
     * copy it, or cannot use it. `publish` waits until the host sees the kernels' writes. */
    bool (*borrow_host)(gpu_context *ctx, void *data, size_t bytes, void **memory);
    bool (*publish)(void *queue, void *memory, size_t bytes, kerf_error *err);

    bool (*create_image)(gpu_context *ctx, const image_format *format, device_image *out,
                         kerf_error *err);
    void (*release_image)(const image_format *format, device_image image);
    /* These three exist where the traits say so. */
    bool (*create_sampler)(gpu_context *ctx, sampling how, void **sampler, kerf_error *err);
    void (*release_sampler)(void *sampler);
    bool (*encode_tensor_map)(const tensor_layout *layout, void *memory, void *out,
                              kerf_error *err);

    bool (*create_queue)(gpu_context *ctx, void **queue, kerf_error *err);
    void (*destroy_queue)(void *queue);
    /* These seven only queue the work. Host memory must stay untouched until `finish`. */
    bool (*launch)(gpu_context *ctx, void *queue, void *kernel, const launch *how, kerf_error *err);
    bool (*fill)(gpu_context *ctx, void *queue, void *memory, uint32_t pattern,
                 size_t pattern_bytes, size_t bytes, kerf_error *err);
    bool (*copy)(gpu_context *ctx, void *queue, void *to, void *from, size_t bytes,
                 kerf_error *err);
    bool (*copy_image)(gpu_context *ctx, void *queue, const image_format *format,
                       device_image image, void *memory, bool to_image, kerf_error *err);
    bool (*upload)(void *queue, void *to, const void *from, size_t bytes, kerf_error *err);
    bool (*download)(void *queue, void *to, void *from, size_t offset, size_t bytes,
                     kerf_error *err);
    /* Leaves the padding alone, on both sides. */
    bool (*move_rows)(void *queue, const padded_rows *rows, bool to_device, kerf_error *err);
    void (*submit)(void *queue); /* optional: starts what is queued */
    bool (*finish)(void *queue, kerf_error *err);
    /* Waits for the launches so far, whichever queue they went to. */
    bool (*drain)(gpu_context *ctx, kerf_error *err);

    /* Times, on the device, the launches, fills and copies queued between the two. With `hold` the
     * queue waits until all are queued, which is safe for a few hundred that have run before.
     * `stop_timer` waits for them, and must follow every `start_timer` that succeeded. */
    bool (*start_timer)(gpu_context *ctx, void *queue, bool hold, kerf_error *err);
    bool (*stop_timer)(gpu_context *ctx, void *queue, double *ms, kerf_error *err);
} backend;

extern const backend *const BACKENDS[BACKEND_COUNT];

/* `shared` is the caller's cl_context, or NULL. */
bool context_open(gpu_context *ctx, const device_info *device, void *shared, kerf_error *err);
/* Does nothing to a zeroed or failed context. */
void context_close(gpu_context *ctx);
/* For a back end whose compiler needs no context, this opens nothing. */
bool context_open_to_compile(gpu_context *ctx, const device_info *device, kerf_error *err);
/* Whether a KERF_DEVICE_LOST came from the driver ending a kernel that ran too long. */
bool error_is_watchdog(const kerf_error *err);
/* Whether a device would not open only because it is in use. */
bool error_is_taken(const kerf_error *err);
void binary_free(binary *code);
/* The variant of a kernel that PoCL would compile for this launch, in its own notation. */
short_text launch_shape(const launch *how);
