#include "cli/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_bool requested;

static void note_request(int signal_number) {
    (void)signal_number;
    requested = true;
}

void interrupt_catch(void) {
    struct sigaction action = {.sa_handler = note_request, .sa_flags = SA_RESTART}, before;
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &before) == 0 && before.sa_handler != SIG_IGN) /* not under nohup */
        sigaction(SIGHUP, &action, NULL);
    action.sa_flags |= (int)SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
}

bool interrupt_was_requested(void) {
    return requested;
}
