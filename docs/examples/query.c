/* Prints the best stored configuration of the Gaussian blur for a device and a size. Needs no GPU.
 *     cc query.c $(pkg-config --cflags --libs kerf) -o query
 *     ./query app.db "NVIDIA H100" 1920 1080 */
#include <kerf.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_answer(const kerf_answer *answer) {
    static const char *const matches[] = {"exact", "nearest-size", "other-device", "default"};
    printf("%s: %s\n", matches[kerf_answer_match(answer)], kerf_answer_reason(answer));
    fputs(kerf_answer_defines(answer), stdout);
    const kerf_launch *launch;
    for (size_t i = 0; (launch = kerf_answer_launch(answer, i)); i++)
        printf("%s: %ux%u blocks of %ux%u threads\n", launch->kernel, (unsigned)launch->grid[0],
               (unsigned)launch->grid[1], (unsigned)launch->block[0], (unsigned)launch->block[1]);
}

int main(int argc, char **argv) {
    if (argc != 5) {
        fputs("usage: query DATABASE DEVICE WIDTH HEIGHT\n", stderr);
        return 2;
    }
    kerf_request request;
    memset(&request, 0, sizeof request);
    request.space = "gaussian";
    request.device = argv[2];
    request.size[0] = strtol(argv[3], NULL, 10);
    request.size[1] = strtol(argv[4], NULL, 10);

    kerf_db *db = NULL;
    kerf_answer *answer = NULL;
    kerf_error err;
    if (kerf_open(argv[1], &db, &err) == KERF_OK &&
        kerf_lookup(db, &request, &answer, &err) == KERF_OK)
        print_answer(answer);
    else
        fprintf(stderr, "query: %s\n", err.message);
    kerf_answer_free(answer);
    kerf_close(db);
    return err.code != KERF_OK;
}
