#include "tuner/capture/kernels.h"

#include <math.h>
#include <stdlib.h>

static int by_falling_time(const void *left, const void *right) {
    const launched_kernel *a = left, *b = right;
    if (a->total_ms != b->total_ms)
        return a->total_ms > b->total_ms ? -1 : 1;
    return a->activity < b->activity ? -1 : 1;
}

kernel_list kernels_list(workspace *w, session *s) {
    kernel_list kernels = {0};
    s->names[NAMES_BYTES - 1] = s->problem[PROBLEM_BYTES - 1] = '\0';
    for (kernel_activity *k = s->kernels; k < s->kernels + MAX_KERNELS; k++) {
        if (!k->launches || k->name_at >= NAMES_BYTES || k->shape_count > MAX_SHAPES ||
            (unsigned)k->backend >= BACKEND_COUNT)
            continue;
        k->problem[PROBLEM_BYTES - 1] = '\0';
        double ms = kernel_total_ms(k);
        launched_kernel own = {.activity = k,
                               .name = kernel_name_read(w, s->names + k->name_at),
                               .total_ms = isfinite(ms) ? ms : 0};
        LIST_ADD(w, kernels, own);
    }
    if (kernels.count)
        qsort(kernels.items, kernels.count, sizeof *kernels.items, by_falling_time);
    return kernels;
}

static void choose_by_time(kernel_list kernels) {
    enum { MOST_CHOSEN = 8 };
    static const double COVERED = 0.9, LEAST_SHARE = 0.05;
    double total = 0, before = 0;
    for (size_t i = 0; i < kernels.count; i++)
        total += kernels.items[i].total_ms;
    for (size_t i = 0; i < kernels.count && i < MOST_CHOSEN; i++) {
        launched_kernel *k = &kernels.items[i];
        k->is_chosen = i == 0 || (before < COVERED * total && k->total_ms >= LEAST_SHARE * total);
        before += k->total_ms;
    }
}

const char *kernels_choose(kernel_list kernels, const kerf_capture_options *options) {
    const char *unknown = NULL;
    if (options->kernel_count == 0)
        choose_by_time(kernels);
    for (size_t i = 0; i < options->kernel_count; i++) {
        bool is_known = false;
        for (size_t j = 0; j < kernels.count; j++)
            if (kernel_name_matches(&kernels.items[j].name, options->kernels[i]))
                is_known = kernels.items[j].is_chosen = true;
        unknown = is_known ? unknown : options->kernels[i];
    }
    return unknown;
}

static const char *why_not_taken(workspace *w, const session *s, const kernel_activity *k) {
    if (*k->problem)
        return k->problem;
    if (k->is_being_taken)
        return "the program ended in the middle of the launch";
    if (s->wanted_launch > k->launches)
        return work_printf(w, "it has only %llu launch%s", (unsigned long long)k->launches,
                           k->launches == 1 ? "" : "es");
    return *s->problem ? s->problem : "too many kernels came before it; name it with `kernels`";
}

typedef struct capture_job {
    capture c;
    const char *path;
} capture_job;

static void write_one(workspace *w, void *context) {
    capture_job *job = context;
    (void)w;
    job->path = capture_write(&job->c);
}

size_t kernels_capture(workspace *w, kernel_list kernels, const session *s, capture shared) {
    size_t failures = 0;
    for (size_t i = 0; i < kernels.count; i++) {
        launched_kernel *k = &kernels.items[i];
        if (!k->is_chosen)
            continue;
        capture_job job = {.c = shared};
        job.c.backend = k->activity->backend;
        job.c.name = k->name;
        job.c.take_folder = work_printf(w, "%s/take-%u", shared.session_folder, k->activity->take);
        if (k->activity->take && work_try(w, write_one, &job)) {
            k->space = job.path;
            k->notes = job.c.notes;
            continue;
        }
        failures++;
        LIST_ADD(
            w, k->notes,
            work_printf(w, "%s",
                        k->activity->take ? w->err->message : why_not_taken(w, s, k->activity)));
    }
    return failures;
}

static const char *axes_json(workspace *w, const uint64_t axes[3]) {
    return axes[0] ? work_printf(w, "[%llu, %llu, %llu]", (unsigned long long)axes[0],
                                 (unsigned long long)axes[1], (unsigned long long)axes[2])
                   : "null";
}

static bool is_the_rest(const launched_kernel *k, const shape_activity *s) {
    return s == &k->activity->shapes[MAX_SHAPES - 1];
}

static const char *kernel_json(workspace *w, const launched_kernel *k) {
    string_list shapes = {0}, notes = {0};
    for (const shape_activity *s = k->activity->shapes;
         s < k->activity->shapes + k->activity->shape_count; s++)
        LIST_ADD(w, shapes,
                 work_printf(w, "{\"threads\": %s, \"block\": %s, \"launches\": %llu}",
                             is_the_rest(k, s) ? "null" : axes_json(w, s->shape.threads),
                             is_the_rest(k, s) ? "null" : axes_json(w, s->shape.block),
                             (unsigned long long)s->launches));
    for (size_t i = 0; i < k->notes.count; i++)
        LIST_ADD(w, notes, work_quote(w, k->notes.items[i]));
    return work_printf(w,
                       "{\"name\": %s, \"backend\": \"%s\", \"launches\": %llu, \"total_ms\": %s, "
                       "\"shapes\": [%s], \"space\": %s, \"notes\": [%s]}",
                       work_quote(w, k->name.shown), BACKEND_NAMES[k->activity->backend],
                       (unsigned long long)k->activity->launches, number_text(k->total_ms).string,
                       work_join(w, shapes, ", "), k->space ? work_quote(w, k->space) : "null",
                       work_join(w, notes, ", "));
}

const char *kernels_json(workspace *w, kernel_list kernels) {
    string_list items = {0};
    for (size_t i = 0; i < kernels.count; i++)
        LIST_ADD(w, items, kernel_json(w, &kernels.items[i]));
    return work_join(w, items, ", ");
}
