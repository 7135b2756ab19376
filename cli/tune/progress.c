#include "cli/tune/progress.h"

#include "base/text.h"
#include "cli/command.h"
#include "cli/status_line.h"

#include <math.h>
#include <stdio.h>

static double logged_at = -INFINITY;

void progress_show(void *unused, const kerf_progress *progress) {
    (void)unused;
    size_t trials = progress->trials;
    double now = progress->seconds;
    char line[512];
    snprintf(line, sizeof line, "%.300s: %zu trial%s, best %s%s, %.0f s left", progress->problem,
             trials, plural(trials), figure_text(progress->best_ms).string,
             isnan(progress->best_ms) ? "" : " ms", fmax(progress->budget - now, 0));
    if (!status_line_show("%s", line) && trials && now - logged_at > fmin(30, 1 + now / 10)) {
        say("%s", line);
        logged_at = now;
    }
}

void progress_note(void *unused, const char *note) {
    (void)unused;
    status_line_clear();
    say("%s", note);
}
