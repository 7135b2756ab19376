/* The few terms that every layer shares. Databases and JSON output hold their names. */
#pragma once

#include "base/error.h"

typedef enum backend_id { BACKEND_CUDA, BACKEND_OPENCL, BACKEND_COUNT } backend_id;
extern const char *const BACKEND_NAMES[BACKEND_COUNT];

/* How back ends differ. Code outside a back end asks these, and not which one it has. */
typedef struct backend_traits {
    const char *extension; /* of its source files */
    /* Memory is named by address, so it may lie in a struct and start at any element. Otherwise it
     * is named by a handle. */
    bool has_addresses;
    bool has_symbols;        /* the host can fill a source's __constant__ arrays */
    bool has_dynamic_shared; /* shared memory belongs to the launch, and is no argument */
    bool has_samplers;       /* how a texture is read is an argument of its own */
    bool has_cooperative_launches;
    bool has_clusters;        /* and tensor maps, from compute capability 9.0 */
    bool has_toolkit_headers; /* an #include may name a header that comes with the compiler */
    /* The driver is the compiler. So compiling takes a context on the device, a binary serves only
     * that device and driver, and a kernel's first launch may compile further. */
    bool driver_compiles;
    bool takes_callers_context;    /* device memory is of use only in a context that is passed in */
    bool replaces_signal_handlers; /* its drivers may, as they start and as they compile */
    bool checker_simulates;        /* its race checker runs kernels on the CPU, very slowly */
} backend_traits;
extern const backend_traits BACKEND_TRAITS[BACKEND_COUNT];

/* The compiler that a space asks for. Only CUDA has more than one. */
typedef enum compiler_choice {
    COMPILER_AUTO,
    COMPILER_NVRTC,
    COMPILER_NVCC,
    COMPILER_NONE, /* the source is compiled code, on either back end */
    COMPILER_CHOICE_COUNT
} compiler_choice;

enum { OBJECTIVE_COUNT = KERF_END_TO_END + 1 };
extern const char *const OBJECTIVE_NAMES[OBJECTIVE_COUNT];

extern const char *const MATCH_NAMES[KERF_MATCH_DEFAULT + 1];

typedef enum trial_status {
    TRIAL_OK,
    TRIAL_WRONG,
    TRIAL_CRASHED,
    TRIAL_TIMEOUT,
    TRIAL_COMPILE_ERROR,
    TRIAL_LAUNCH_ERROR,
    TRIAL_STATUS_COUNT
} trial_status;
extern const char *const TRIAL_STATUS_NAMES[TRIAL_STATUS_COUNT];

/* A kind of device. The first four fields are its identity: equal models share results. */
typedef struct device_model {
    backend_id backend;
    char name[256];
    char arch[64]; /* "sm_90"; on OpenCL the compute capability where known, else the vendor */
    int64_t compute_units;

    bool is_cpu, has_f64;
    int64_t warp_size;
    int64_t max_threads;  /* in a block */
    int64_t max_block[3]; /* along each axis */
    int64_t max_grid[3];
    int64_t max_shared; /* bytes for a block, dynamic ones included */
} device_model;

/* 90 for sm_90; 0 where there is none, or it is not known. */
int model_compute_capability(const device_model *model);
bool model_same(const device_model *a, const device_model *b);
/* 2 for a model's whole name and 1 for part of it, in any letter case. A start that ends inside a
 * model number is another device's name: an "NVIDIA H20" is no "NVIDIA H200". */
int model_name_match(const char *whole, const char *typed);
/* A device known by its name alone, with the limits that any GPU of that back end meets. */
device_model model_assumed(backend_id backend, const char *name);

/* A configuration is one index into each parameter's list of values. */
typedef uint16_t value_index;
enum { MAX_PARAMETERS = 64, MAX_VALUES = 65535, NO_VALUE = UINT16_MAX };
