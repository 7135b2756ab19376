/* library_resize [DEVICE]. Times a change of frame size: the only plan is destroyed, and one for
 * the next size is made. The cache is warm. */
#include "base/clock.h"
#include "tests/library/require.h"
#include "tuner/kerf.h"

enum { SIZES = 41 };
static kerf_error err;

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void time_changes(kerf_db *db, kerf_request request) {
    kerf_plan *plan = NULL;
    double ms[SIZES];
    for (int i = 0; i < 2 * SIZES; i++) { /* the first half fills the cache */
        request.size[0] = 640 + 32 * (i % SIZES) + i / SIZES * 16;
        request.size[1] = 360 + 18 * (i % SIZES);
        double start = clock_now();
        kerf_plan_destroy(plan);
        require_ok(kerf_plan_create(db, &request, &plan, &err));
        ms[i % SIZES] = 1e3 * (clock_now() - start);
    }
    qsort(ms, SIZES, sizeof *ms, ascending);
    const kerf_answer *answer = kerf_plan_answer(plan);
    printf("%s through %s: a new size takes %.2f ms, and at worst %.2f (target: 2)\n",
           request.space, kerf_answer_backend(answer), ms[SIZES / 2], ms[SIZES - 1]);
    kerf_plan_destroy(plan);
}

int main(int argc, char **argv) {
    static const char *const spaces[] = {"gaussian", "bilateral",
                                         "docs/examples/demosaic/demosaic.json"};
    kerf_db *db;
    require_ok(kerf_open(NULL, &db, &err));
    for (size_t i = 0; i < sizeof spaces / sizeof *spaces; i++)
        time_changes(db, (kerf_request){.space = spaces[i], .device = argc > 1 ? argv[1] : NULL});
    kerf_close(db);
    return 0;
}
