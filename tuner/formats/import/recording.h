/* Tuning results read from a file: a Kernel Tuner cache, T4 results or kerf's own JSON export. */
#pragma once

#include "base/arena.h"
#include "base/model.h"
#include "tuner/kerf_tune.h"

enum {
    RECORDING_MAX_BYTES = 256 * 1000 * 1000, /* of the file, and of what it unpacks to */
    RECORDING_MAX_ENTRIES = 1000 * 1000,
    RECORDING_MAX_PROBLEMS = 10 * 1000
};

typedef struct recorded_trial {
    const char *config; /* a compact JSON object, its keys sorted */
    trial_status status;
    const char *message;             /* the file's word for a failure; "" if ok */
    double time_ms;                  /* above 0 if ok, else NaN */
    double compile_ms, benchmark_ms; /* what trying it cost; 0 if the file does not say */
    int64_t samples;                 /* 0 if the file does not say */
    double measured_at;              /* Unix seconds; 0 if the file does not say */
} recorded_trial;

/* What results belong to, in the file's words. Each is "" where the file does not say. */
typedef struct recorded_key {
    const char *space, *device, *backend, *objective;
    const char *constants; /* a compact JSON object */
    const char *size;      /* the same, or a list where the file gives no names */
} recorded_key;

typedef struct recorded_problem {
    recorded_key key;
    recorded_trial **trials; /* in the file's order; at least one, and one for a configuration */
    size_t trial_count;
} recorded_problem;

typedef struct recording {
    const char *format;          /* "kernel-tuner", "t4" or "kerf" */
    recorded_problem **problems; /* at least one */
    size_t problem_count;
    size_t repeats;              /* entries whose configuration came earlier; the better is kept */
    size_t untimed;              /* entries that claim to have passed, with a time that is none */
    bool interrupted;            /* the file ends early, and its last entry may be lost */
    const char *other_objective; /* what the tuner optimised, if not the time; else NULL */
    const char *spellings;       /* see spellings.h; "" if there are none */
    arena memory;
} recording;

/* Both fail with KERF_BAD_INPUT and the place of the fault. Call recording_free() either way. */
/* The file may be gzipped. */
bool recording_read(const char *path, recording *out, kerf_error *err);
/* `length` bytes of JSON that end in a NUL. */
bool recording_parse(const char *data, size_t length, recording *out, kerf_error *err);
/* Notes what was left out or read in another sense. */
void recording_warn(const recording *in, const char *path, const kerf_listener *listener);
void recording_free(recording *in);

/* NULL if every trial failed. */
const recorded_trial *recorded_best(const recorded_problem *problem);
