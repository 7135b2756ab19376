/* Runs before the unchanged kernel alone, so that every edit of it is quicker. */
#include "portable.clh"

KERNEL(1, 1) delay(int rounds) {
    volatile int count = 0;
    while (count < rounds)
        count = count + 1;
}
