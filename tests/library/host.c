/* Usage: host SPACE HABIT. Tunes as an application with that habit would, and prints the results.
 * It checks that callbacks come on the calling thread, and that no driver was loaded into it. */
#include "tests/library/require.h"
#include "tuner/kerf_tune.h"

#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

typedef struct call {
    pthread_t thread;
    int64_t size;
    size_t trials;
    char *json;
} call;

static const char *space, *habit;
static int child_lifeline[2];

static int has_habit(const char *name) {
    return strcmp(habit, name) == 0;
}

/* It holds a copy of every descriptor, the workers' sockets too, until this process ends. */
static void fork_a_child_once(void) {
    char nothing;
    if (child_lifeline[0])
        return;
    require(pipe(child_lifeline) == 0);
    if (fork() == 0)
        _exit(close(child_lifeline[1]) + (int)read(child_lifeline[0], &nothing, 1));
}

static void take_progress(void *context, const kerf_progress *progress) {
    call *own = context;
    require(pthread_equal(own->thread, pthread_self()));
    own->trials = progress->trials;
    if (has_habit("comma"))
        require(*localeconv()->decimal_point == ',');
    if (has_habit("forks") && progress->trials)
        fork_a_child_once();
}

static int is_cancelled(void *context) {
    const call *own = context;
    require(pthread_equal(own->thread, pthread_self()));
    return has_habit("cancels") && own->trials;
}

static void *tune(void *context) {
    call *own = context;
    own->thread = pthread_self();
    kerf_problem problem = {.request = {.space = space, .size = {own->size}}};
    kerf_tune_options options = {.budget = 600,
                                 .strategy = "exhaustive",
                                 .listener = {.context = own, .cancelled = is_cancelled},
                                 .progress = take_progress};
    kerf_error err;
    kerf_status status = kerf_tune(&problem, 1, &options, &own->json, &err);
    require_at(status == (has_habit("cancels") ? KERF_CANCELLED : KERF_OK), "kerf_tune", __LINE__,
               status ? err.message : "");
    return NULL;
}

static void require_no_driver(void) {
    char line[1000];
    FILE *maps = fopen("/proc/self/maps", "r");
    require(maps != NULL);
    while (fgets(line, sizeof line, maps))
        require(!strstr(line, "libOpenCL") && !strstr(line, "libcuda") && !strstr(line, "nvrtc"));
    fclose(maps);
}

int main(int argc, char **argv) {
    require(argc == 3);
    space = argv[1];
    habit = argv[2];
    if (has_habit("comma"))
        require(setlocale(LC_ALL, "") != NULL);
    if (has_habit("ignores-signals")) {
        signal(SIGCHLD, SIG_IGN);
        signal(SIGSEGV, SIG_IGN);
    }
    call first = {.size = 4096}, second = {.size = 5000};
    pthread_t other;
    int has_two_threads = has_habit("threads");
    require(!has_two_threads || pthread_create(&other, NULL, tune, &second) == 0);
    tune(&first);
    require(!has_two_threads || pthread_join(other, NULL) == 0);
    require_no_driver();
    printf("[%s%s%s]\n", first.json, second.json ? "," : "", second.json ? second.json : "");
    kerf_text_free(first.json);
    kerf_text_free(second.json);
    return 0;
}
