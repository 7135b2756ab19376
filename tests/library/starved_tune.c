/* Usage: starved_tune SPACE COUNT. Tunes into a new database, with one allocation failing, or all
 * from one on, at COUNT places that are spread over the call. Prints how many tunes failed. */
#include "tests/library/failing_allocator.h"
#include "tests/library/require.h"
#include "tuner/kerf_tune.h"

#include <string.h>
#include <unistd.h>

static const char *space;
static long failures;

static kerf_status tune(long first, long last, kerf_error *err) {
    kerf_problem problem = {.request = {.space = space}};
    kerf_tune_options options = {.db = "starved.db", .budget = 600, .trials = 2, .jobs = 1};
    char *json = NULL;
    made = 0;
    first_failing = first;
    last_failing = last;
    kerf_status status = kerf_tune(&problem, 1, &options, &json, err);
    last_failing = 0;
    require_at(status || (json && strstr(json, "\"wrong\":0")), "allocation", (int)first, json);
    kerf_text_free(json);
    return status;
}

static void starve(long first, long last) {
    kerf_error err;
    unlink("starved.db");
    kerf_status status = tune(first, last, &err);
    require_at(!status || status == KERF_NO_MEMORY, "allocation", (int)first, err.message);
    failures += status != KERF_OK;
}

int main(int argc, char **argv) {
    require(argc == 3);
    space = argv[1];
    starve(0, 0);
    long allocations = made, count = strtol(argv[2], NULL, 10);
    for (long i = 0; i < count; i++) {
        long place = 1 + i * allocations / count;
        starve(place, i % 2 ? place : 1L << 30);
    }
    kerf_error err;
    require_ok(tune(0, 0, &err));
    printf("%ld of %ld allocations\n", failures, allocations);
    return 0;
}
