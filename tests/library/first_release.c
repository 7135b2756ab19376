/* first_release DATABASE. Built against 0.1.0's header, on tests/fixtures/format-1.db. */
#include "tests/library/require.h"

#include <kerf.h>
#include <string.h>

static kerf_error err;

static void look_up(kerf_db *db) {
    kerf_request request = {.space = "traps",
                            .size = {65536},
                            .device = "AMD EPYC",
                            .backend = "opencl",
                            .flags = KERF_REQUIRE_EXACT};
    kerf_answer *answer;
    require_ok(kerf_lookup(db, &request, &answer, &err));
    require(kerf_answer_match(answer) == KERF_MATCH_EXACT);
    require(kerf_answer_standing(answer) == KERF_CURRENT);
    require(kerf_answer_time_ms(answer) == 0.063148);
    require(strcmp(kerf_answer_find(answer, "MODE")->text, "1") == 0);
    require(kerf_answer_tuned_size(answer, 0)->number == 65536);
    const kerf_launch *launch = kerf_answer_launch(answer, 0);
    require(launch->grid[0] == 1024 && launch->block[0] == 64 && launch->shared_bytes == 0);
    kerf_answer_free(answer);

    request.size[0] = 1000;
    require(kerf_lookup(db, &request, &answer, &err) == KERF_NOT_FOUND);
    require(err.code == KERF_NOT_FOUND && strstr(err.message, "traps"));
}

static void run_plan(kerf_db *db) {
    enum { COUNT = 1000 };
    kerf_setting length = {.name = "n", .number = COUNT};
    kerf_request request = {.space = "ragged", .settings = &length, .setting_count = 1};
    kerf_plan *plan;
    float x[COUNT], y[COUNT];
    for (int i = 0; i < COUNT; i++)
        x[i] = (float)i;
    require_ok(kerf_plan_create(db, &request, &plan, &err));
    require(kerf_plan_buffer_bytes(plan, 1) == sizeof y);
    require_ok(kerf_plan_run_host(plan, (void *[]){x, y}, 2, &err));
    for (int i = 0; i < COUNT; i++)
        require(y[i] == x[i] * x[i]);
    kerf_plan_destroy(plan);
}

int main(int argc, char **argv) {
    kerf_db *db;
    require(argc == 2);
    require_ok(kerf_open(argv[1], &db, &err));
    require_ok(kerf_db_check(db, &err));
    look_up(db);
    run_plan(db);
    kerf_close(db);
    printf("%s with %s\n", KERF_VERSION, kerf_version());
    return 0;
}
