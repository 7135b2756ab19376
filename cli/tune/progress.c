#include "cli/tune/progress.h"

#include "base/clock.h"
#include "cli/command.h"
#include "cli/table.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Guarded by standard error's own lock. */
static bool line_is_live;
static double logged_at, first_shown_at;

/* 0 if standard error is no terminal that can redraw a line. */
static int terminal_width(void) {
    const char *kind = getenv("TERM");
    struct winsize size;
    if (!isatty(STDERR_FILENO) || (kind && strcmp(kind, "dumb") == 0))
        return 0;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

void progress_clear(void) {
    flockfile(stderr);
    if (line_is_live)
        fputs("\r\033[K", stderr);
    line_is_live = false;
    funlockfile(stderr);
}

void progress_show(const goal *g, double seconds_left) {
    size_t trials = new_trials(&g->result);
    char line[512];
    snprintf(line, sizeof line, "%.300s: %zu trial%s, best %s%s, %.0f s left", g->label, trials,
             plural(trials), figure_text(g->result.time_ms).string,
             isnan(g->result.time_ms) ? "" : " ms", fmax(seconds_left, 0));
    int width = terminal_width();
    double now = clock_now();
    flockfile(stderr);
    first_shown_at = first_shown_at ? first_shown_at : now;
    if (width) {
        fprintf(stderr, "\r%.*s\033[K", width - 1, line);
        line_is_live = true;
    } else if (trials && now - logged_at > fmin(30, 1 + (now - first_shown_at) / 10)) {
        say("%s", line);
        logged_at = now;
    }
    funlockfile(stderr);
}

void progress_note(const char *format, ...) {
    char note[2048];
    va_list list;
    va_start(list, format);
    vsnprintf(note, sizeof note, format, list);
    va_end(list);
    flockfile(stderr);
    progress_clear();
    say("%s", note);
    funlockfile(stderr);
}
