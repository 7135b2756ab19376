/* kerf-worker: a process that lists devices, compiles or runs kernels for the tuning library, and
 * may crash. Each `serve_` function takes its request from `m`, and leaves its reply there. */
#pragma once

#include "tuner/executor/protocol.h"
#include "tuner/measure/tools.h"

extern const worker_tools WORKER_TOOLS;

/* Maps the watch, and sees to it that the controller learns how this process ends. */
bool watch_open(void);

/* Finds this process's own handle for a device that the controller described. */
bool worker_find_device(device_info *device, kerf_error *err);

/* What loading the drivers has taken in this process. */
double driver_start_ms(void);

void serve_devices(message *m);
void serve_compile(message *m);
/* False if the device is lost, so that the process must end. */
bool serve_run(request_kind kind, message *m);
