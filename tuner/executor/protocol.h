/* How the library and its workers talk. A worker first sends protocol_version(), so both ends are
 * of one build, and structs travel as they are. It has its socket on descriptor 3, and on 4 its
 * store: a file in memory that outlives it, and starts with a `watch`. */
#pragma once

#include "tuner/backend/selection.h"
#include "tuner/compile/compiler.h"
#include "tuner/measure/request.h"
#include "tuner/measure/watch.h"

#define WORKER_NAME "kerf-worker"
enum { WORKER_SOCKET = 3, MESSAGE_MAX_BYTES = 1 << 30 };

/* What a worker is doing, for its controller to look at while it waits. */
typedef struct watch {
    uint64_t step;  /* changes with each announcement */
    double seconds; /* that the step may take */
    int phase;      /* a worker_phase */
    int config_index;
    /* Its last words. A host that ignores SIGCHLD is told no exit status. */
    int fatal_signal, has_exited, exit_status;
    int shortage; /* the errno that stands for what it had run out of, or 0 */
} watch;

typedef enum request_kind {
    REQUEST_HELLO,     /* never asked: the worker's first message, with its version */
    REQUEST_DEVICES,   /* backend_id; answered by devices_reply */
    REQUEST_JOB,       /* job_kind, then JSON; kerf_error, then JSON */
    REQUEST_COMPILE,   /* compile_request, then a program; compile_reply */
    REQUEST_OPEN,      /* open_message; kerf_error */
    REQUEST_PREPARE,   /* prepare_request, bundle, folder, then each value; prepare_reply */
    REQUEST_MEASURE,   /* measure_request; a measurement for each, then what a sweep returns */
    REQUEST_LIMITS,    /* nothing; limits_reply */
    REQUEST_HEALTH,    /* nothing; health_reply */
    REQUEST_BREAKDOWN, /* measure_request; breakdown_reply */
} request_kind;

typedef enum job_kind { JOB_CHECK } job_kind;

typedef struct device_compiler {
    char name[COMPILER_NAME_BYTES];
    kerf_error why_none; /* its code is KERF_OK if there is one */
} device_compiler;

typedef struct devices_reply {
    device_list list;
    device_compiler compilers[MAX_DEVICES];
} devices_reply;

/* In place of a program, a request may name one of the worker's own checking kernels. */
enum { NO_HELPER = -1, INSPECTING_HELPER = -2, SCRUBBING_HELPER = -3 };

typedef struct compile_request {
    device_info device;
    int helper; /* one of those above, or the element type that it compares */
} compile_request;

typedef struct compile_reply {
    kerf_error err;
    uint64_t binary_hash;
    double ms;      /* 0 if it was in the cache */
    char note[600]; /* such as why another compiler was used */
} compile_reply;

typedef struct open_message {
    open_request request;
    bool simulated; /* the only device is a simulator, which stands for the one asked for */
} open_message;

typedef struct prepare_reply {
    kerf_error err;
    int reference_failed; /* and not the setting up */
    reference_notes notes;
} prepare_reply;

typedef struct limits_reply {
    kerf_error err;
    double gflops, gb_per_s;
} limits_reply;

typedef struct health_reply {
    kerf_error err;
    char throttled_by[64]; /* "heat", or "" */
    unsigned processes;    /* that have a context on the device */
} health_reply;

typedef struct breakdown_reply {
    kerf_error err;
    breakdown parts;
} breakdown_reply;

/* Differs between builds whose messages differ. */
short_text protocol_version(void);

/* A message is a header, a struct and strings. */
typedef struct message_header {
    uint32_t kind, length; /* of the whole message */
} message_header;

typedef struct message {
    text bytes;
    size_t read; /* how much has been taken */
} message;

void message_start(message *m, request_kind kind, const void *body, size_t bytes);
void message_add_string(message *m, const char *string);
/* A value keeps its kind, so that the string "2.0" does not become a number. */
void message_add_value(message *m, value v);
/* Sets the header's length. False if memory ran out, or it is too long. */
bool message_seal(message *m);

/* Empties it, for message_receive_more(). */
void message_expect(message *m);
/* Reads what the socket has of the message, waiting if that is nothing. False if the other end is
 * gone, the header is impossible, or memory runs out. */
bool message_receive_more(int socket, message *m);
bool message_is_whole(const message *m);
request_kind message_kind(const message *m);

/* False, with `body` zeroed, if the message is too short. */
bool message_take(message *m, void *body, size_t bytes);
/* These live as long as the message. */
const char *message_take_string(message *m);
value message_take_value(message *m);
