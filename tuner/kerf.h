/* libkerf: the best stored launch configuration of a GPU kernel, and plans that run it.
 *
 *     kerf_open("app.db", &db, &err);
 *     kerf_plan_create(db, &(kerf_request){.space = "gaussian", .size = {w, h}}, &plan, &err);
 *     kerf_plan_run_host(plan, (void *[]){src, dst}, 2, &err);
 *
 * The library never prints, exits, forks or tunes. It opens GPU drivers only when a call needs one,
 * and returns with the caller's CUDA context, signal handlers and locale as it found them.
 *
 * Errors: a function that returns kerf_status fills `err`, which may be NULL, when it fails, and
 * sets its out parameter to NULL.
 * Ownership: the caller owns each handle it receives. Handles outlive one another freely, and
 * releasing NULL does nothing. A string or struct reached through a handle lives as long as it.
 * Threads: any number may share a kerf_db or a kerf_answer. A kerf_plan serves one at a time. */
#ifndef KERF_H
#define KERF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KERF_VERSION "0.2.0"
#define KERF_MAX_SIZES 8

#if defined(__GNUC__)
#define KERF_API __attribute__((visibility("default")))
#else
#define KERF_API
#endif

/* Later versions may add codes at the end. */
typedef enum kerf_status {
    KERF_OK = 0,
    KERF_BAD_INPUT, /* a request, a space or a file that the caller must correct */
    KERF_NOT_FOUND, /* no such database, no match for KERF_REQUIRE_EXACT, or only one that fails */
    KERF_NO_MEMORY, /* on the host or on the device */
    KERF_IO_ERROR,  /* a full disk, a read-only folder, a lock held too long */
    KERF_BAD_DATABASE,   /* not kerf's, damaged, or from a newer version */
    KERF_NO_DEVICE,      /* no such device or driver */
    KERF_NO_COMPILER,    /* no NVRTC for the device, or no stored binary of what needs nvcc */
    KERF_COMPILE_FAILED, /* the message holds the compiler's errors */
    KERF_LAUNCH_FAILED,  /* the device refused the launch, and is still usable */
    KERF_DEVICE_LOST,    /* a kernel faulted; the context is unusable */
    KERF_CANCELLED       /* libkerf-tune only: the caller's listener asked for it */
} kerf_status;

typedef struct kerf_error {
    kerf_status code;
    char message[1020];
} kerf_error;

/* The version of the library that is loaded; KERF_VERSION is the one compiled against. */
KERF_API const char *kerf_version(void);

/* ---- Databases ---- */

typedef struct kerf_db kerf_db;

/* Opens a database to read. NULL means $KERF_DB, else kerf/kerf.db under the XDG data folder.
 * Creates nothing. A missing or damaged file still gives a handle: its answers are defaults, and
 * kerf_answer_reason() says why. Lookups see what other processes store later. */
KERF_API kerf_status kerf_open(const char *path, kerf_db **out, kerf_error *err);

/* KERF_OK if the file can be read now, else the cause. */
KERF_API kerf_status kerf_db_check(kerf_db *db, kerf_error *err);

/* Also releases the contexts that the handle kept alive from one plan to the next. */
KERF_API void kerf_close(kerf_db *db);

/* ---- Requests ---- */

typedef enum kerf_objective {
    KERF_KERNEL_TIME = 0, /* buffers on the device */
    KERF_END_TO_END       /* host memory to host memory, in bands over streams */
} kerf_objective;

enum {
    KERF_REQUIRE_EXACT = 1, /* KERF_NOT_FOUND unless this device and size have a current result */
    KERF_ALLOW_HINTS = 2,   /* lookups only: prefer a stale or imported result to the default */
    /* Plans only: unless this device and size were tuned, time up to 8 stored winners on scratch
     * data, and take the quickest whose output is the default's. It starts no compile after 2 s,
     * and the choice is kept in the cache folder. */
    KERF_MEASURE = 4
};

/* Sets a size, constant or scalar, or pins a parameter. */
typedef struct kerf_setting {
    const char *name;
    double number;
    const char *text; /* if not NULL, the value as it would be typed, and `number` is ignored */
} kerf_setting;

