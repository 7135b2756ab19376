/* Takes a worker's reply out of its message. On a CPU, kernels run in the worker's own memory, so a
 * reply may hold anything. Each is false unless all of it is safe to use. */
#pragma once

#include "tuner/executor/protocol.h"

bool reply_take_error(message *m, kerf_error *out);
bool reply_take_devices(message *m, backend_id which, devices_reply *out);
bool reply_take_compile(message *m, compile_reply *out);
bool reply_take_prepare(message *m, prepare_reply *out);
bool reply_take_measurements(message *m, const measure_request *request, measurement *out);
bool reply_take_limits(message *m, limits_reply *out);
bool reply_take_health(message *m, health_reply *out);
bool reply_take_breakdown(message *m, breakdown_reply *out);
