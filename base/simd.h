/* WIDEST_VECTORS compiles a function twice on x86-64, and the loader picks the AVX2 and FMA version
 * where the CPU has them. Elsewhere the baseline's vectors are already the usual ones. */
#pragma once

#include <stdint.h> /* for __GLIBC__, whose loader does the picking */

/* The picking happens before ThreadSanitizer has started, which it does not survive. */
#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12 && !defined(__SANITIZE_THREAD__)
#define WIDEST_VECTORS __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define WIDEST_VECTORS
#endif
