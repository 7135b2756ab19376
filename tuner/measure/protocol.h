/* How the controller and its workers talk. Both ends are the same binary, so structs travel as they
 * are. A worker has its socket on descriptor 3, and on 4 a file in memory that outlives it: a
 * `watch`, then the image input if there is one, then the reference's outputs. */
#pragma once

#include "tuner/measure/results.h"

#include <stdatomic.h>

enum { WORKER_SOCKET = 3, WORKER_STORE = 4, WATCH_BYTES = 1 << 16 };

typedef enum worker_phase { PHASE_HOST, PHASE_COMPILING, PHASE_RUNNING } worker_phase;

/* What a worker is doing, for the controller to look at while it waits. */
typedef struct watch {
    _Atomic double deadline; /* clock_now() by which it will have moved on */
    _Atomic worker_phase phase;
    _Atomic int entrant; /* which of a request's configurations */
} watch;

typedef struct timeouts {
    double compile_s, run_s;
} timeouts;

typedef enum request_kind {
    REQUEST_COMPILE,  /* device_info, then a program's strings; answered by compile_reply */
    REQUEST_OPEN,     /* open_request; status_reply */
    REQUEST_PREPARE,  /* prepare_request, bundle, folder, a string for each value; prepare_reply */
    REQUEST_MEASURE,  /* measure_request; a measurement for each entrant */
    REQUEST_LIMITS,   /* nothing; limits_reply */
    REQUEST_BREAKDOWN /* measure_request; breakdown_reply */
} request_kind;

typedef struct compile_reply {
    kerf_error err;
    uint64_t binary_hash;
    double ms;
} compile_reply;

typedef struct open_request {
    device_info device;
    timeouts timeouts;
    bool warm_cache;
} open_request;

typedef struct status_reply {
    kerf_error err;
} status_reply;

/* What the reference's outputs are like. */
typedef struct reference_notes {
    bool stored;     /* they are in the store, so a new worker need not compute them */
    uint64_t padded; /* bit i: it leaves part of buffer i unwritten */
} reference_notes;

typedef struct prepare_request {
    kerf_objective objective;
    value_index reference_config[MAX_PARAMETERS];
    size_t image_buffer, image_bytes; /* 0 bytes: no image */
    uint64_t must_be_written; /* bit i: buffer i has no padding, whatever the reference does */
    reference_notes notes;
} prepare_request;

typedef struct prepare_reply {
    kerf_error err;
    bool reference_failed; /* and not the setting up */
    reference_notes notes;
} prepare_reply;

typedef enum measure_mode {
    MEASURE_VERIFY, /* no timing */
    MEASURE_SCREEN, /* a few samples, fewer if it is clearly slower than `best_ms` */
    MEASURE_RACE    /* interleaved rounds for about `seconds` */
} measure_mode;

typedef struct measure_request {
    measure_mode mode;
    double best_ms, seconds;
    double compile_ms; /* what building the first entrant took, if known */
    size_t count;
    value_index configs[MAX_ENTRANTS][MAX_PARAMETERS];
} measure_request;

typedef struct limits_reply {
    kerf_error err;
    double gflops, gb_per_s;
} limits_reply;

typedef struct breakdown_reply {
    kerf_error err;
    breakdown parts;
} breakdown_reply;

/* A message is its kind, a struct and strings. */
typedef struct message {
    text bytes;
    size_t read; /* how much has been taken */
} message;

void message_start(message *m, request_kind kind, const void *body, size_t bytes);
void message_add_string(message *m, const char *string);
/* False if the other end is gone. */
bool message_send(int socket, const message *m);
bool message_receive(int socket, message *m, request_kind *kind);
void message_take(message *m, void *body, size_t bytes);
/* It lives as long as the message. */
const char *message_take_string(message *m);
