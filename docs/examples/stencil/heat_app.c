/* Spreads one hot cell for a step, with the best configuration that heat.db holds. */
#include <kerf.h>
#include <stdio.h>

enum { WIDTH = 500, HEIGHT = 300 };
static float next[HEIGHT][WIDTH], now[HEIGHT][WIDTH];

int main(void) {
    kerf_request request = {.space = "heat", .size = {WIDTH, HEIGHT}};
    kerf_db *db = NULL;
    kerf_plan *plan = NULL;
    kerf_error err;
    now[100][100] = 100;
    int failed = kerf_open("heat.db", &db, &err) != KERF_OK ||
                 kerf_plan_create(db, &request, &plan, &err) != KERF_OK ||
                 kerf_plan_run_host(plan, (void *[]){next, now}, 2, &err) != KERF_OK;
    if (failed)
        fprintf(stderr, "%s\n", err.message);
    else
        printf("%s\nthe neighbour is at %g\n", kerf_answer_reason(kerf_plan_answer(plan)),
               next[100][101]);
    kerf_plan_destroy(plan);
    kerf_close(db);
    return failed;
}
