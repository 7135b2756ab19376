/* Runs before the unchanged kernel alone, so that every edit of it is quicker. */
#include "portable.clh"

KERNEL(1, 1) delay(int rounds) {
#if ON_CUDA /* ptxas removes a loop on a local variable, even a volatile one */
    for (long long start = clock64(); clock64() - start < rounds;) {
    }
#else
    volatile int count = 0;
    while (count < rounds)
        count = count + 1;
#endif
}
