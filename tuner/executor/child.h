/* The controller's handle on one worker process. One thread at a time. A zeroed child has none. */
#pragma once

#include "tuner/compile/surroundings.h"
#include "tuner/executor/protocol.h"

#include <limits.h>
#include <sys/types.h>

typedef struct worker_program {
    char path[PATH_MAX];
    bool has_low_priority;
} worker_program;

typedef struct child {
    const worker_program *program; /* it must outlive the child */
    const char *const *wrapper;    /* a command to run it under, or NULL */
    pid_t pid;                     /* 0 while none is running */
    int socket;
    int store; /* kept from one process to the next; 0 until it is needed */
    message message;
    footprint held; /* when last seen */

    /* Of the last call. */
    worker_phase phase;
    size_t config_index; /* not checked against the request */
    bool was_suspended;  /* so any time that it measured is void */
} child;

/* When to stop waiting for work that has not failed. `is_due` may be NULL. */
typedef struct cancel_check {
    bool (*is_due)(void *context);
    void *context;
} cancel_check;

static inline bool cancel_is_due(cancel_check cancel) {
    return cancel.is_due && cancel.is_due(cancel.context);
}

typedef enum call_result {
    CALL_ANSWERED,
    CALL_DIED,      /* of its own fault */
    CALL_HINDERED,  /* by the surroundings: it was killed, ran short, or could not start */
    CALL_TIMED_OUT, /* a step took longer than it announced */
    CALL_ABANDONED
} call_result;

void child_free(child *c);
/* Starts a process and checks its version, unless one is running. */
call_result child_start(child *c, cancel_check cancel, kerf_error *err);
void child_kill(child *c);
/* Hangs up, and waits for the process to end by itself. False if it had to be killed. */
bool child_let_end(child *c, cancel_check cancel);

/* Sends c->message, starting a process if need be, and waits for the reply to replace it. Its first
 * step may take `seconds`; time spent suspended does not count. With any other result the process
 * is gone, and `err` says what happened. */
call_result child_call(child *c, double seconds, cancel_check cancel, kerf_error *err);
/* For a reply that makes no sense: ends the process, and says so. */
call_result child_reject_reply(child *c, kerf_error *err);

bool child_write_store(child *c, size_t offset, const void *data, size_t bytes, kerf_error *err);