/* Start from all zeros: a field left out means the default. Nothing in it is kept by a call. */
typedef struct kerf_request {
    /* A built-in's name, a path to a space file, a name in the database, or a space's JSON text. */
    const char *space;
    /* In the order of the space's "size". A plan needs each, here or as a setting; a lookup takes 0
     * as the space's own. */
    int64_t size[KERF_MAX_SIZES];
    const kerf_setting *settings;
    size_t setting_count;
    /* "cuda:N" for CUDA ordinal N, "opencl:N", "cuda", "opencl", or a model's name or part of it.
     * A lookup by name loads no driver. NULL: a CUDA GPU, else an OpenCL GPU, else the CPU. */
    const char *device;
    const char *backend; /* "cuda" or "opencl": settles a name known under both */
    void *cl_device;     /* a cl_device_id, in place of `device` */
    void *cl_context;    /* plans: the cl_context of the caller's buffers; NULL: a private one */
    kerf_objective objective;
    unsigned flags;
    void *reserved[8]; /* zero; later versions take their new fields from here */
} kerf_request;

/* ---- Lookup ---- */

typedef struct kerf_answer kerf_answer;

/* Later versions may add to these two at their ends, so compare for equality. */
typedef enum kerf_match {
    KERF_MATCH_EXACT = 0,
    KERF_MATCH_NEAREST_SIZE,
    KERF_MATCH_OTHER_DEVICE,
    KERF_MATCH_DEFAULT
} kerf_match;

typedef enum kerf_standing {
    KERF_CURRENT = 0, /* verified for this source, or the default */
    KERF_STALE,       /* measured with another version of the source */
    KERF_IMPORTED     /* measured by another tuner, and not verified */
} kerf_standing;

/* The library allocates the next two structs, and later versions may add fields at their ends. */
typedef struct kerf_value {
    const char *name;
    const char *text; /* as it reaches the source */
    double number;    /* NaN for a string */
} kerf_value;

typedef struct kerf_launch {
    const char *kernel;
    uint64_t grid[3]; /* in blocks, on both back ends */
    uint64_t block[3];
    uint64_t shared_bytes; /* dynamic shared or __local memory */
} kerf_launch;

/* Finds the best stored configuration that is valid at the size asked: exact, else the nearest
 * size, else a similar device, else the default. Never compiles, launches or writes.
 * `db` may be NULL, for the default database. A handle reads each space file once. */
KERF_API kerf_status kerf_lookup(kerf_db *db, const kerf_request *request, kerf_answer **out,
                                 kerf_error *err);
KERF_API void kerf_answer_free(kerf_answer *answer);

KERF_API kerf_match kerf_answer_match(const kerf_answer *answer);
KERF_API kerf_standing kerf_answer_standing(const kerf_answer *answer);
/* One sentence on why this answer was chosen. */
KERF_API const char *kerf_answer_reason(const kerf_answer *answer);
/* The model and back end on which it was tuned; for a default, those asked for. */
KERF_API const char *kerf_answer_device(const kerf_answer *answer);
KERF_API const char *kerf_answer_backend(const kerf_answer *answer);
/* The time at the tuned size; NaN for a default. */
KERF_API double kerf_answer_time_ms(const kerf_answer *answer);
/* Not 0 if kerf verified the configuration on this device and driver, at this size or over a range
 * that holds it. */
KERF_API int kerf_answer_verified_here(const kerf_answer *answer);
/* The least and the greatest length of size `index` between which it was verified. 0 if it has no
 * such range. */
KERF_API int kerf_answer_verified_range(const kerf_answer *answer, size_t index, int64_t *least,
                                        int64_t *greatest);
/* Not 0 if it was tuned with an earlier version of the source, and has since been checked under
 * this one. Its time is the earlier version's. */
KERF_API int kerf_answer_carried(const kerf_answer *answer);
/* NULL, or how the configuration is known to fail. Only a default is ever given so, when nothing
 * else is known to work; a plan is then refused. */
KERF_API const char *kerf_answer_failure(const kerf_answer *answer);
/* Writes the whole answer as `kerf query --json` prints it. As snprintf() does, it writes at most
 * `capacity` bytes and returns the length of the whole; 0 if memory runs out. */
KERF_API size_t kerf_answer_json(const kerf_answer *answer, char *json, size_t capacity);
/* "#define NAME VALUE" lines for the constants and parameters. */
KERF_API const char *kerf_answer_defines(const kerf_answer *answer);
/* The parameter or constant of that name, or NULL. */
KERF_API const kerf_value *kerf_answer_find(const kerf_answer *answer, const char *name);

/* These four return NULL past the last index. A default has no tuned size. Launches are in order,
 * for the whole of the size asked. */
KERF_API const kerf_value *kerf_answer_parameter(const kerf_answer *answer, size_t index);
KERF_API const kerf_value *kerf_answer_constant(const kerf_answer *answer, size_t index);
KERF_API const kerf_value *kerf_answer_tuned_size(const kerf_answer *answer, size_t index);
KERF_API const kerf_launch *kerf_answer_launch(const kerf_answer *answer, size_t index);

/* ---- Plans ---- */

