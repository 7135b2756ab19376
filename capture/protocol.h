/* What `kerf capture` shares with the library that it loads into a program. Both come from one
 * build, so they pass plain structs.
 *
 * The session lies in memory that all processes map, so that it outlasts a crash and a full disk.
 * The rest is files in the session's folder:
 *   take-N/launch               a taken_launch, which appears last
 *   take-N/R.before, R.after    region R; the second only if the launch changed it
 *   take-N/program, binary      the kernel's program file and compiled code, where known
 *   nvrtc-PID-N/program, binary likewise, for each compile by NVRTC */
#pragma once

#include "tuner/space/element.h"
#include "tuner/space/sampling.h"

#include <limits.h>
#include <pthread.h>

#define CAPTURE_LIBRARY "libkerf-capture.so"
/* Holds the session's token, a colon, and its path. */
#define SESSION_VARIABLE "KERF_CAPTURE_SESSION"

enum {
    MAX_KERNELS = 1024,
    MAX_SHAPES = 6, /* the last stands for all further ones */
    MAX_WANTED = 64,
    NAME_BYTES = 256,
    PROBLEM_BYTES = 256,
    NAMES_BYTES = 1 << 20
};

/* ---- The session ---- */

typedef struct thread_shape {
    uint64_t threads[3];
    uint64_t block[3]; /* all 0 where an OpenCL driver chooses */
} thread_shape;

/* Only some launches are timed. Each sample has the weight of the launches that it stands for. */
typedef struct shape_activity {
    thread_shape shape;
    uint64_t launches, launches_at_last_sample;
    double weight, weighted_ms;
} shape_activity;

typedef struct kernel_activity {
    backend_id backend;
    uint32_t name_at; /* in the session's `names` */
    uint64_t launches;
    uint32_t shape_count;
    shape_activity shapes[MAX_SHAPES];

    bool is_wanted, is_being_taken;
    uint32_t take; /* the N of its folder; 0 for none */
    uint32_t failures;
    double taken_threads;
    char problem[PROBLEM_BYTES]; /* why the latest take failed */
} kernel_activity;

typedef struct session {
    uint64_t token; /* a path under /proc means something else on another machine */
    uint64_t bytes; /* of this struct and a taken_launch, which tells another version */
    char folder[PATH_MAX];
    uint32_t wanted_count; /* 0: every kernel */
    char wanted[MAX_WANTED][NAME_BYTES];
    uint64_t wanted_launch; /* from 1; 0 for the usual choice */

    pthread_mutex_t lock; /* for the rest */
    bool is_closed;
    uint32_t process_count; /* of those that started CUDA or OpenCL */
    char problem[PROBLEM_BYTES];
    uint32_t take_count;
    uint64_t taken_bytes;
    uint32_t kernel_count, names_used;
    kernel_activity kernels[MAX_KERNELS];
    char names[NAMES_BYTES];
} session;

static inline double shape_total_ms(const shape_activity *s) {
    return s->weight > 0 ? s->weighted_ms / s->weight * (double)s->launches : 0;
}

static inline double kernel_total_ms(const kernel_activity *k) {
    double ms = 0;
    for (uint32_t i = 0; i < k->shape_count; i++)
        ms += shape_total_ms(&k->shapes[i]);
    return ms;
}

/* ---- A launch that was taken ---- */

enum {
    MAX_ARGUMENTS = 1024,
    MAX_ARGUMENT_BYTES = 1 << 16,
    MAX_REGIONS = 512,
    MAX_POINTERS = 4096,
    MAX_CHANGES = 32,
    IN_ARGUMENTS = MAX_REGIONS /* in place of a region's index */
};

typedef struct byte_range {
    uint64_t start, end;
} byte_range;

typedef struct taken_image {
    uint32_t width, height, channels; /* all 0 for plain memory */
    element_type type;
} taken_image;

/* An allocation, an image, or a variable on the device. */
typedef struct taken_region {
    uint64_t handle, start; /* an address and 0, or a driver's object and the place in it */
    uint64_t bytes;
    bool has_unlisted_pointers;
    taken_image image;
    char symbol[NAME_BYTES]; /* a variable's, mangled; else "" */
    bool is_as_compiled;     /* a variable that still had its first value */
    uint32_t change_count;
    byte_range changes[MAX_CHANGES]; /* all that the launch changed, and gaps between */
} taken_region;

/* Eight bytes at `at`, in the region `holder` or among the arguments, that lead into `region`. */
typedef struct taken_pointer {
    uint32_t holder, region;
    uint64_t at, offset;
} taken_pointer;

typedef enum taken_kind { TAKEN_VALUE, TAKEN_LOCAL, TAKEN_SAMPLER, TAKEN_IMAGE } taken_kind;

/* OpenCL's null buffer looks like local memory, and a CUDA texture like a number. */
typedef struct taken_argument {
    taken_kind kind;
    uint64_t at, bytes; /* in `values`; of local memory, only its size */
    uint32_t region;    /* of an image */
    sampling sampling;
} taken_argument;

typedef struct taken_launch {
    uint64_t number; /* among its kernel's launches, from 1 */
    char device[NAME_BYTES];
    uint32_t axis_count;
    thread_shape shape;
    uint64_t offset[3], cluster[3], shared_bytes;
    bool is_cooperative;

    uint32_t argument_count, value_bytes, region_count, pointer_count;
    taken_argument arguments[MAX_ARGUMENTS];
    unsigned char values[MAX_ARGUMENT_BYTES];
    taken_region regions[MAX_REGIONS];
    taken_pointer pointers[MAX_POINTERS];
} taken_launch;

enum { PROTOCOL_BYTES = sizeof(session) + sizeof(taken_launch) };

/* A program file is a list of fields: one of these letters, a text, and a NUL. */
typedef enum program_field {
    FIELD_FOLDER = 'F',  /* the working one */
    FIELD_SOURCE = 'S',  /* several are joined */
    FIELD_OPTIONS = 'O', /* to be split into words */
    FIELD_OPTION = 'W',
    FIELD_HEADER_NAME = 'N',
    FIELD_HEADER_TEXT = 'T'
} program_field;
