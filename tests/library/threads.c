/* Usage: threads SPACE DEVICE. Eight threads look up, half of them through one handle, until
 * standard input ends. Each must then see an exact result, which another process stores meanwhile.
 */
#include "tests/library/require.h"
#include "tuner/kerf.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

enum { THREADS = 8 };

static kerf_request request;
static pthread_barrier_t started;
static atomic_bool finished;

static kerf_match look_up(kerf_db *db) {
    kerf_error err;
    kerf_answer *answer;
    require_ok(kerf_lookup(db, &request, &answer, &err));
    require(kerf_answer_launch(answer, 0)->grid[0] > 0);
    kerf_match match = kerf_answer_match(answer);
    kerf_answer_free(answer);
    return match;
}

static void *keep_looking(void *shared) {
    kerf_error err;
    kerf_db *own;
    require_ok(kerf_open(NULL, &own, &err));
    kerf_db *db = shared ? shared : own;
    kerf_match match = look_up(db);
    require(match == KERF_MATCH_DEFAULT);
    pthread_barrier_wait(&started);
    while (!finished) {
        kerf_match next = look_up(db);
        require(next <= match); /* an answer, once stored, is never lost to a writer's lock */
        match = next;
        usleep(1000);
    }
    require(look_up(db) == KERF_MATCH_EXACT);
    kerf_close(own);
    return NULL;
}

int main(int argc, char **argv) {
    require(argc == 3);
    request = (kerf_request){.space = argv[1], .device = argv[2]};
    kerf_error err;
    kerf_db *shared;
    require_ok(kerf_open(NULL, &shared, &err));
    pthread_t threads[THREADS];
    pthread_barrier_init(&started, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, keep_looking, i % 2 ? shared : NULL) == 0);
    pthread_barrier_wait(&started);
    puts("looking");
    fflush(stdout);
    getchar();
    finished = true;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    kerf_close(shared);
    return 0;
}