typedef struct kerf_plan kerf_plan;

/* Looks up, then loads the kernels from the compile cache or compiles them. Those that need nvcc
 * come from the cache or from the database, where tuning stored the winner's. A stored
 * configuration that this device refuses gives way to the default. On CUDA the plan lives in the
 * calling thread's current context if that is on the device, else in the device's primary context.
 * Where NVRTC is missing and the request names no device or back end, the plan is made through
 * OpenCL. `db` may be NULL, for the default database. */
KERF_API kerf_status kerf_plan_create(kerf_db *db, const kerf_request *request, kerf_plan **out,
                                      kerf_error *err);
/* Work queued by kerf_plan_run() must have finished. */
KERF_API void kerf_plan_destroy(kerf_plan *plan);

/* What the plan runs. The plan owns it. */
KERF_API const kerf_answer *kerf_plan_answer(const kerf_plan *plan);

/* A plan takes the space's "in", "out" and "inout" buffers, in the order declared. They are dense
 * unless the space gives a pitch. A type is named as in a space, such as "f32". Past the last index
 * the name and the type are NULL, and the size is 0. */
KERF_API const char *kerf_plan_buffer_name(const kerf_plan *plan, size_t index);
KERF_API const char *kerf_plan_buffer_type(const kerf_plan *plan, size_t index);
KERF_API size_t kerf_plan_buffer_bytes(const kerf_plan *plan, size_t index);

/* Queues the steps and returns without waiting. CUDA: device pointers, aligned to 16 bytes, and a
 * CUstream or cudaStream_t (NULL: the default stream). OpenCL: cl_mem handles and an in-order
 * cl_command_queue of the request's context. Runs of one plan share its scratch memory, so they
 * must not overlap: use one stream, or one plan for each. An output shares no memory with another
 * buffer. A KERF_KERNEL_TIME plan allocates nothing here, so a CUDA graph can capture the call. */
KERF_API kerf_status kerf_plan_run(kerf_plan *plan, void *const *buffers, size_t count, void *queue,
                                   kerf_error *err);

/* Uploads, runs and downloads, and returns when the outputs are complete. A KERF_END_TO_END plan
 * overlaps the three. Any host memory works; pinned memory is several times faster. An output may
 * be an input's memory. */
KERF_API kerf_status kerf_plan_run_host(kerf_plan *plan, void *const *buffers, size_t count,
                                        kerf_error *err);

/* Waits for all the work in the plan's context, whichever queue it went to. */
KERF_API kerf_status kerf_plan_wait(kerf_plan *plan, kerf_error *err);

/* Pinned host memory of buffer `index`'s size, owned by the plan; the same on every call. */
KERF_API kerf_status kerf_plan_host_buffer(kerf_plan *plan, size_t index, void **out,
                                           kerf_error *err);

/* Replaces the contents of a "table" buffer, which the plan otherwise fills as the space says.
 * Work queued by kerf_plan_run() must have finished. */
KERF_API kerf_status kerf_plan_set_table(kerf_plan *plan, const char *name, const void *data,
                                         size_t bytes, kerf_error *err);

/* Gives one of the space's scalars a value for the runs from now on. Runs that are queued or
 * captured keep theirs. If only kernels' arguments depend on it, this allocates and waits for
 * nothing, and may be called before every run and during a capture. Where a table, scratch memory
 * or a macro depends on it, this waits for the queued runs and remakes those, so a graph must be
 * captured again. A value that changes the size of one of the caller's buffers is refused. A
 * failure changes nothing, and kerf_plan_answer() stays as it was. */
KERF_API kerf_status kerf_plan_set_scalar(kerf_plan *plan, const char *name, double number,
                                          kerf_error *err);
/* The same, for an integer that a double cannot hold. */
KERF_API kerf_status kerf_plan_set_integer(kerf_plan *plan, const char *name, int64_t number,
                                           kerf_error *err);

/* ---- CUDA, for bindings that do not link to its driver. Each call starts the driver. ---- */

/* The calling thread's current CUcontext, or NULL. */
KERF_API void *kerf_cuda_context(void);
/* Not 0 if work on this stream is being captured in a graph. */
KERF_API int kerf_cuda_is_capturing(void *stream);
/* The ordinal of the device that holds `memory`. KERF_BAD_INPUT if none does. */
KERF_API kerf_status kerf_cuda_find_device(const void *memory, int *ordinal, kerf_error *err);
/* Waits for the work in the context that a plan on that device would use, then copies. */
KERF_API kerf_status kerf_cuda_read(void *host, const void *memory, size_t bytes, kerf_error *err);

#ifdef __cplusplus
}
#endif
#endif
