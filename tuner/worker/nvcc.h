/* nvcc as a compiler, found under $CUDA_HOME or on the path. It is here because it starts
 * processes, which only a worker may. */
#pragma once

#include "tuner/compile/compiler.h"

extern const compiler_table NVCC_COMPILER;
