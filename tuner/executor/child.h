/* The controller's handle on one worker process. One thread at a time. */
#pragma once

#include "tuner/worker/protocol.h"

#include <sys/types.h>

typedef struct child {
    pid_t pid; /* 0 while none is running */
    int socket;
    int store; /* kept from one process to the next */
    watch *watch;
    message message;
} child;

/* When to stop waiting for work that has not failed. */
typedef struct patience {
    bool (*has_run_out)(void *context);
    void *context;
} patience;

typedef enum call_result {
    CALL_ANSWERED,
    CALL_DIED,      /* of its own fault */
    CALL_KILLED,    /* from outside, or it could not start */
    CALL_TIMED_OUT, /* it passed the deadline in its watch */
    CALL_ABANDONED
} call_result;

bool child_init(child *c, kerf_error *err);
void child_free(child *c);
/* Starts a process unless one is running. Its output goes to $KERF_WORKER_LOG, or nowhere. */
bool child_start(child *c, kerf_error *err);
void child_kill(child *c);
/* Sends c->message, starting a process if need be, and waits for the reply to replace it. The watch
 * starts at `seconds`. With any other result the process is gone, and `err` says what happened. */
call_result child_call(child *c, double seconds, patience wait, kerf_error *err);
