/* Usage: manners SPACE_FILE, in a locale with a decimal comma. Looks up, runs a plan on OpenCL and
 * makes mistakes, and checks that its signal handlers and locale are as it set them. */
#include "tests/library/require.h"
#include "tuner/kerf.h"

#include <locale.h>
#include <signal.h>
#include <string.h>

enum { SIDE = 32, CENTRE = SIDE * SIDE / 2 + SIDE / 2 };

static const int SIGNALS[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGILL,  SIGTRAP, SIGABRT,
                              SIGBUS,  SIGFPE,  SIGUSR1, SIGSEGV, SIGUSR2, SIGPIPE,
                              SIGTERM, SIGXCPU, SIGXFSZ, SIGSYS};
static kerf_error err;

static void quit(int number) {
    _Exit(128 + number);
}

static void require_untouched(void) {
    struct sigaction now;
    for (size_t i = 0; i < sizeof SIGNALS / sizeof *SIGNALS; i++)
        require(sigaction(SIGNALS[i], NULL, &now) == 0 && now.sa_handler == quit);
    char half[8];
    snprintf(half, sizeof half, "%.1f", 0.5);
    require(strcmp(half, "0,5") == 0 && uselocale((locale_t)0) == LC_GLOBAL_LOCALE);
}

static void look_up(const char *space) {
    kerf_setting gain = {.name = "GAIN", .text = "2.5"};
    kerf_request request = {.space = space, .settings = &gain, .setting_count = 1};
    kerf_answer *answer;
    require_ok(kerf_lookup(NULL, &request, &answer, &err));
    require(kerf_answer_match(answer) == KERF_MATCH_EXACT);
    require(kerf_answer_find(answer, "GAIN")->number == 2.5);
    fputs(kerf_answer_defines(answer), stdout);
    kerf_answer_free(answer);
}

static void run_plan(void) {
    static float src[SIDE * SIDE] = {[CENTRE] = 1}, dst[SIDE * SIDE];
    kerf_setting settings[] = {{.name = "RADIUS", .number = 4}, {.name = "sigma", .text = "1.5"}};
    kerf_request request = {.space = "gaussian",
                            .size = {SIDE, SIDE},
                            .settings = settings,
                            .setting_count = 2,
                            .device = "opencl"};
    kerf_db *db;
    kerf_plan *plan;
    require_ok(kerf_open(NULL, &db, &err));
    require_ok(kerf_plan_create(db, &request, &plan, &err));
    kerf_close(db);
    require(kerf_plan_run_host(plan, (void *[]){src}, 1, NULL) == KERF_BAD_INPUT);
    require(kerf_plan_run(plan, (void *[]){src, dst}, 2, src, &err) == KERF_BAD_INPUT);
    require(strstr(err.message, "host memory only") != NULL);
    require_ok(kerf_plan_run_host(plan, (void *[]){src, dst}, 2, &err));
    kerf_plan_destroy(plan);
    printf("centre %.5f\n", dst[CENTRE]);
}

static void make_mistakes(void) {
    kerf_answer *answer;
    require(kerf_lookup(NULL, &(kerf_request){.space = "gausian"}, &answer, &err) ==
            KERF_BAD_INPUT);
    require(!answer && strstr(err.message, "gaussian"));
    require(kerf_lookup(NULL, NULL, &answer, NULL) == KERF_BAD_INPUT);
    kerf_request exact = {.space = "gaussian", .device = "GPU", .flags = KERF_REQUIRE_EXACT};
    require(kerf_lookup(NULL, &exact, &answer, &err) == KERF_NOT_FOUND && !answer);
    kerf_plan *plan;
    kerf_request empty = {.space = "gaussian", .size = {0, SIDE}};
    require(kerf_plan_create(NULL, &empty, &plan, &err) == KERF_BAD_INPUT);
    require(!plan && strstr(err.message, "width"));
}

int main(int argc, char **argv) {
    require(argc == 2 && setlocale(LC_ALL, ""));
    for (size_t i = 0; i < sizeof SIGNALS / sizeof *SIGNALS; i++)
        signal(SIGNALS[i], quit);
    look_up(argv[1]);
    require_untouched();
    run_plan();
    require_untouched();
    make_mistakes();
    require_untouched();
    return 0;
}
