/* Usage: starved SPACE DEVICE FIRST_SIZE. Opens and looks up with the first, second, ... allocation
 * failing, once and from there on, until none is left to fail. Prints the number of allocations. */
#include "tests/library/failing_allocator.h"
#include "tests/library/require.h"
#include "tuner/kerf.h"

#include <string.h>

static kerf_request request;
static char expected[4096];

/* It may fail for want of memory, but never give another answer or another cause. */
static bool look_up(kerf_db **db) {
    kerf_error err;
    kerf_answer *answer = NULL;
    if ((!*db && kerf_open(NULL, db, &err) != KERF_OK) ||
        kerf_lookup(*db, &request, &answer, &err) != KERF_OK) {
        require_at(err.code == KERF_NO_MEMORY && !answer, "allocation", (int)first_failing,
                   err.message);
        return false;
    }
    char got[sizeof expected];
    snprintf(got, sizeof got, "%s\n%s", kerf_answer_reason(answer), kerf_answer_defines(answer));
    if (!*expected)
        memcpy(expected, got, sizeof got);
    require_at(strcmp(got, expected) == 0, "allocation", (int)first_failing, got);
    kerf_answer_free(answer);
    return true;
}

/* The allocations tried. The handle must work again once there is memory. */
static long starve(long first, long last) {
    kerf_db *db = NULL;
    made = 0;
    first_failing = first;
    last_failing = last;
    look_up(&db);
    long tried = made;
    last_failing = 0;
    require(look_up(&db));
    kerf_close(db);
    return tried;
}

int main(int argc, char **argv) {
    require(argc == 4);
    request =
        (kerf_request){.space = argv[1], .device = argv[2], .size = {strtol(argv[3], NULL, 10)}};
    starve(0, 0);
    long at_rest = live, count = starve(0, 0);
    for (long n = 1; n <= count; n++) {
        starve(n, n);
        starve(n, 1L << 30);
        require_at(live == at_rest, "allocation", (int)n, "It leaked.");
    }
    printf("%ld\n%s", count, expected);
    return 0;
}
