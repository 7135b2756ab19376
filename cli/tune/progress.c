#include "cli/tune/progress.h"

#include "base/text.h"
#include "cli/command.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool line_is_live;
static double logged_at = -INFINITY;

/* 0 if standard error is no terminal that can redraw a line. */
static int terminal_width(void) {
    const char *kind = getenv("TERM");
    struct winsize size;
    if (!isatty(STDERR_FILENO) || (kind && strcmp(kind, "dumb") == 0))
        return 0;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

void progress_clear(void) {
    if (line_is_live)
        fputs("\r\033[K", stderr);
    line_is_live = false;
}

void progress_show(void *unused, const kerf_progress *progress) {
    (void)unused;
    size_t trials = progress->trials;
    double now = progress->seconds;
    char line[512];
    snprintf(line, sizeof line, "%.300s: %zu trial%s, best %s%s, %.0f s left", progress->problem,
             trials, plural(trials), figure_text(progress->best_ms).string,
             isnan(progress->best_ms) ? "" : " ms", fmax(progress->budget - now, 0));
    int width = terminal_width();
    if (width) {
        fprintf(stderr, "\r%.*s\033[K", width - 1, line);
        line_is_live = true;
    } else if (trials && now - logged_at > fmin(30, 1 + now / 10)) {
        say("%s", line);
        logged_at = now;
    }
}

void progress_note(void *unused, const char *note) {
    (void)unused;
    progress_clear();
    say("%s", note);
}
