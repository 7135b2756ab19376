/* Keeps the controller told of what this process is doing, and of how it ends. */
#include "base/must.h"
#include "tuner/worker/worker.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static volatile watch *shared;
static volatile sig_atomic_t passed_file_limit;

void worker_announce(worker_phase phase, double seconds) {
    shared->step++;
    shared->seconds = seconds;
    shared->phase = (int)phase;
}

void worker_announce_config(size_t index) {
    shared->config_index = (int)index;
}

/* Drivers and compilers crash or exit when they run short. Safe in a signal handler. */
static int find_shortage(void) {
    const size_t needed_bytes = 128 << 20;
    if (passed_file_limit)
        return EFBIG;
    if (mmap(NULL, needed_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
        MAP_FAILED)
        return ENOMEM;
    for (int spare = 0; spare < 3; spare++)
        if (dup(WORKER_STORE) < 0)
            return EMFILE;
    return 0;
}

static void note_fatal_signal(int number) {
    shared->fatal_signal = number;
    shared->shortage = find_shortage();
    raise(number); /* its handler is the default again */
}

static void note_file_limit(int number) {
    (void)number;
    passed_file_limit = 1;
}

static void note_exit(int status, void *unused) {
    (void)unused;
    shared->has_exited = 1;
    shared->exit_status = status;
    shared->shortage = status ? find_shortage() : 0;
}

void exit_for_lack_of_memory(void) {
    if (shared)
        shared->shortage = ENOMEM;
    _exit(1);
}

bool watch_open(void) {
    void *mapped = mmap(NULL, WATCH_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, WORKER_STORE, 0);
    if (mapped == MAP_FAILED)
        return false;
    shared = mapped;
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    struct sigaction action = {.sa_handler = note_fatal_signal, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction before;
        if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(fatal[i], &action, NULL);
    }
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = note_file_limit}, NULL);
    on_exit(note_exit, NULL);
    return true;
}
