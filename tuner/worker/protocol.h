/* How the controller and its workers talk. Both ends are the same binary, so structs travel as they
 * are. A worker has its socket on descriptor 3, and on 4 a file in memory that outlives it: a
 * `watch`, then the image input if there is one, then the reference's outputs. */
#pragma once

#include "tuner/measure/request.h"
#include "tuner/measure/watch.h"

enum { WORKER_SOCKET = 3 };

typedef enum request_kind {
    REQUEST_COMPILE,  /* device_info, then a program's strings; answered by compile_reply */
    REQUEST_OPEN,     /* open_request; status_reply */
    REQUEST_PREPARE,  /* prepare_request, bundle, folder, a string for each value; prepare_reply */
    REQUEST_MEASURE,  /* measure_request; a measurement for each configuration */
    REQUEST_LIMITS,   /* nothing; limits_reply */
    REQUEST_BREAKDOWN /* measure_request; breakdown_reply */
} request_kind;

typedef struct compile_reply {
    kerf_error err;
    uint64_t binary_hash;
    double ms;
} compile_reply;

typedef struct status_reply {
    kerf_error err;
} status_reply;

typedef struct prepare_reply {
    kerf_error err;
    bool reference_failed; /* and not the setting up */
    reference_notes notes;
} prepare_reply;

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
