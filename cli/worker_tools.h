/* What this binary lends to its workers: the C references and the image decoder. */
#pragma once

#include "tuner/worker/worker.h"

extern const worker_tools WORKER_TOOLS;
