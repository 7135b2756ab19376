/* Picks a configuration from a generated header, with no kerf at run time.
 *     kerf export gaussian --format header -o gaussian_tuned.h
 *     cc -I. header.c -o header
 *     ./header "NVIDIA H100" 1920 1080 */
#include "gaussian_tuned.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: header DEVICE WIDTH HEIGHT\n", stderr);
        return 2;
    }
    long width = strtol(argv[2], NULL, 10), height = strtol(argv[3], NULL, 10);
    const kerf_gaussian_config *best = kerf_gaussian_lookup(argv[1], width, height, 8, "REFLECT");
    printf("%s with blocks of %dx%d\n", best->algorithm, best->block_x, best->block_y);
    return 0;
}
