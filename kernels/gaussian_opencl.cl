/* OpenCL also runs on CPUs, where a block of one thread with long runs of pixels is quickest. */
#if BLOCK_X == 1
#include "gaussian_cpu.clh"
#else
#include "gaussian.cl"
#endif
